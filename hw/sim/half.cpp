#include "hw/sim/half.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace tachylite::sim {

constexpr int kLeastHalfExponent = -14;

double round_to_half(double value) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int last_place = std::max(std::ilogb(value), kLeastHalfExponent) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  if (std::abs(rounded) <= kLargestHalf) return rounded;
  // A mode that rounds this sign towards zero stops at the largest number.
  const bool reaches_infinity = std::nearbyint(std::copysign(0.75, value)) != 0;
  return std::copysign(reaches_infinity ? std::numeric_limits<double>::infinity() : kLargestHalf, value);
}

uint64_t widen_half(uint64_t half) {
  const uint64_t sign = (half & 0x8000) << 48, exponent = half >> 10 & 31, fraction = half & 0x3ff;
  if (exponent == 0) return sign | std::bit_cast<uint64_t>(static_cast<double>(fraction) * 0x1p-24);
  return sign | (exponent == 31 ? 0x7ff : exponent + 1008) << 52 | fraction << 42;
}

uint64_t narrow_to_half(uint64_t value) {
  const uint64_t sign = value >> 48 & 0x8000, exponent = value >> 52 & 0x7ff;
  if (exponent <= 1008) return sign | static_cast<uint64_t>(std::abs(std::bit_cast<double>(value)) * 0x1p24);
  return sign | std::min<uint64_t>(exponent - 1008, 31) << 10 | (value >> 42 & 0x3ff);
}

}  // namespace tachylite::sim
