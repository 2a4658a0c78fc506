#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "runtime/device.h"
#include "runtime/image/bands.h"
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
  surface.row_pitch_bytes = divide_rounding_up(surface.width, format.block_extent()) * format.block_bytes;
  surface.layer_pitch_bytes =
      uint64_t{surface.row_pitch_bytes} * divide_rounding_up(surface.height, format.block_extent());
  return surface;
}

VkExtent2D in_blocks(uint32_t width, uint32_t height, VkFormat format) {
  const uint32_t block_extent = abi::format_of(format).block_extent();
  return {divide_rounding_up(width, block_extent), divide_rounding_up(height, block_extent)};
}

/// `extent` is in the source's texels. The two formats have blocks of one size.
void copy_surface(Engine& engine, const Surface& source, const Surface& destination, const VkExtent3D& extent) {
  const VkExtent2D wanted =
      in_blocks(std::min(extent.width, source.width), std::min(extent.height, source.height), source.format);
  const VkExtent2D room = in_blocks(destination.width, destination.height, destination.format);
  const size_t row_bytes = size_t{std::min(wanted.width, room.width)} * abi::format_of(source.format).block_bytes;
  const uint32_t samples = std::min(source.sample_count, destination.sample_count);
  const uint32_t pictures = std::min(source.layer_count, destination.layer_count) * samples;
  for_each_band(engine, pictures, std::min(wanted.height, room.height), row_bytes, [&](const Band& band, Worker&) {
    const auto first_row = [&](const Surface& surface) {
      return pointer_to<std::byte>(surface.address_at(0, 0, band.picture / samples, band.picture % samples)) +
             size_t{band.first_row} * surface.row_pitch_bytes;
    };
    const std::byte* from = first_row(source);
    std::byte* to = first_row(destination);
    if (source.row_pitch_bytes == row_bytes && destination.row_pitch_bytes == row_bytes) {
      std::memmove(to, from, row_bytes * band.row_count);
      return;
    }
    for (size_t row = 0; row < band.row_count; ++row) {
      std::memmove(to + row * destination.row_pitch_bytes, from + row * source.row_pitch_bytes, row_bytes);
    }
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
    std::memmove(pointer_to<void>(destination + offset), pointer_to<void>(source + offset),
                 std::min(kBytesPerTask, size_bytes - offset));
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
    const Surface to = region_of(destination, region.dstSubresource, aspect, region.dstOffset, region.extent.depth);
    copy_surface(engine, from, to, region.extent);
  });
}

}  // namespace tachylite::runtime
