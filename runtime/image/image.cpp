#include "runtime/image/image.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "runtime/image/bands.h"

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
  const uint64_t column = x / info.block_extent().width;
  const uint64_t row = y / info.block_extent().height;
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
      sample_count_(std::max<uint32_t>(info.samples, 1)),
      plane_aspects_(abi::format_of(format_).plane_aspects()) {
  const bool disjoint = (info.flags & VK_IMAGE_CREATE_DISJOINT_BIT) != 0;
  for_each_aspect(plane_aspects_, [&](VkImageAspectFlags aspect) {
    Plane& stored = planes_[plane_index(aspect)];
    stored = lay_out_plane(aspect, info.tiling);
    size_bytes_ = align_up(size_bytes_, kImageAlignmentBytes);
    if (!disjoint) stored.offset_bytes = size_bytes_;
    size_bytes_ += size_bytes(aspect);
  });
}

void Image::bind(uint64_t address, VkImageAspectFlags aspect) {
  for_each_aspect(aspect != 0 ? aspect : plane_aspects_,
                  [&](VkImageAspectFlags one) { planes_[plane_index(one)].memory_address = address; });
}

uint64_t Image::size_bytes(VkImageAspectFlags aspect) const {
  return aspect == 0 ? size_bytes_ : plane(aspect).layer_pitch_bytes * layer_count_;
}

Image::Plane Image::lay_out_plane(VkImageAspectFlags aspect, VkImageTiling tiling) const {
  const abi::Format& format = abi::format_of(abi::plane_format(format_, aspect));
  Plane plane;
  uint64_t offset_bytes = 0;
  for (uint32_t level = 0; level < level_count_; ++level) {
    const VkExtent3D size = extent(level, aspect);
    const auto [columns, rows] = format.in_blocks(size.width, size.height);
    const uint32_t pitch = row_pitch_bytes(columns * format.block_bytes, tiling);
    plane.levels[level] = {static_cast<uint32_t>(offset_bytes), pitch};
    offset_bytes = align_up(offset_bytes + uint64_t{pitch} * rows * size.depth, 16);
  }
  plane.layer_pitch_bytes = offset_bytes * sample_count_;
  return plane;
}

/// An aspect that has no plane gives the first.
size_t Image::plane_index(VkImageAspectFlags aspect) const {
  aspect &= plane_aspects_;
  return aspect == 0 ? 0 : std::popcount(plane_aspects_ & ((aspect & -aspect) - 1));
}

VkExtent3D Image::extent(uint32_t level, VkImageAspectFlags aspect) const {
  const auto reduced = [level](uint32_t size) { return std::max(size >> level, 1U); };
  VkExtent3D size = {reduced(extent_.width), reduced(extent_.height), reduced(extent_.depth)};
  if (aspect <= VK_IMAGE_ASPECT_PLANE_0_BIT) return size;
  const abi::Chroma chroma = abi::format_of(format_).chroma;
  if (chroma >= abi::Chroma::half_width) size.width = divide_rounding_up(size.width, 2);
  if (chroma == abi::Chroma::half_width_and_height) size.height = divide_rounding_up(size.height, 2);
  return size;
}

VkImageSubresourceRange Image::resolve(VkImageSubresourceRange range) const {
  if (range.levelCount == VK_REMAINING_MIP_LEVELS) range.levelCount = level_count_ - range.baseMipLevel;
  if (range.layerCount == VK_REMAINING_ARRAY_LAYERS) range.layerCount = layer_count_ - range.baseArrayLayer;
  return range;
}

VkSubresourceLayout Image::subresource_layout(const VkImageSubresource& subresource) const {
  const Surface level = surface(subresource.aspectMask, subresource.mipLevel);
  const Plane& stored = plane(subresource.aspectMask);
  const uint64_t rows = abi::format_of(format_).in_blocks(level.width, level.height).height;
  const uint64_t slice_bytes = rows * level.row_pitch_bytes;
  return {.offset = level.address - stored.memory_address + subresource.arrayLayer * stored.layer_pitch_bytes,
          .size = slice_bytes * extent(subresource.mipLevel).depth,
          .rowPitch = level.row_pitch_bytes,
          .arrayPitch = stored.layer_pitch_bytes,
          .depthPitch = slice_bytes};
}

Surface Image::surface(VkImageAspectFlags aspect, uint32_t level) const {
  const Plane& stored = plane(aspect);
  const VkExtent3D size = extent(level, aspect);
  Surface surface = {.address = stored.memory_address + stored.offset_bytes + stored.levels[level].offset_bytes,
                     .format = abi::plane_format(format_, aspect),
                     .width = size.width,
                     .height = size.height,
                     .layer_count = layer_count_,
                     .sample_count = sample_count_,
                     .row_pitch_bytes = stored.levels[level].row_pitch_bytes,
                     .layer_pitch_bytes = stored.layer_pitch_bytes,
                     .sample_pitch_bytes = stored.layer_pitch_bytes / sample_count_};
  if (type_ == VK_IMAGE_TYPE_3D) {
    const uint64_t rows = abi::format_of(format_).in_blocks(size.width, size.height).height;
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
  if (abi::format_of(view_format).block_extent().width == 1) {
    // An uncompressed view of a compressed image has a texel for each block.
    const VkExtent2D blocks = stored.in_blocks(view.width, view.height);
    view.width = blocks.width;
    view.height = blocks.height;
  }
  return view;
}

}  // namespace tachylite::runtime
