// What can be done with each format. The facts are in hw/abi/format.h; this answers Vulkan's questions from them.
#include <bit>

#include "icd/device_memory.h"
#include "icd/entry_points.h"
#include "icd/physical_device.h"
#include "icd/structures.h"
#include "runtime/image/bands.h"
#include "runtime/image/descriptors.h"
#include "runtime/image/image.h"

namespace tachylite::icd {
namespace {

constexpr VkFormatFeatureFlags2 kAttachmentFeatures =
    VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;

struct UsageRule {
  VkImageUsageFlags usage;
  /// The format needs one of these.
  VkFormatFeatureFlags2 features;
};

constexpr UsageRule kUsageRules[] = {
    {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT},
    {VK_IMAGE_USAGE_TRANSFER_DST_BIT, VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT},
    {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT},
    {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT},
    {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, kAttachmentFeatures},
};

VkFormatFeatureFlags narrow(VkFormatFeatureFlags2 features) { return static_cast<VkFlags>(features & INT32_MAX); }

/// What views of one plane can do, in any format.
VkFormatFeatureFlags2 compatible_features(const abi::Format& own, bool block_views) {
  VkFormatFeatureFlags2 features = 0;
  for (const abi::Format& other : abi::all_formats()) {
    if (!other.is_color() || other.block_bytes != own.block_bytes || other.chroma != own.chroma) continue;
    const bool compatible = own.is_compressed() ? other.encoding == own.encoding : !other.is_compressed();
    if (compatible || (block_views && !other.is_compressed())) features |= abi::image_features(other.vk);
  }
  return features;
}

/// With extended usage, it is enough that some view of the image could serve.
VkFormatFeatureFlags2 features_of_views(const VkPhysicalDeviceImageFormatInfo2& info) {
  VkFormatFeatureFlags2 features = abi::image_features(info.format);
  const abi::Format& own = abi::format_of(info.format);
  if ((info.flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) == 0 || !own.is_color()) return features;
  runtime::for_each_aspect(own.plane_aspects(), [&](VkImageAspectFlags aspect) {
    features |= compatible_features(abi::format_of(abi::plane_format(info.format, aspect)),
                                    (info.flags & VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT) != 0);
  });
  return features;
}

VkExternalMemoryProperties external_properties(const VkPhysicalDeviceImageFormatInfo2& info) {
  const auto* external = find_in_chain<VkPhysicalDeviceExternalImageFormatInfo>(info.pNext);
  return external != nullptr ? external_memory_properties(external->handleType) : VkExternalMemoryProperties{};
}

bool is_supported(const VkPhysicalDeviceImageFormatInfo2& info) {
  constexpr VkImageCreateFlags kUnsupportedFlags = VK_IMAGE_CREATE_SPARSE_BINDING_BIT |
                                                   VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT |
                                                   VK_IMAGE_CREATE_SPARSE_ALIASED_BIT | VK_IMAGE_CREATE_PROTECTED_BIT;
  if (abi::image_features(info.format) == 0 || (info.flags & kUnsupportedFlags) != 0) return false;
  if (info.tiling != VK_IMAGE_TILING_OPTIMAL && info.tiling != VK_IMAGE_TILING_LINEAR) return false;
  if (abi::format_of(info.format).needs_conversion() && info.type != VK_IMAGE_TYPE_2D) return false;
  const VkExternalMemoryProperties external = external_properties(info);
  if (external.compatibleHandleTypes != 0 && external.externalMemoryFeatures == 0) return false;

  const auto* stencil = find_in_chain<VkImageStencilUsageCreateInfo>(info.pNext);
  const VkImageUsageFlags usage = info.usage | (stencil != nullptr ? stencil->stencilUsage : 0);
  const VkFormatFeatureFlags2 features = features_of_views(info);
  return std::ranges::all_of(
      kUsageRules, [&](const UsageRule& rule) { return (usage & rule.usage) == 0 || (features & rule.features) != 0; });
}

VkImageFormatProperties image_limits(const VkPhysicalDeviceImageFormatInfo2& info) {
  const bool volume = info.type == VK_IMAGE_TYPE_3D;
  const bool cube = (info.flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) != 0;
  const uint32_t extent = volume ? abi::kMaxImageExtent3D : cube ? abi::kMaxImageExtentCube : abi::kMaxImageExtent;
  const bool multisampled = info.type == VK_IMAGE_TYPE_2D && info.tiling == VK_IMAGE_TILING_OPTIMAL && !cube &&
                            (abi::image_features(info.format) & kAttachmentFeatures) != 0;
  const bool has_levels = !abi::format_of(info.format).needs_conversion();
  return {.maxExtent = {extent, info.type == VK_IMAGE_TYPE_1D ? 1 : extent, volume ? extent : 1},
          .maxMipLevels = has_levels ? static_cast<uint32_t>(std::bit_width(extent)) : 1,
          .maxArrayLayers = volume ? 1 : abi::kMaxImageLayers,
          .sampleCounts = multisampled ? runtime::kSampleCounts : VkFlags{VK_SAMPLE_COUNT_1_BIT},
          .maxResourceSize = abi::kMaxImageBytes};
}

}  // namespace

void api::GetPhysicalDeviceFormatProperties2(PhysicalDevice&, VkFormat format, VkFormatProperties2* out) {
  const VkFormatFeatureFlags2 image = abi::image_features(format);
  const VkFormatFeatureFlags2 buffer = abi::buffer_features(format);
  out->formatProperties = {narrow(image), narrow(image), narrow(buffer)};
  if (auto* wide = find_in_chain<VkFormatProperties3>(out->pNext))
    *wide = {wide->sType, wide->pNext, image, image, buffer};
}

void api::GetPhysicalDeviceFormatProperties(PhysicalDevice& device, VkFormat format, VkFormatProperties* out) {
  VkFormatProperties2 properties{};
  GetPhysicalDeviceFormatProperties2(device, format, &properties);
  *out = properties.formatProperties;
}

VkResult api::GetPhysicalDeviceImageFormatProperties2(PhysicalDevice&, const VkPhysicalDeviceImageFormatInfo2* info,
                                                      VkImageFormatProperties2* out) {
  if (auto* external = find_in_chain<VkExternalImageFormatProperties>(out->pNext)) {
    external->externalMemoryProperties = external_properties(*info);
  }
  if (auto* ycbcr = find_in_chain<VkSamplerYcbcrConversionImageFormatProperties>(out->pNext)) {
    ycbcr->combinedImageSamplerDescriptorCount = runtime::ycbcr_part_count(info->format);
  }
  const bool supported = is_supported(*info);
  out->imageFormatProperties = supported ? image_limits(*info) : VkImageFormatProperties{};
  return supported ? VK_SUCCESS : VK_ERROR_FORMAT_NOT_SUPPORTED;
}

VkResult api::GetPhysicalDeviceImageFormatProperties(PhysicalDevice& device, VkFormat format, VkImageType type,
                                                     VkImageTiling tiling, VkImageUsageFlags usage,
                                                     VkImageCreateFlags flags, VkImageFormatProperties* out) {
  const VkPhysicalDeviceImageFormatInfo2 info = {
      .format = format, .type = type, .tiling = tiling, .usage = usage, .flags = flags};
  VkImageFormatProperties2 properties{};
  const VkResult result = GetPhysicalDeviceImageFormatProperties2(device, &info, &properties);
  *out = properties.imageFormatProperties;
  return result;
}

}  // namespace tachylite::icd
