// The kernels behind blits and resolves. A call writes one row, whose address is its first word.
#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>

#include "hw/abi/image_descriptor.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::library {

struct BlitState {
  VkFormat source_format = VK_FORMAT_UNDEFINED;
  VkFormat destination_format = VK_FORMAT_UNDEFINED;
  VkFilter filter = VK_FILTER_NEAREST;
  VkImageType source_type = VK_IMAGE_TYPE_2D;
};

struct BlitParameters {
  /// Of one level, with all the layers or slices that may be read. Its key is not read.
  abi::ImageDescriptor source;
  /// All zeros.
  abi::SamplerDescriptor sampler;
  /// Where the row's first texel samples the source, and how much further each next one does, in texels.
  float first_u = 0;
  float step_u = 0;
};

/// The second and third words hold floats: the source's v, and its w or its layer.
std::unique_ptr<ir::Shader> build_blit_kernel(const BlitState& state);

struct ResolveState {
  VkFormat source_format = VK_FORMAT_UNDEFINED;
  VkFormat destination_format = VK_FORMAT_UNDEFINED;
  uint32_t sample_count = 0;
  VkResolveModeFlagBits mode = VK_RESOLVE_MODE_AVERAGE_BIT;
};

/// The second and third words are the address of the row's first samples, and the bytes from those to the next.
std::unique_ptr<ir::Shader> build_resolve_kernel(const ResolveState& state);

}  // namespace tachylite::library
