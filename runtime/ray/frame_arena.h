#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hw/abi/ray_frame.h"
#include "runtime/ray/pipeline.h"

namespace tachylite::runtime {

/// A frame's offset in its arena. 0 is none.
using Frame = uint32_t;

/// The frames of one wave's invocations. It moves as it grows, so a reference lasts only until the next `allocate`.
class FrameArena {
 public:
  explicit FrameArena(const RayPipeline& pipeline);

  /// Frees every frame.
  void reset();

  /// Throws DeviceFault where there is no more room.
  Frame allocate(const RayPipeline::Shader& shader) {
    if (std::vector<Frame>& spare = free_[shader.size_class]; !spare.empty()) {
      const Frame frame = spare.back();
      spare.pop_back();
      return frame;
    }
    if (size_t{used_bytes_} + shader.frame_bytes + kSlackBytes > lines_.size() * sizeof(Line)) grow(shader.frame_bytes);
    return std::exchange(used_bytes_, used_bytes_ + shader.frame_bytes);
  }

  void release(Frame frame, const RayPipeline::Shader& shader) { free_[shader.size_class].push_back(frame); }

  std::byte* data() { return reinterpret_cast<std::byte*>(lines_.data()); }
  abi::FrameHeader& header(Frame frame) { return *reinterpret_cast<abi::FrameHeader*>(data() + frame); }
  /// Of a frame whose shader traces.
  abi::TraceRecord& trace(Frame frame) { return reinterpret_cast<abi::TracingFrame*>(data() + frame)->trace; }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  static constexpr size_t kSlackBytes = sizeof(Line);

  void grow(uint32_t frame_bytes);

  /// Idle lanes load from the frame of zeros, as any shader and as its caller.
  const uint32_t zeros_bytes_;
  uint32_t used_bytes_;
  std::vector<Line> lines_;
  /// By size class. A list through the frames themselves would make each allocation wait for the last one's load.
  std::vector<std::vector<Frame>> free_;
};

}  // namespace tachylite::runtime
