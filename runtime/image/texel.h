#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>

namespace tachylite::runtime {

/// A texel's bits, as they lie in memory. Those past its size are zero.
using Texel = std::array<uint32_t, 4>;

/// Rounds to the nearest value that the format has.
Texel pack_color(VkFormat format, const VkClearColorValue& color);

/// The part of a clear value that belongs in a Surface of this format: colour, depth or stencil.
Texel pack_clear_value(VkFormat surface_format, const VkClearValue& value);

}  // namespace tachylite::runtime
