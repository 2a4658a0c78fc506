// Y'CbCr conversions, which are part of a pipeline layout.
//
// A combined image and sampler that has one is a run of CombinedDescriptors, its parts. With several, the first gives
// green, the second blue and the last red, each swizzled into that channel; a single part gives all four channels.
#pragma once

#include <array>
#include <cstdint>

#include "hw/abi/image_descriptor.h"

namespace tachylite::abi {

/// In the order of VkSamplerYcbcrModelConversion.
enum class YcbcrModel : uint8_t { rgb, ycbcr, bt709, bt601, bt2020 };

struct YcbcrConversion {
  uint8_t part_count = 1;
  /// Of each channel.
  std::array<uint8_t, 3> bits = {8, 8, 8};
  std::array<Swizzle, 4> swizzle = kIdentitySwizzle;
  YcbcrModel model = YcbcrModel::rgb;
  bool narrow_range = false;
  /// In x and in y: red and blue are halved, and lie on the even texels of green instead of between two.
  std::array<bool, 2> cosited{};
};

struct YcbcrBinding {
  /// Of the first part, in its set.
  uint32_t offset_bytes = 0;
  YcbcrConversion conversion;
};

}  // namespace tachylite::abi
