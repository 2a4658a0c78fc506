// Past these, which lie far above real shaders, a shader is refused.
#pragma once

#include <cstdint>

namespace tachylite::passes {

/// Once functions are inlined, and again once copies are expanded.
inline constexpr uint32_t kMaxInstructions = 1U << 21;
/// Constructs inside one another, once functions are inlined. Passes recurse this deep.
inline constexpr uint32_t kMaxNesting = 1024;

inline constexpr uint32_t kMaxSharedBytes = 1U << 20;
/// For each invocation.
inline constexpr uint32_t kMaxScratchBytes = 1U << 20;
inline constexpr uint32_t kMaxConstantBytes = 1U << 24;
inline constexpr uint32_t kMaxWorkgroupInvocations = 1U << 16;

}  // namespace tachylite::passes
