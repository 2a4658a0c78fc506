#pragma once

#include "hw/abi/image_descriptor.h"
#include "runtime/image/image.h"

namespace tachylite::runtime {

/// Reads the view's type, format, components and range. A view of both depth and stencil gives its depth.
abi::ImageDescriptor make_image_descriptor(const Image& image, const VkImageViewCreateInfo& view);

abi::ImageDescriptor make_texel_buffer_descriptor(uint64_t address, uint64_t size_bytes, VkFormat format);

/// `custom_border` counts only where the border colour is one of the custom ones.
abi::SamplerDescriptor make_sampler_descriptor(
    const VkSamplerCreateInfo& info, VkSamplerReductionMode reduction = VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE,
    const VkClearColorValue& custom_border = {});

}  // namespace tachylite::runtime
