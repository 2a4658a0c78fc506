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
/// Offsets have 32 bits. The last of them stay out of any range, so that a small negative index is out of bounds.
inline constexpr uint32_t kMaxBufferRangeBytes = 0xff00'0000;
inline constexpr uint64_t kHostPointerAlignmentBytes = 4096;

Properties device_properties(const runtime::Target& target, const Settings& settings, uint64_t heap_bytes);

}  // namespace tachylite::icd
