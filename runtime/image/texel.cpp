#include "runtime/image/texel.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bits.h"
#include "hw/abi/format.h"

namespace tachylite::runtime {
namespace {

using abi::Numeric;

/// Gives zero for NaN.
double clamped(float value, double low, double high) {
  return std::isnan(value) ? 0 : std::clamp<double>(value, low, high);
}

/// Ties go to even, whatever rounding mode the calling thread is in.
int64_t nearest_integer(double value) {
  const double below = std::floor(value);
  const auto result = static_cast<int64_t>(below);
  return value - below == 0.5 ? result + (result & 1) : result + (value - below > 0.5 ? 1 : 0);
}

double encode_srgb(double linear) {
  if (linear <= 0.0031308) return 12.92 * linear;
  // x^(1/2.4) is the cube root of x^(5/4). Newton's method gives the same bits everywhere, as pow would not.
  const double cube = linear * std::sqrt(std::sqrt(linear));
  double root = 1;
  for (int step = 0; step < 16; ++step) root = (2 * root + cube / (root * root)) / 3;
  return 1.055 * root - 0.055;
}

/// A float of five exponent bits, without its sign. `magnitude` is not NaN; too large a value gives infinity.
uint32_t small_float_magnitude(float magnitude, int mantissa_bits) {
  if (magnitude >= 65536.0F) return 31U << mantissa_bits;
  const int exponent = std::max(static_cast<int>(std::bit_cast<uint32_t>(magnitude) >> 23) - 127, -14);
  // The leading bit, and any carry out of the mantissa, add to the exponent field.
  const int64_t significand = nearest_integer(std::ldexp(double{magnitude}, mantissa_bits - exponent));
  return static_cast<uint32_t>(((exponent + 14) << mantissa_bits) + significand);
}

uint32_t pack_half(float value) {
  if (std::isnan(value)) return 0x7e00;
  return (std::signbit(value) ? 0x8000 : 0) | small_float_magnitude(std::fabs(value), 10);
}

uint32_t pack_unsigned_float(float value, int mantissa_bits) {
  const uint32_t infinity = 31U << mantissa_bits;
  if (std::isnan(value)) return infinity | 1U << (mantissa_bits - 1);
  if (value <= 0) return 0;
  return std::isinf(value) ? infinity : std::min(small_float_magnitude(value, mantissa_bits), infinity - 1);
}

/// The specification's "RGB to Shared Exponent Conversion".
uint32_t pack_shared_exponent(const VkClearColorValue& color) {
  std::array<double, 3> values{};
  for (size_t i = 0; i < 3; ++i) values[i] = clamped(color.float32[i], 0, 65408);
  const auto mantissa = [](double value, uint32_t exponent) {
    return static_cast<uint32_t>(std::floor(std::ldexp(value, 24 - static_cast<int>(exponent)) + 0.5));
  };
  uint32_t exponent = 31;
  const double largest = std::ranges::max(values);
  while (exponent > 0 && mantissa(largest, exponent - 1) < 512) --exponent;
  return mantissa(values[0], exponent) | mantissa(values[1], exponent) << 9 | mantissa(values[2], exponent) << 18 |
         exponent << 27;
}

int64_t pack_channel(Numeric numeric, uint32_t bits, uint32_t word) {
  const auto value = std::bit_cast<float>(word);
  const auto unsigned_max = static_cast<int64_t>(low_bits(bits));
  const int64_t signed_max = unsigned_max / 2;
  const auto unsigned_scale = static_cast<double>(unsigned_max);
  const auto signed_scale = static_cast<double>(signed_max);
  switch (numeric) {
    case Numeric::unorm: {
      // Shaders round 24-bit depth to a float first, and a cleared depth must equal the same depth drawn.
      const double scaled = clamped(value, 0, 1) * unsigned_scale;
      return nearest_integer(bits > 16 ? static_cast<float>(scaled) : scaled);
    }
    case Numeric::srgb: return nearest_integer(encode_srgb(clamped(value, 0, 1)) * unsigned_scale);
    case Numeric::snorm: return nearest_integer(clamped(value, -1, 1) * signed_scale);
    case Numeric::uscaled: return nearest_integer(clamped(value, 0, unsigned_scale));
    case Numeric::sscaled: return nearest_integer(clamped(value, -signed_scale - 1, signed_scale));
    case Numeric::uint: return std::min<int64_t>(word, unsigned_max);
    case Numeric::sint: return std::clamp<int64_t>(static_cast<int32_t>(word), -signed_max - 1, signed_max);
    case Numeric::sfloat: return bits == 16 ? pack_half(value) : word;
    case Numeric::ufloat: return pack_unsigned_float(value, static_cast<int>(bits) - 5);
  }
  return 0;
}

}  // namespace

Texel pack_color(VkFormat vk_format, const VkClearColorValue& color) {
  const abi::Format& format = abi::format_of(vk_format);
  if (format.encoding == abi::Encoding::shared_exponent) return {pack_shared_exponent(color)};
  const auto words = std::bit_cast<Texel>(color);
  Texel texel{};
  for (uint32_t i = 0; i < 4; ++i) {
    const abi::Channel channel = format.channels[i];
    if (channel.bits == 0) continue;
    const uint64_t field = pack_channel(format.numeric_of(i), channel.bits, words[i]) & low_bits(channel.bits);
    texel[channel.offset_bits / 32] |= field << channel.offset_bits % 32;
  }
  return texel;
}

Texel pack_clear_value(VkFormat surface_format, const VkClearValue& value) {
  const abi::Format& format = abi::format_of(surface_format);
  if (format.has_depth()) return pack_color(surface_format, {.float32 = {value.depthStencil.depth}});
  if (format.has_stencil()) return {value.depthStencil.stencil & 0xff};
  return pack_color(surface_format, value.color);
}

}  // namespace tachylite::runtime
