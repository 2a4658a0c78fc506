// How transfers share out their work.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>

namespace tachylite::runtime {

class Engine;
class Image;
class Worker;
struct Surface;

/// Some neighbouring rows of one picture (a layer, a slice or a sample).
struct Band {
  uint32_t picture = 0;
  uint32_t first_row = 0;
  uint32_t row_count = 0;
};

/// About what a thread moves in the time that waking another takes.
inline constexpr uint64_t kBytesPerTask = 256 * 1024;

/// Covers the pictures with bands and runs `task` on each; on the calling thread alone if there is little to do.
void for_each_band(Engine& engine, uint32_t picture_count, uint32_t row_count, uint64_t row_bytes,
                   const std::function<void(const Band& band, Worker& worker)>& task);

/// The part of a level that starts at `offset`. Slices and layers are alike, so copies between the two need no care.
Surface region_of(const Image& image, const VkImageSubresourceLayers& layers, VkImageAspectFlags aspect,
                  const VkOffset3D& offset, uint32_t depth);

/// The part of a rectangle that lies on a surface.
VkRect2D cut_to(const Surface& surface, const VkRect2D& area);

/// Calls `task` with each of the aspects in turn.
template <typename Task>
void for_each_aspect(VkImageAspectFlags aspects, const Task& task) {
  for (; aspects != 0; aspects &= aspects - 1) task(aspects & -aspects);
}

}  // namespace tachylite::runtime
