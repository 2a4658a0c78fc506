#include "hw/abi/format.h"

#include <bit>

namespace tachylite::abi {
namespace {

using Channels = std::array<Channel, 4>;
using enum Numeric;

/// `count` channels of `bits` each, red first.
constexpr Channels in_order(uint8_t count, uint8_t bits) {
  Channels channels{};
  for (uint8_t i = 0; i < count; ++i) channels[i] = {static_cast<uint8_t>(i * bits), bits};
  return channels;
}

constexpr Channels blue_first(Channels channels) { return {channels[2], channels[1], channels[0], channels[3]}; }

constexpr Channels fields(Channel red, Channel green, Channel blue = {}, Channel alpha = {}) {
  return {red, green, blue, alpha};
}

/// `count` words of 16 bits, each with `bits` at its top.
constexpr Channels in_words(uint8_t count, uint8_t bits) {
  Channels channels = in_order(count, 16);
  for (uint8_t i = 0; i < count; ++i) channels[i] = {static_cast<uint8_t>(channels[i].offset_bits + 16 - bits), bits};
  return channels;
}

/// Of the four fields of a pair of texels.
constexpr Channels green_first_pair(Channels all) { return fields(all[3], all[0], all[1]); }
constexpr Channels blue_first_pair(Channels all) { return fields(all[2], all[1], all[0]); }

constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr Channels kA2B10G10R10 = fields({0, 10}, {10, 10}, {20, 10}, {30, 2});
constexpr VkImageAspectFlags kDepth = VK_IMAGE_ASPECT_DEPTH_BIT;
constexpr VkImageAspectFlags kStencil = VK_IMAGE_ASPECT_STENCIL_BIT;

// clang-format off
#define TL_FORMAT(name, ...) Format{VK_FORMAT_##name, #name, __VA_ARGS__}
#define TL_FIXED_POINT(prefix, suffix, bytes, channels)             \
  TL_FORMAT(prefix##_UNORM##suffix,   bytes, unorm,   channels),    \
  TL_FORMAT(prefix##_SNORM##suffix,   bytes, snorm,   channels),    \
  TL_FORMAT(prefix##_USCALED##suffix, bytes, uscaled, channels),    \
  TL_FORMAT(prefix##_SSCALED##suffix, bytes, sscaled, channels),    \
  TL_FORMAT(prefix##_UINT##suffix,    bytes, Numeric::uint, channels), \
  TL_FORMAT(prefix##_SINT##suffix,    bytes, sint,    channels)
#define TL_8_BIT(prefix, suffix, count, channels)                   \
  TL_FIXED_POINT(prefix, suffix, count, channels),                  \
  TL_FORMAT(prefix##_SRGB##suffix, count, srgb, channels)
#define TL_16_BIT(prefix, count)                                    \
  TL_FIXED_POINT(prefix, , 2 * (count), in_order(count, 16)),       \
  TL_FORMAT(prefix##_SFLOAT, 2 * (count), sfloat, in_order(count, 16))
#define TL_32_BIT(prefix, count)                                               \
  TL_FORMAT(prefix##_UINT,   4 * (count), Numeric::uint, in_order(count, 32)), \
  TL_FORMAT(prefix##_SINT,   4 * (count), sint,   in_order(count, 32)),        \
  TL_FORMAT(prefix##_SFLOAT, 4 * (count), sfloat, in_order(count, 32))
#define TL_PLANES(name, bits, encoding, chroma) \
  TL_FORMAT(name, 0, unorm, in_order(3, bits), Encoding::encoding, kColor, Chroma::chroma)
#define TL_YCBCR(n, bits, bytes, all, pack3, pack4)                                                   \
  TL_FORMAT(G##n##B##n##G##n##R##n##_422_UNORM##pack4, bytes, unorm, green_first_pair(all), Encoding::pairs, kColor, \
            Chroma::half_width),                                                                      \
  TL_FORMAT(B##n##G##n##R##n##G##n##_422_UNORM##pack4, bytes, unorm, blue_first_pair(all), Encoding::pairs, kColor,  \
            Chroma::half_width),                                                                      \
  TL_PLANES(G##n##_B##n##_R##n##_3PLANE_420_UNORM##pack3, bits, three_planes, half_width_and_height), \
  TL_PLANES(G##n##_B##n##_R##n##_3PLANE_422_UNORM##pack3, bits, three_planes, half_width),            \
  TL_PLANES(G##n##_B##n##_R##n##_3PLANE_444_UNORM##pack3, bits, three_planes, full),                  \
  TL_PLANES(G##n##_B##n##R##n##_2PLANE_420_UNORM##pack3,  bits, two_planes,   half_width_and_height), \
  TL_PLANES(G##n##_B##n##R##n##_2PLANE_422_UNORM##pack3,  bits, two_planes,   half_width),            \
  TL_PLANES(G##n##_B##n##R##n##_2PLANE_444_UNORM##pack3,  bits, two_planes,   full)
#define TL_PADDED(n, bits)                                                                            \
  TL_FORMAT(R##n##_UNORM_PACK16,        2, unorm, in_words(1, bits)),                                 \
  TL_FORMAT(R##n##G##n##_UNORM_2PACK16, 4, unorm, in_words(2, bits)),                                 \
  TL_FORMAT(R##n##G##n##B##n##A##n##_UNORM_4PACK16, 8, unorm, in_words(4, bits), Encoding::channels, kColor,         \
            Chroma::full),                                                                            \
  TL_YCBCR(n, bits, 8, in_words(4, bits), _3PACK16, _4PACK16)

constexpr std::array kFormats = {
    Format{},
    TL_FORMAT(R4G4_UNORM_PACK8,      1, unorm, fields({4, 4}, {0, 4})),
    TL_FORMAT(R4G4B4A4_UNORM_PACK16, 2, unorm, fields({12, 4}, {8, 4}, {4, 4}, {0, 4})),
    TL_FORMAT(B4G4R4A4_UNORM_PACK16, 2, unorm, fields({4, 4}, {8, 4}, {12, 4}, {0, 4})),
    TL_FORMAT(A4R4G4B4_UNORM_PACK16, 2, unorm, blue_first(in_order(4, 4))),
    TL_FORMAT(A4B4G4R4_UNORM_PACK16, 2, unorm, in_order(4, 4)),
    TL_FORMAT(R5G6B5_UNORM_PACK16,   2, unorm, fields({11, 5}, {5, 6}, {0, 5})),
    TL_FORMAT(B5G6R5_UNORM_PACK16,   2, unorm, fields({0, 5}, {5, 6}, {11, 5})),
    TL_FORMAT(R5G5B5A1_UNORM_PACK16, 2, unorm, fields({11, 5}, {6, 5}, {1, 5}, {0, 1})),
    TL_FORMAT(B5G5R5A1_UNORM_PACK16, 2, unorm, fields({1, 5}, {6, 5}, {11, 5}, {0, 1})),
    TL_FORMAT(A1R5G5B5_UNORM_PACK16, 2, unorm, fields({10, 5}, {5, 5}, {0, 5}, {15, 1})),
    TL_8_BIT(R8, ,              1, in_order(1, 8)),
    TL_8_BIT(R8G8, ,            2, in_order(2, 8)),
    TL_8_BIT(R8G8B8, ,          3, in_order(3, 8)),
    TL_8_BIT(B8G8R8, ,          3, blue_first(in_order(3, 8))),
    TL_8_BIT(R8G8B8A8, ,        4, in_order(4, 8)),
    TL_8_BIT(B8G8R8A8, ,        4, blue_first(in_order(4, 8))),
    TL_8_BIT(A8B8G8R8, _PACK32, 4, in_order(4, 8)),
    TL_FIXED_POINT(A2R10G10B10, _PACK32, 4, blue_first(kA2B10G10R10)),
    TL_FIXED_POINT(A2B10G10R10, _PACK32, 4, kA2B10G10R10),
    TL_16_BIT(R16, 1),
    TL_16_BIT(R16G16, 2),
    TL_16_BIT(R16G16B16, 3),
    TL_16_BIT(R16G16B16A16, 4),
    TL_32_BIT(R32, 1),
    TL_32_BIT(R32G32, 2),
    TL_32_BIT(R32G32B32, 3),
    TL_32_BIT(R32G32B32A32, 4),
    TL_FORMAT(B10G11R11_UFLOAT_PACK32, 4, ufloat, fields({0, 11}, {11, 11}, {22, 10})),
    TL_FORMAT(E5B9G9R9_UFLOAT_PACK32,  4, ufloat, in_order(3, 9), Encoding::shared_exponent),
    TL_FORMAT(D16_UNORM,           2, unorm,  in_order(1, 16), Encoding::channels, kDepth),
    TL_FORMAT(X8_D24_UNORM_PACK32, 4, unorm,  in_order(1, 24), Encoding::channels, kDepth),
    TL_FORMAT(D32_SFLOAT,          4, sfloat, in_order(1, 32), Encoding::channels, kDepth),
    TL_FORMAT(S8_UINT,             1, Numeric::uint, in_order(1, 8), Encoding::channels, kStencil),
    TL_FORMAT(D16_UNORM_S8_UINT,   0, unorm,  in_order(1, 16), Encoding::channels, kDepth | kStencil),
    TL_FORMAT(D24_UNORM_S8_UINT,   0, unorm,  in_order(1, 24), Encoding::channels, kDepth | kStencil),
    TL_FORMAT(D32_SFLOAT_S8_UINT,  0, sfloat, in_order(1, 32), Encoding::channels, kDepth | kStencil),
    TL_FORMAT(BC1_RGB_UNORM_BLOCK,   8, unorm,  in_order(3,  8), Encoding::bc1),
    TL_FORMAT(BC1_RGB_SRGB_BLOCK,    8, srgb,   in_order(3,  8), Encoding::bc1),
    TL_FORMAT(BC1_RGBA_UNORM_BLOCK,  8, unorm,  in_order(4,  8), Encoding::bc1),
    TL_FORMAT(BC1_RGBA_SRGB_BLOCK,   8, srgb,   in_order(4,  8), Encoding::bc1),
    TL_FORMAT(BC2_UNORM_BLOCK,      16, unorm,  in_order(4,  8), Encoding::bc2),
    TL_FORMAT(BC2_SRGB_BLOCK,       16, srgb,   in_order(4,  8), Encoding::bc2),
    TL_FORMAT(BC3_UNORM_BLOCK,      16, unorm,  in_order(4,  8), Encoding::bc3),
    TL_FORMAT(BC3_SRGB_BLOCK,       16, srgb,   in_order(4,  8), Encoding::bc3),
    TL_FORMAT(BC4_UNORM_BLOCK,       8, unorm,  in_order(1, 16), Encoding::bc4),
    TL_FORMAT(BC4_SNORM_BLOCK,       8, snorm,  in_order(1, 16), Encoding::bc4),
    TL_FORMAT(BC5_UNORM_BLOCK,      16, unorm,  in_order(2, 16), Encoding::bc5),
    TL_FORMAT(BC5_SNORM_BLOCK,      16, snorm,  in_order(2, 16), Encoding::bc5),
    TL_FORMAT(BC6H_UFLOAT_BLOCK,    16, ufloat, in_order(3, 16), Encoding::bc6h),
    TL_FORMAT(BC6H_SFLOAT_BLOCK,    16, sfloat, in_order(3, 16), Encoding::bc6h),
    TL_FORMAT(BC7_UNORM_BLOCK,      16, unorm,  in_order(4,  8), Encoding::bc7),
    TL_FORMAT(BC7_SRGB_BLOCK,       16, srgb,   in_order(4,  8), Encoding::bc7),
    TL_YCBCR(8, 8, 4, in_order(4, 8), , ),
    TL_YCBCR(16, 16, 8, in_order(4, 16), , ),
    TL_PADDED(10X6, 10),
    TL_PADDED(12X4, 12),
};
// clang-format on
static_assert(kFormats.size() <= 256);

/// The rows of Vulkan 1.0's formats, whose numbers are dense.
constexpr auto kCoreRows = [] {
  std::array<uint8_t, VK_FORMAT_ASTC_12x12_SRGB_BLOCK + 1> rows{};
  for (size_t row = 0; row < kFormats.size(); ++row) {
    if (static_cast<size_t>(kFormats[row].vk) < rows.size()) rows[kFormats[row].vk] = static_cast<uint8_t>(row);
  }
  return rows;
}();

bool is_scaled(const Format& format) { return format.numeric == uscaled || format.numeric == sscaled; }

/// Whether a texel can be written with one plain store.
bool is_writable(const Format& format) {
  return format.is_color() && format.encoding == Encoding::channels && std::has_single_bit(format.block_bytes);
}

/// The small packed formats are of use in images only.
bool has_narrow_channels(const Format& format) { return format.channels[0].bits < 8; }

bool is_storable(const Format& format) {
  return is_writable(format) && format.numeric != srgb && !has_narrow_channels(format);
}

bool has_atomics(const Format& format) {
  return format.is_color() && format.block_bytes == 4 && format.channels[0].bits == 32;
}

/// Formats that have unused bits below each channel exist for the planes of video.
bool is_padded(const Format& format) {
  const auto [offset_bits, bits] = format.channels[0];
  return bits > 8 && offset_bits != 0 && offset_bits + bits == 16;
}

VkFormatFeatureFlags2 conversion_features(const Format& format) {
  return VK_FORMAT_FEATURE_2_MIDPOINT_CHROMA_SAMPLES_BIT | VK_FORMAT_FEATURE_2_COSITED_CHROMA_SAMPLES_BIT |
         VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER_BIT |
         VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_YCBCR_CONVERSION_SEPARATE_RECONSTRUCTION_FILTER_BIT |
         (format.is_multi_planar() ? VK_FORMAT_FEATURE_2_DISJOINT_BIT : 0);
}

constexpr VkFormatFeatureFlags2 kWithoutFormat =
    VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;

}  // namespace

std::span<const Format> all_formats() { return kFormats; }

uint8_t format_index(VkFormat format) {
  if (static_cast<size_t>(format) < kCoreRows.size()) return kCoreRows[format];
  for (size_t row = 0; row < kFormats.size(); ++row) {
    if (kFormats[row].vk == format) return static_cast<uint8_t>(row);
  }
  return 0;
}

const Format& format_of(VkFormat format) { return kFormats[format_index(format)]; }

VkImageAspectFlags Format::plane_aspects() const {
  constexpr VkImageAspectFlags kTwo = VK_IMAGE_ASPECT_PLANE_0_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT;
  if (encoding == Encoding::three_planes) return kTwo | VK_IMAGE_ASPECT_PLANE_2_BIT;
  return encoding == Encoding::two_planes ? kTwo : aspects;
}

VkFormat unorm_format(uint32_t channel_count, uint32_t bits) {
  const Channels wanted = bits == 8 ? in_order(channel_count, 8) : in_words(channel_count, bits);
  for (const Format& format : kFormats) {
    if (format.numeric == unorm && format.encoding == Encoding::channels && format.channels == wanted) return format.vk;
  }
  return VK_FORMAT_UNDEFINED;
}

VkFormat plane_format(VkFormat format, VkImageAspectFlags aspect) {
  if (aspect >= VK_IMAGE_ASPECT_PLANE_0_BIT && format_of(format).is_multi_planar()) {
    const Format& whole = format_of(format);
    const bool has_both = whole.encoding == Encoding::two_planes && aspect != VK_IMAGE_ASPECT_PLANE_0_BIT;
    return unorm_format(has_both ? 2 : 1, whole.channels[0].bits);
  }
  if (format_of(format).aspects != (kDepth | kStencil)) return format;
  if (aspect == kStencil) return VK_FORMAT_S8_UINT;
  if (format == VK_FORMAT_D16_UNORM_S8_UINT) return VK_FORMAT_D16_UNORM;
  return format == VK_FORMAT_D24_UNORM_S8_UINT ? VK_FORMAT_X8_D24_UNORM_PACK32 : VK_FORMAT_D32_SFLOAT;
}

VkFormatFeatureFlags2 image_features(VkFormat vk_format) {
  const Format& format = format_of(vk_format);
  if (format.vk == VK_FORMAT_UNDEFINED || is_scaled(format)) return 0;
  VkFormatFeatureFlags2 features = VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT |
                                   VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT;
  if (format.needs_conversion()) {
    return features | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT | conversion_features(format);
  }
  features |= VK_FORMAT_FEATURE_2_BLIT_SRC_BIT;
  if (is_padded(format)) features |= conversion_features(format);
  if (!format.is_integer()) {
    features |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
    features |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_MINMAX_BIT;
  }
  if (format.encoding == Encoding::channels) features |= VK_FORMAT_FEATURE_2_BLIT_DST_BIT;
  if (!format.is_color()) features |= VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
  if (format.has_depth()) features |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
  if (is_writable(format)) {
    features |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT;
    if (!format.is_integer()) features |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT;
  }
  if (is_storable(format)) features |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | kWithoutFormat;
  if (has_atomics(format)) features |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
  return features;
}

VkFormatFeatureFlags2 buffer_features(VkFormat vk_format) {
  const Format& format = format_of(vk_format);
  if (!format.is_color() || format.encoding != Encoding::channels) return 0;
  if (has_narrow_channels(format) || is_padded(format) || format.numeric == srgb) return 0;
  VkFormatFeatureFlags2 features = VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT;
  if (is_scaled(format)) return features;
  features |= VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT;
  const bool is_position = format.channels[1].bits != 0 && !format.is_integer() && format.numeric != ufloat;
  if (is_position) features |= VK_FORMAT_FEATURE_2_ACCELERATION_STRUCTURE_VERTEX_BUFFER_BIT_KHR;
  if (is_storable(format)) features |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | kWithoutFormat;
  if (has_atomics(format)) features |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
  return features;
}

}  // namespace tachylite::abi
