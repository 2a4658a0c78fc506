#include "runtime/image/descriptors.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"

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

  abi::ImageDescriptor descriptor = {
      .key = {.format = abi::format_index(first.format),
              .swizzle = {swizzle_of(view.components.r, Swizzle::red), swizzle_of(view.components.g, Swizzle::green),
                          swizzle_of(view.components.b, Swizzle::blue), swizzle_of(view.components.a, Swizzle::alpha)},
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
      .anisotropic = info.anisotropyEnable && info.maxAnisotropy > 1};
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
