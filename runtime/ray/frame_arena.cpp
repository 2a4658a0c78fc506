#include "runtime/ray/frame_arena.h"

#include <algorithm>

#include "runtime/kernel.h"

namespace tachylite::runtime {
namespace {

constexpr size_t kMaxArenaBytes = size_t{1} << 30;

}  // namespace

FrameArena::FrameArena(const RayPipeline& pipeline)
    : zeros_bytes_(std::max<uint32_t>(pipeline.largest_frame_bytes(), sizeof(abi::TracingFrame))),
      used_bytes_(zeros_bytes_),
      free_(pipeline.size_class_count()) {}

void FrameArena::reset() {
  used_bytes_ = zeros_bytes_;
  for (std::vector<Frame>& spare : free_) spare.clear();
}

void FrameArena::grow(uint32_t frame_bytes) {
  const size_t needed_bytes = size_t{used_bytes_} + frame_bytes + kSlackBytes;
  if (needed_bytes > kMaxArenaBytes) {
    throw DeviceFault(fmt::format("the stacks of the rays in flight take more than {} bytes", kMaxArenaBytes));
  }
  lines_.resize(std::min(2 * needed_bytes, kMaxArenaBytes) / sizeof(Line));
}

}  // namespace tachylite::runtime
