// The descriptors of images, texel buffers and samplers.
//
// The first eight bytes of each are its key: all that code is specialised on. The rest is data, which code reads as it
// runs. All zeros is a null descriptor: reads give zero and writes do nothing.
#pragma once

#include <array>
#include <cstdint>

namespace tachylite::abi {

inline constexpr uint32_t kMaxImageExtent = 16384;
inline constexpr uint32_t kMaxImageExtent3D = 4096;
inline constexpr uint32_t kMaxImageExtentCube = 32768;
inline constexpr uint32_t kMaxImageLayers = 2048;
/// A cube that could have more is larger than kMaxImageBytes.
inline constexpr uint32_t kMaxImageLevels = 15;
inline constexpr uint32_t kMaxTexelBufferElements = 1U << 27;
/// So that a texel's offset from its descriptor's address fits in 31 bits.
inline constexpr uint64_t kMaxImageBytes = uint64_t{1} << 31;

inline constexpr uint32_t kSubTexelPrecisionBits = 8;
inline constexpr uint32_t kMipmapPrecisionBits = 8;
inline constexpr float kMaxSamplerLodBias = 16;
inline constexpr float kMaxSamplerAnisotropy = 16;

enum class Swizzle : uint8_t { red, green, blue, alpha, zero, one };

inline constexpr std::array kIdentitySwizzle = {Swizzle::red, Swizzle::green, Swizzle::blue, Swizzle::alpha};

/// The view's type is not here, as the shader declares it.
struct ImageKey {
  /// A row of `all_formats()`; 0 in a null descriptor.
  uint8_t format = 0;
  std::array<Swizzle, 4> swizzle{};
  /// The view has more than one level.
  uint8_t mipmapped = 0;
  uint16_t unused = 0;
};

struct ImageLevel {
  /// From the descriptor's address.
  uint32_t offset_bytes = 0;
  uint32_t row_pitch_bytes = 0;
};

/// An image view or a texel buffer. The slices of a 3D level follow each other without a gap.
struct ImageDescriptor {
  ImageKey key;
  /// Of the view's first level and layer.
  uint64_t address = 0;
  /// From `address` to the end of the view's last texel.
  uint32_t size_bytes = 0;
  /// Of the view's first level, in texels.
  uint32_t width = 0;
  uint32_t height = 0;
  /// The slices of a 3D view, or the layers of any other: six for each cube.
  uint32_t depth = 0;
  /// From one of those to the next, in the first level.
  uint32_t layer_pitch_bytes = 0;
  uint32_t level_count = 0;
  uint32_t sample_count = 0;
  uint32_t sample_pitch_bytes = 0;
  std::array<ImageLevel, kMaxImageLevels> levels{};
};

enum class MipFilter : uint8_t {
  /// The sampler's clamps let it reach the first level alone.
  none,
  nearest,
  linear,
};

struct SamplerKey {
  /// VkSamplerAddressMode, for u, v and w.
  std::array<uint8_t, 3> address_modes{};
  MipFilter mip_filter = MipFilter::none;
  /// VkCompareOp. The shader's instruction says whether to compare.
  uint8_t compare_op = 0;
  /// VkSamplerReductionMode.
  uint8_t reduction = 0;
  uint8_t linear_magnification : 1 = 0;
  uint8_t linear_minification : 1 = 0;
  uint8_t unnormalized : 1 = 0;
  uint8_t anisotropic : 1 = 0;
  /// A cube's filters stay within one face, and follow the address modes.
  uint8_t cube_seams : 1 = 0;
  uint8_t unused_bits : 3 = 0;
  uint8_t unused = 0;
};

struct SamplerDescriptor {
  SamplerKey key;
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = 0;
  float max_anisotropy = 0;
  /// Floats or integers, as the image's format is.
  std::array<uint32_t, 4> border_color{};
};

struct CombinedDescriptor {
  ImageDescriptor image;
  SamplerDescriptor sampler;
};

static_assert(sizeof(ImageKey) == 8 && sizeof(SamplerKey) == 8);

}  // namespace tachylite::abi
