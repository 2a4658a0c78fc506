#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/bits.h"
#include "runtime/device.h"
#include "runtime/image/bands.h"
#include "runtime/image/streaming.h"
#include "runtime/image/transfer.h"

namespace tachylite::runtime {
namespace {

/// The buffer's side of a copy, described as a surface.
Surface buffer_region(uint64_t buffer, const Surface& image, const VkBufferImageCopy2& region) {
  const abi::Format& format = abi::format_of(image.format);
  Surface surface = image;
  surface.address = buffer + region.bufferOffset;
  surface.width = region.bufferRowLength != 0 ? region.bufferRowLength : region.imageExtent.width;
  surface.height = region.bufferImageHeight != 0 ? region.bufferImageHeight : region.imageExtent.height;
  const VkExtent2D blocks = format.in_blocks(surface.width, surface.height);
  surface.row_pitch_bytes = blocks.width * format.block_bytes;
  surface.layer_pitch_bytes = uint64_t{surface.row_pitch_bytes} * blocks.height;
  return surface;
}

struct Rows {
  std::byte* first;
  size_t pitch_bytes;
};

/// One task's part of a copy of `total_bytes`.
void copy_rows(Rows to, Rows from, size_t row_bytes, size_t row_count, uint64_t total_bytes) {
  if (to.pitch_bytes == row_bytes && from.pitch_bytes == row_bytes) row_bytes *= std::exchange(row_count, 1);
  const bool streams = total_bytes > kMaxCachedBytes;
  for (; row_count != 0; --row_count, to.first += to.pitch_bytes, from.first += from.pitch_bytes) {
    streams ? stream_bytes(to.first, from.first, row_bytes) : void(std::memmove(to.first, from.first, row_bytes));
  }
  if (streams) end_streaming();
}

/// `extent` is in the source's texels. The two formats have blocks of one size.
void copy_surface(Engine& engine, const Surface& source, const Surface& destination, const VkExtent3D& extent) {
  const abi::Format& format = abi::format_of(source.format);
  const VkExtent2D wanted =
      format.in_blocks(std::min(extent.width, source.width), std::min(extent.height, source.height));
  const VkExtent2D room = abi::format_of(destination.format).in_blocks(destination.width, destination.height);
  const size_t row_bytes = size_t{std::min(wanted.width, room.width)} * format.block_bytes;
  const uint32_t samples = std::min(source.sample_count, destination.sample_count);
  const uint32_t pictures = std::min(source.layer_count, destination.layer_count) * samples;
  const uint32_t row_count = std::min(wanted.height, room.height);
  for_each_band(engine, pictures, row_count, row_bytes, [&](const Band& band, Worker&) {
    const auto rows = [&](const Surface& surface) {
      const uint64_t picture = surface.address_at(0, 0, band.picture / samples, band.picture % samples);
      return Rows{pointer_to<std::byte>(picture + uint64_t{band.first_row} * surface.row_pitch_bytes),
                  surface.row_pitch_bytes};
    };
    copy_rows(rows(destination), rows(source), row_bytes, band.row_count, row_bytes * row_count * pictures);
  });
}

Surface image_region(const Image& image, const VkBufferImageCopy2& region) {
  return region_of(image, region.imageSubresource, region.imageSubresource.aspectMask, region.imageOffset,
                   region.imageExtent.depth);
}

}  // namespace

void copy_buffer(Engine& engine, uint64_t source, uint64_t destination, uint64_t size_bytes) {
  const auto task_count = static_cast<uint32_t>(divide_rounding_up(size_bytes, kBytesPerTask));
  engine.parallel_for(task_count, [&](uint32_t index, Worker&) {
    const uint64_t offset = index * kBytesPerTask;
    copy_rows({pointer_to<std::byte>(destination + offset), 0}, {pointer_to<std::byte>(source + offset), 0},
              std::min(kBytesPerTask, size_bytes - offset), 1, size_bytes);
  });
}

void copy_buffer_to_image(Engine& engine, uint64_t buffer, const Image& image, const VkBufferImageCopy2& region) {
  const Surface texels = image_region(image, region);
  copy_surface(engine, buffer_region(buffer, texels, region), texels, region.imageExtent);
}

void copy_image_to_buffer(Engine& engine, const Image& image, uint64_t buffer, const VkBufferImageCopy2& region) {
  const Surface texels = image_region(image, region);
  copy_surface(engine, texels, buffer_region(buffer, texels, region), region.imageExtent);
}

void copy_image(Engine& engine, const Image& source, const Image& destination, const VkImageCopy2& region) {
  for_each_aspect(region.srcSubresource.aspectMask, [&](VkImageAspectFlags aspect) {
    const Surface from = region_of(source, region.srcSubresource, aspect, region.srcOffset, region.extent.depth);
    // One plane may be copied to another, or to an image that has no planes.
    const VkImageAspectFlags targets = region.dstSubresource.aspectMask;
    const VkImageAspectFlags target = std::has_single_bit(targets) ? targets : aspect;
    const Surface to = region_of(destination, region.dstSubresource, target, region.dstOffset, region.extent.depth);
    copy_surface(engine, from, to, region.extent);
  });
}

}  // namespace tachylite::runtime
