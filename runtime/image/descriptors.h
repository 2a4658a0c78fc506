#pragma once

#include <vector>

#include "hw/abi/image_descriptor.h"
#include "hw/abi/ycbcr.h"
#include "runtime/image/image.h"

namespace tachylite::runtime {

/// Reads the view's type, format, components and range. A view of both depth and stencil gives its depth.
abi::ImageDescriptor make_image_descriptor(const Image& image, const VkImageViewCreateInfo& view);

abi::ImageDescriptor make_texel_buffer_descriptor(uint64_t address, uint64_t size_bytes, VkFormat format);

/// `custom_border` counts only where the border colour is one of the custom ones.
abi::SamplerDescriptor make_sampler_descriptor(
    const VkSamplerCreateInfo& info, VkSamplerReductionMode reduction = VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE,
    const VkClearColorValue& custom_border = {});

/// How many descriptors a view of this format takes, under a conversion: see hw/abi/ycbcr.h.
uint32_t ycbcr_part_count(VkFormat format);
/// Of a view of all of an image's colour. The conversion's swizzle takes the place of the view's.
std::vector<abi::ImageDescriptor> make_ycbcr_descriptors(const Image& image, const VkImageViewCreateInfo& view);
abi::YcbcrConversion make_ycbcr_conversion(const VkSamplerYcbcrConversionCreateInfo& info);

}  // namespace tachylite::runtime
