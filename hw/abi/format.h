// The formats of texels and vertex attributes, and what each can be used for.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>
#include <span>

namespace tachylite::abi {

/// What a channel's bits stand for. The alpha of an `srgb` format is `unorm`.
enum class Numeric : uint8_t { unorm, snorm, uscaled, sscaled, uint, sint, sfloat, ufloat, srgb };

enum class Encoding : uint8_t {
  channels,
  shared_exponent,
  /// Two texels side by side share their red and blue. The channels are the first one's.
  pairs,
  /// Green, then blue and red together.
  two_planes,
  /// Green, blue and red.
  three_planes,
  bc1,
  bc2,
  bc3,
  bc4,
  bc5,
  bc6h,
  bc7
};

/// The resolution of red and blue, in a format that is sampled only through a Y'CbCr conversion.
enum class Chroma : uint8_t { none, full, half_width, half_width_and_height };

/// A field of a little-endian texel. It never crosses a 32-bit word.
struct Channel {
  uint8_t offset_bits = 0;
  /// Zero where the format lacks the channel.
  uint8_t bits = 0;

  bool operator==(const Channel&) const = default;
};

struct Format {
  VkFormat vk = VK_FORMAT_UNDEFINED;
  /// Without the VK_FORMAT_ prefix.
  const char* name = "UNDEFINED";
  /// Of a texel, or of a compressed block. A format with several planes has no texel: see `plane_format`.
  uint8_t block_bytes = 0;
  Numeric numeric = Numeric::unorm;
  /// Red, green, blue and alpha. Depth or stencil is red. In a compressed format, those of a decoded texel.
  std::array<Channel, 4> channels{};
  Encoding encoding = Encoding::channels;
  VkImageAspectFlags aspects = VK_IMAGE_ASPECT_COLOR_BIT;
  Chroma chroma = Chroma::none;

  bool is_compressed() const { return encoding >= Encoding::bc1; }
  /// In texels.
  VkExtent2D block_extent() const {
    return is_compressed() ? VkExtent2D{4, 4} : VkExtent2D{encoding == Encoding::pairs ? 2U : 1U, 1};
  }
  /// How many blocks cover so many texels.
  VkExtent2D in_blocks(uint32_t width, uint32_t height) const {
    const VkExtent2D block = block_extent();
    return {(width + block.width - 1) / block.width, (height + block.height - 1) / block.height};
  }
  bool needs_conversion() const { return chroma != Chroma::none; }
  bool is_multi_planar() const { return encoding == Encoding::two_planes || encoding == Encoding::three_planes; }
  /// The aspects that each lie in a plane of their own.
  VkImageAspectFlags plane_aspects() const;
  /// Shaders see integers, not floats.
  bool is_integer() const { return numeric == Numeric::uint || numeric == Numeric::sint; }
  /// Every channel is a whole byte of `unorm`.
  bool is_unorm8() const { return numeric == Numeric::unorm && channels[0].bits == 8; }
  bool is_color() const { return aspects == VK_IMAGE_ASPECT_COLOR_BIT; }
  bool has_depth() const { return (aspects & VK_IMAGE_ASPECT_DEPTH_BIT) != 0; }
  bool has_stencil() const { return (aspects & VK_IMAGE_ASPECT_STENCIL_BIT) != 0; }
  Numeric numeric_of(uint32_t channel) const {
    return numeric == Numeric::srgb && channel == 3 ? Numeric::unorm : numeric;
  }
};

/// The table. Row 0 is VK_FORMAT_UNDEFINED, and a row's index fits in a byte.
std::span<const Format> all_formats();

/// The row's index, or 0 for a format that is not supported.
uint8_t format_index(VkFormat format);

/// Row 0 for a format that is not supported.
const Format& format_of(VkFormat format);

/// The format whose channels, red first, each fill a byte or the top of a 16-bit word.
VkFormat unorm_format(uint32_t channel_count, uint32_t bits);

/// The format in which one aspect is stored, in images and in buffer copies alike.
VkFormat plane_format(VkFormat format, VkImageAspectFlags aspect);

/// The same for linear and optimal tiling. The low 31 bits are the VkFormatFeatureFlags.
VkFormatFeatureFlags2 image_features(VkFormat format);
VkFormatFeatureFlags2 buffer_features(VkFormat format);

}  // namespace tachylite::abi
