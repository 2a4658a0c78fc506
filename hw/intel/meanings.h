// What operations do to one channel, where the general code and the quick handlers both need it.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tachylite::intel::meanings {

template <typename T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

/// Of floats: a number wins over a NaN, and -0 is below +0.
template <typename T>
[[gnu::always_inline]] inline T minimum(T a, T b) {
  const T chosen = a < b || b != b ? a : b;
  if constexpr (std::is_floating_point_v<T>) {
    return a == b ? std::bit_cast<T>(std::bit_cast<Bits<T>>(a) | std::bit_cast<Bits<T>>(b)) : chosen;
  }
  return chosen;
}

template <typename T>
[[gnu::always_inline]] inline T maximum(T a, T b) {
  const T chosen = a > b || b != b ? a : b;
  if constexpr (std::is_floating_point_v<T>) {
    return a == b ? std::bit_cast<T>(std::bit_cast<Bits<T>>(a) & std::bit_cast<Bits<T>>(b)) : chosen;
  }
  return chosen;
}

/// A NaN becomes 0.
template <typename T>
[[gnu::always_inline]] inline T saturate(T x) {
  const T positive = x > 0 ? x : 0;
  return positive < 1 ? positive : 1;
}

/// Towards zero and clamped. A NaN becomes 0.
template <typename Integer, typename T>
[[gnu::always_inline]] inline Integer to_integer(T x) {
  using Limits = std::numeric_limits<Integer>;
  constexpr T kLeast = static_cast<T>(Limits::min());
  constexpr T kTooLarge = static_cast<T>(Limits::max() / 2 + 1) * 2;
  const T in_range = x > kLeast && x < kTooLarge ? x : 0;
  const auto whole = static_cast<Integer>(in_range);
  return x >= kTooLarge ? Limits::max() : x <= kLeast ? Limits::min() : whole;
}

/// `bfe`. A field that would pass the top bit ends there.
template <typename T>
[[gnu::always_inline]] inline T extract_field(T width, T offset, T value) {
  const uint32_t count = width & 31;
  const uint32_t first = offset & 31;
  const uint32_t above = count + first < 32 ? 32 - count - first : 0;
  const T field = static_cast<T>(static_cast<uint32_t>(value) << (above & 31)) >> ((above + first) & 31);
  return count == 0 ? 0 : field;
}

/// `bfi1` and `bfi2`.
inline uint32_t field_mask(uint32_t width, uint32_t offset) { return ((1U << (width & 31)) - 1) << (offset & 31); }
inline uint32_t insert_field(uint32_t mask, uint32_t field, uint32_t base) {
  return (field << (std::countr_zero(mask) & 31) & mask) | (base & ~mask);
}

/// `fbl` and `fbh`. The second counts from the top.
inline uint32_t first_from_low(uint32_t x) { return x == 0 ? ~0U : std::countr_zero(x); }
inline uint32_t first_from_high(uint32_t x) { return x == 0 ? ~0U : std::countl_zero(x); }

}  // namespace tachylite::intel::meanings
