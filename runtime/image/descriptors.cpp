#include "runtime/image/descriptors.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "runtime/image/bands.h"

namespace tachylite::runtime {
namespace {

using abi::Swizzle;

Swizzle swizzle_of(VkComponentSwizzle swizzle, Swizzle identity) {
  switch (swizzle) {
    case VK_COMPONENT_SWIZZLE_ZERO: return Swizzle::zero;
    case VK_COMPONENT_SWIZZLE_ONE: return Swizzle::one;
    case VK_COMPONENT_SWIZZLE_R: return Swizzle::red;
    case VK_COMPONENT_SWIZZLE_G: return Swizzle::green;
    case VK_COMPONENT_SWIZZLE_B: return Swizzle::blue;
    case VK_COMPONENT_SWIZZLE_A: return Swizzle::alpha;
    default: return identity;
  }
}

std::array<Swizzle, 4> swizzle_of(const VkComponentMapping& mapping) {
  return {swizzle_of(mapping.r, Swizzle::red), swizzle_of(mapping.g, Swizzle::green),
          swizzle_of(mapping.b, Swizzle::blue), swizzle_of(mapping.a, Swizzle::alpha)};
}

/// The address just past a surface's last row.
uint64_t end_of(const Surface& surface) {
  return surface.address_at(0, surface.height - 1, surface.layer_count - 1, surface.sample_count - 1) +
         surface.row_pitch_bytes;
}

std::array<uint32_t, 4> border_color(VkBorderColor color, const VkClearColorValue& custom) {
  constexpr auto kOne = std::bit_cast<uint32_t>(1.0F);
  switch (color) {
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK: return {0, 0, 0, kOne};
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK: return {0, 0, 0, 1};
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE: return {kOne, kOne, kOne, kOne};
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE: return {1, 1, 1, 1};
    case VK_BORDER_COLOR_FLOAT_CUSTOM_EXT:
    case VK_BORDER_COLOR_INT_CUSTOM_EXT: return std::bit_cast<std::array<uint32_t, 4>>(custom);
    default: return {};
  }
}

abi::MipFilter mip_filter(const VkSamplerCreateInfo& info) {
  if (info.unnormalizedCoordinates) return abi::MipFilter::none;
  if (info.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR) {
    return info.maxLod <= 0 ? abi::MipFilter::none : abi::MipFilter::linear;
  }
  return info.maxLod <= 0.5F ? abi::MipFilter::none : abi::MipFilter::nearest;
}

}  // namespace

abi::ImageDescriptor make_image_descriptor(const Image& image, const VkImageViewCreateInfo& view) {
  VkImageSubresourceRange range = view.subresourceRange;
  range.levelCount = image.resolve(range).levelCount;
  if (view.viewType == VK_IMAGE_VIEW_TYPE_3D) range.layerCount = VK_REMAINING_ARRAY_LAYERS;
  const Surface first = image.view_surface(view.format, range, range.aspectMask);

  abi::ImageDescriptor descriptor = {.key = {.format = abi::format_index(first.format),
                                             .swizzle = swizzle_of(view.components),
                                             .mipmapped = range.levelCount > 1},
                                     .address = first.address,
                                     .width = first.width,
                                     .height = first.height,
                                     .depth = first.layer_count,
                                     .layer_pitch_bytes = static_cast<uint32_t>(first.layer_pitch_bytes),
                                     .level_count = range.levelCount,
                                     .sample_count = first.sample_count,
                                     .sample_pitch_bytes = static_cast<uint32_t>(first.sample_pitch_bytes)};
  for (uint32_t i = 0; i < std::min(descriptor.level_count, abi::kMaxImageLevels); ++i, ++range.baseMipLevel) {
    const Surface level = image.view_surface(view.format, range, range.aspectMask);
    descriptor.levels[i] = {static_cast<uint32_t>(level.address - first.address), level.row_pitch_bytes};
    descriptor.size_bytes = static_cast<uint32_t>(end_of(level) - first.address);
  }
  return descriptor;
}

std::vector<abi::ImageDescriptor> make_ycbcr_descriptors(const Image& image, const VkImageViewCreateInfo& view) {
  const abi::Format& format = abi::format_of(view.format);
  std::vector<abi::ImageDescriptor> parts;
  const auto add = [&](VkImageAspectFlags aspect, VkFormat stored, uint32_t red, uint32_t green, uint32_t blue) {
    VkImageViewCreateInfo part = view;
    part.format = stored;
    part.subresourceRange.aspectMask = aspect;
    parts.push_back(make_image_descriptor(image, part));
    parts.back().key.swizzle = {static_cast<Swizzle>(red), static_cast<Swizzle>(green), static_cast<Swizzle>(blue),
                                Swizzle::one};
  };
  if (format.encoding == abi::Encoding::pairs) {
    // Green is in every other field, and so is one channel of a narrower texel.
    const auto field = [&](size_t channel) { return format.channels[channel].offset_bits / (2U * format.block_bytes); };
    const uint32_t bits = format.channels[0].bits;
    add(VK_IMAGE_ASPECT_COLOR_BIT, abi::unorm_format(2, bits), 0, field(1), 0);
    parts.back().width = image.extent().width;
    add(VK_IMAGE_ASPECT_COLOR_BIT, abi::unorm_format(4, bits), field(0), 0, field(2));
  } else if (format.is_multi_planar()) {
    const uint32_t red = format.encoding == abi::Encoding::two_planes ? 1 : 0;
    for_each_aspect(format.plane_aspects(),
                    [&](VkImageAspectFlags aspect) { add(aspect, abi::plane_format(view.format, aspect), red, 0, 0); });
  } else {
    parts.push_back(make_image_descriptor(image, view));
  }
  return parts;
}

uint32_t ycbcr_part_count(VkFormat format) {
  const abi::Format& info = abi::format_of(format);
  if (info.encoding == abi::Encoding::pairs) return 2;
  return info.is_multi_planar() ? std::popcount(info.plane_aspects()) : 1;
}

abi::YcbcrConversion make_ycbcr_conversion(const VkSamplerYcbcrConversionCreateInfo& info) {
  const abi::Format& format = abi::format_of(info.format);
  // Vulkan lets the nearest filter ignore the location, and each pixel of chroma then covers its own two of luma.
  const auto is_cosited = [&](abi::Chroma halved, VkChromaLocation location) {
    return format.chroma >= halved && info.chromaFilter != VK_FILTER_NEAREST &&
           location == VK_CHROMA_LOCATION_COSITED_EVEN;
  };
  abi::YcbcrConversion conversion = {.part_count = static_cast<uint8_t>(ycbcr_part_count(info.format)),
                                     .swizzle = swizzle_of(info.components),
                                     .model = static_cast<abi::YcbcrModel>(info.ycbcrModel),
                                     .narrow_range = info.ycbcrRange == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW,
                                     .cosited = {is_cosited(abi::Chroma::half_width, info.xChromaOffset),
                                                 is_cosited(abi::Chroma::half_width_and_height, info.yChromaOffset)}};
  for (size_t i = 0; i < conversion.bits.size(); ++i) {
    const auto source = static_cast<size_t>(conversion.swizzle[i]);
    if (source < 4 && format.channels[source].bits != 0) conversion.bits[i] = format.channels[source].bits;
  }
  return conversion;
}

abi::ImageDescriptor make_texel_buffer_descriptor(uint64_t address, uint64_t size_bytes, VkFormat format) {
  const uint32_t texel_bytes = abi::format_of(format).block_bytes;
  if (texel_bytes == 0) return {};
  const auto count = static_cast<uint32_t>(std::min<uint64_t>(size_bytes / texel_bytes, abi::kMaxTexelBufferElements));
  return {.key = {.format = abi::format_index(format), .swizzle = abi::kIdentitySwizzle},
          .address = address,
          .size_bytes = count * texel_bytes,
          .width = count,
          .height = 1,
          .depth = 1,
          .level_count = 1,
          .sample_count = 1};
}

abi::SamplerDescriptor make_sampler_descriptor(const VkSamplerCreateInfo& info, VkSamplerReductionMode reduction,
                                               const VkClearColorValue& custom_border) {
  abi::SamplerKey key = {
      .address_modes = {static_cast<uint8_t>(info.addressModeU), static_cast<uint8_t>(info.addressModeV),
                        static_cast<uint8_t>(info.addressModeW)},
      .mip_filter = mip_filter(info),
      .compare_op = static_cast<uint8_t>(info.compareEnable ? info.compareOp : VK_COMPARE_OP_NEVER),
      .reduction = static_cast<uint8_t>(reduction),
      .linear_magnification = info.magFilter == VK_FILTER_LINEAR,
      .linear_minification = info.minFilter == VK_FILTER_LINEAR,
      .unnormalized = info.unnormalizedCoordinates != VK_FALSE,
      .anisotropic = info.anisotropyEnable && info.maxAnisotropy > 1,
      .cube_seams = (info.flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) != 0};
  // Where the clamps leave one of the two filters out of reach, code need not choose between them.
  if (info.maxLod <= 0) key.linear_minification = key.linear_magnification;
  return {.key = key,
          .lod_bias = info.mipLodBias,
          .min_lod = info.minLod,
          .max_lod = info.maxLod,
          .max_anisotropy = key.anisotropic ? std::min(info.maxAnisotropy, abi::kMaxSamplerAnisotropy) : 1,
          .border_color = border_color(info.borderColor, custom_border)};
}

}  // namespace tachylite::runtime
