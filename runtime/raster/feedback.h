// Transform feedback. Where a primitive goes depends on how many came before it, so threads only set captured vertices
// aside; once a geometry phase is over they are put in order, given their places, and copied out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/library/output_state.h"
#include "runtime/raster/commands.h"
#include "runtime/raster/frame_memory.h"

namespace tachylite::runtime {
class Engine;
}

namespace tachylite::runtime::raster {

/// The buffers, from one beginning of transform feedback to its end.
struct Feedback {
  FeedbackBuffers buffers{};
  std::array<uint64_t, ir::kMaxFeedbackBuffers> offset_bytes{};
  /// Where the offsets are left once it has ended.
  FeedbackCounters counters{};
  bool ended = false;
};

/// How the last stage's records are spread over the buffers.
struct CapturePlan {
  /// Words that follow each other in both.
  struct Span {
    uint16_t record_offset_bytes;
    uint16_t offset_bytes;
    uint16_t size_bytes;
  };
  struct Buffer {
    uint32_t stream = 0;
    uint32_t stride_bytes = 0;
    /// Empty for a buffer that gets nothing.
    std::span<const Span> spans;
  };

  std::array<Buffer, ir::kMaxFeedbackBuffers> buffers{};
};

CapturePlan make_capture_plan(const ir::FeedbackLayout& feedback, const library::RecordLayout& record,
                              FrameMemory& memory);

/// Primitives that were set aside.
struct Capture {
  const Command* command = nullptr;
  /// The piece's.
  uint64_t sequence = 0;
  /// Rises among one piece's.
  size_t ordinal = 0;
  uint32_t stream = 0;
  uint32_t primitive_count = 0;
  uint32_t corners = 0;
  /// One record for each corner of each.
  const std::byte* records = nullptr;
  uint32_t record_bytes = 0;
};

void write_captures(std::vector<Capture>& captures, Engine& engine);

}  // namespace tachylite::runtime::raster
