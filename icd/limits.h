#pragma once

#include "icd/capabilities.h"

namespace tachylite {
struct Settings;
}
namespace tachylite::runtime {
struct Target;
}

namespace tachylite::icd {

/// Descriptors are plain memory, so every limit on their number is this one.
inline constexpr uint32_t kMaxDescriptors = 1 << 20;
inline constexpr uint32_t kMaxInlineUniformBlockBytes = 1 << 20;
/// Offsets within a buffer descriptor's range stay below 2^31.
inline constexpr uint32_t kMaxBufferRangeBytes = 1U << 31;
inline constexpr uint64_t kHostPointerAlignmentBytes = 4096;

Properties device_properties(const runtime::Target& target, const Settings& settings, uint64_t heap_bytes);

}  // namespace tachylite::icd
