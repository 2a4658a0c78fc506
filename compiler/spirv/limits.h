// What the reader refuses to go beyond, so that no module can exhaust time, memory or the stack.
#pragma once

#include <cstdint>

namespace tachylite::spirv {

inline constexpr uint32_t kMaxModuleWords = 1 << 24;
/// SPIR-V's own universal limit.
inline constexpr uint32_t kMaxIdBound = (1 << 22) - 1;

/// Of constructs in a function. A loop takes two levels, and each case that another falls into one.
inline constexpr uint32_t kMaxNesting = 1024;
inline constexpr uint32_t kMaxCallDepth = 256;
inline constexpr uint32_t kMaxTypeDepth = 256;

/// The scalars, vectors, arrays and structures in one value, or in one variable that is not a buffer.
inline constexpr uint32_t kMaxObjectParts = 1 << 20;
inline constexpr uint32_t kMaxWorkgroupInvocations = 1024;

/// One SPIR-V instruction can stand for a great deal of IR. Instructions made and parts of composites visited may
/// total this much, plus the allowance for each word of the module.
inline constexpr uint64_t kBaseWork = 1 << 20;
inline constexpr uint64_t kWorkPerWord = 8;

}  // namespace tachylite::spirv
