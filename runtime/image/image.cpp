#include "runtime/image/image.h"

#include <algorithm>

#include "base/bits.h"

namespace tachylite::runtime {
namespace {

constexpr uint32_t kCacheLineBytes = 64;

uint32_t row_pitch_bytes(uint32_t row_bytes, VkImageTiling tiling) {
  if (tiling != VK_IMAGE_TILING_OPTIMAL || row_bytes < kCacheLineBytes) return align_up(row_bytes, 4);
  // Rows that lie a large power of two apart fall in the same few cache sets, and a tile would evict itself.
  const uint32_t pitch = align_up(row_bytes, kCacheLineBytes);
  return pitch % 1024 == 0 ? pitch + kCacheLineBytes : pitch;
}

}  // namespace

uint64_t Surface::address_at(uint32_t x, uint32_t y, uint32_t layer, uint32_t sample) const {
  const abi::Format& info = abi::format_of(format);
  const uint64_t column = x / info.block_extent();
  const uint64_t row = y / info.block_extent();
  return address + layer * layer_pitch_bytes + sample * sample_pitch_bytes + row * row_pitch_bytes +
         column * info.block_bytes;
}

Surface Surface::layers(uint32_t first, uint32_t count) const {
  Surface part = *this;
  first = std::min(first, layer_count);
  part.address += first * layer_pitch_bytes;
  part.layer_count = std::min(count, layer_count - first);
  return part;
}

Image::Image(const VkImageCreateInfo& info)
    : type_(info.imageType),
      format_(info.format),
      extent_(info.extent),
      level_count_(std::min(info.mipLevels, abi::kMaxImageLevels)),
      layer_count_(info.arrayLayers),
      sample_count_(std::max<uint32_t>(info.samples, 1)) {
  planes_[0] = lay_out_plane(abi::format_of(abi::plane_format(format_, VK_IMAGE_ASPECT_DEPTH_BIT)), info.tiling);
  size_bytes_ = planes_[0].layer_pitch_bytes * layer_count_;
  const abi::Format& format = abi::format_of(format_);
  if (format.has_depth() && format.has_stencil()) {
    planes_[1] = lay_out_plane(abi::format_of(VK_FORMAT_S8_UINT), info.tiling);
    planes_[1].offset_bytes = align_up(size_bytes_, kImageAlignmentBytes);
    size_bytes_ = planes_[1].offset_bytes + planes_[1].layer_pitch_bytes * layer_count_;
  }
}

Image::Plane Image::lay_out_plane(const abi::Format& format, VkImageTiling tiling) const {
  Plane plane;
  uint64_t offset_bytes = 0;
  for (uint32_t level = 0; level < level_count_; ++level) {
    const VkExtent3D size = extent(level);
    const uint32_t columns = divide_rounding_up(size.width, format.block_extent());
    const uint64_t rows = divide_rounding_up(size.height, format.block_extent());
    const uint32_t pitch = row_pitch_bytes(columns * format.block_bytes, tiling);
    plane.levels[level] = {static_cast<uint32_t>(offset_bytes), pitch};
    offset_bytes = align_up(offset_bytes + pitch * rows * size.depth, 16);
  }
  plane.layer_pitch_bytes = offset_bytes * sample_count_;
  return plane;
}

const Image::Plane& Image::plane(VkImageAspectFlags aspect) const {
  return planes_[aspect == VK_IMAGE_ASPECT_STENCIL_BIT && abi::format_of(format_).has_depth() ? 1 : 0];
}

VkExtent3D Image::extent(uint32_t level) const {
  const auto reduced = [level](uint32_t size) { return std::max(size >> level, 1U); };
  return {reduced(extent_.width), reduced(extent_.height), reduced(extent_.depth)};
}

VkImageSubresourceRange Image::resolve(VkImageSubresourceRange range) const {
  if (range.levelCount == VK_REMAINING_MIP_LEVELS) range.levelCount = level_count_ - range.baseMipLevel;
  if (range.layerCount == VK_REMAINING_ARRAY_LAYERS) range.layerCount = layer_count_ - range.baseArrayLayer;
  return range;
}

VkSubresourceLayout Image::subresource_layout(const VkImageSubresource& subresource) const {
  const Surface level = surface(subresource.aspectMask, subresource.mipLevel);
  const uint64_t layer_pitch_bytes = plane(subresource.aspectMask).layer_pitch_bytes;
  const uint64_t rows = divide_rounding_up(level.height, abi::format_of(format_).block_extent());
  const uint64_t slice_bytes = rows * level.row_pitch_bytes;
  return {.offset = level.address - address_ + subresource.arrayLayer * layer_pitch_bytes,
          .size = slice_bytes * extent(subresource.mipLevel).depth,
          .rowPitch = level.row_pitch_bytes,
          .arrayPitch = layer_pitch_bytes,
          .depthPitch = slice_bytes};
}

Surface Image::surface(VkImageAspectFlags aspect, uint32_t level) const {
  const Plane& stored = plane(aspect);
  const VkExtent3D size = extent(level);
  Surface surface = {.address = address_ + stored.offset_bytes + stored.levels[level].offset_bytes,
                     .format = abi::plane_format(format_, aspect),
                     .width = size.width,
                     .height = size.height,
                     .layer_count = layer_count_,
                     .sample_count = sample_count_,
                     .row_pitch_bytes = stored.levels[level].row_pitch_bytes,
                     .layer_pitch_bytes = stored.layer_pitch_bytes,
                     .sample_pitch_bytes = stored.layer_pitch_bytes / sample_count_};
  if (type_ == VK_IMAGE_TYPE_3D) {
    const uint64_t rows = divide_rounding_up(size.height, abi::format_of(format_).block_extent());
    surface.layer_count = size.depth;
    surface.layer_pitch_bytes = rows * surface.row_pitch_bytes;
  }
  return surface;
}

Surface Image::view_surface(VkFormat view_format, const VkImageSubresourceRange& range,
                            VkImageAspectFlags aspect) const {
  Surface view = surface(aspect, range.baseMipLevel).layers(range.baseArrayLayer, range.layerCount);
  const abi::Format& stored = abi::format_of(format_);
  if (!stored.is_color()) return view;
  view.format = view_format;
  if (!abi::format_of(view_format).is_compressed()) {
    // An uncompressed view of a compressed image has a texel for each block.
    view.width = divide_rounding_up(view.width, stored.block_extent());
    view.height = divide_rounding_up(view.height, stored.block_extent());
  }
  return view;
}

}  // namespace tachylite::runtime
