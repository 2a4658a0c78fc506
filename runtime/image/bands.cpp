#include "runtime/image/bands.h"

#include <algorithm>

#include "base/bits.h"
#include "runtime/device.h"
#include "runtime/image/image.h"

namespace tachylite::runtime {

void for_each_band(Engine& engine, uint32_t picture_count, uint32_t row_count, uint64_t row_bytes,
                   const std::function<void(const Band& band, Worker& worker)>& task) {
  if (picture_count == 0 || row_count == 0 || row_bytes == 0) return;
  const uint64_t rows_per_task = std::max<uint64_t>(kBytesPerTask / row_bytes, 1);
  const uint64_t total_rows = uint64_t{picture_count} * row_count;
  const auto task_count = static_cast<uint32_t>(divide_rounding_up(total_rows, rows_per_task));
  engine.parallel_for(task_count, [&](uint32_t index, Worker& worker) {
    const uint64_t end = std::min((index + uint64_t{1}) * rows_per_task, total_rows);
    for (uint64_t row = index * rows_per_task; row < end;) {
      Band band = {static_cast<uint32_t>(row / row_count), static_cast<uint32_t>(row % row_count)};
      band.row_count = static_cast<uint32_t>(std::min<uint64_t>(row_count - band.first_row, end - row));
      task(band, worker);
      row += band.row_count;
    }
  });
}

Surface region_of(const Image& image, const VkImageSubresourceLayers& layers, VkImageAspectFlags aspect,
                  const VkOffset3D& offset, uint32_t depth) {
  const Surface level = image.surface(aspect, layers.mipLevel);
  Surface region = image.type() == VK_IMAGE_TYPE_3D ? level.layers(offset.z, depth)
                                                    : level.layers(layers.baseArrayLayer, layers.layerCount);
  const uint32_t x = std::min<uint32_t>(offset.x, level.width);
  const uint32_t y = std::min<uint32_t>(offset.y, level.height);
  region.address = region.address_at(x, y);
  region.width -= x;
  region.height -= y;
  return region;
}

VkRect2D cut_to(const Surface& surface, const VkRect2D& area) {
  const int64_t left = std::clamp<int64_t>(area.offset.x, 0, surface.width);
  const int64_t top = std::clamp<int64_t>(area.offset.y, 0, surface.height);
  const int64_t right = std::clamp<int64_t>(int64_t{area.offset.x} + area.extent.width, left, surface.width);
  const int64_t bottom = std::clamp<int64_t>(int64_t{area.offset.y} + area.extent.height, top, surface.height);
  return {{static_cast<int32_t>(left), static_cast<int32_t>(top)},
          {static_cast<uint32_t>(right - left), static_cast<uint32_t>(bottom - top)}};
}

}  // namespace tachylite::runtime
