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

template <typename T>
[[gnu::always_inline]] inline bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(x);
  return false;
}

/// Of floats: a number wins over a NaN, and -0 is below +0.
template <typename T>
[[gnu::always_inline]] inline T minimum(T a, T b) {
  const T chosen = a < b || is_nan(b) ? a : b;
  if constexpr (std::is_floating_point_v<T>) {
    return a == b ? std::bit_cast<T>(std::bit_cast<Bits<T>>(a) | std::bit_cast<Bits<T>>(b)) : chosen;
  }
  return chosen;
}

template <typename T>
[[gnu::always_inline]] inline T maximum(T a, T b) {
  const T chosen = a > b || is_nan(b) ? a : b;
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
  constexpr T kTooLarge = static_cast<T>(Integer{1} << (Limits::digits - 1)) * 2;
  const T in_range = x > kLeast && x < kTooLarge ? x : 0;
  const auto whole = static_cast<Integer>(in_range);
  return x >= kTooLarge ? Limits::max() : x <= kLeast ? Limits::min() : whole;
}

/// Of dwords, towards zero. Division by zero gives the largest value of the dividend's sign, as the remainder too.
template <typename T>
[[gnu::always_inline]] inline T quotient(T a, T b) {
  // A double holds the quotient closely enough that its whole part is exact.
  const T exact = to_integer<T>(static_cast<double>(a) / static_cast<double>(b == 0 ? 1 : b));
  return b != 0 ? exact : int64_t{a} >= 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

template <typename T>
[[gnu::always_inline]] inline T remainder(T a, T b) {
  const T whole = quotient(a, b);
  const bool overflows = std::is_signed_v<T> && b == static_cast<T>(-1);
  return b == 0 ? whole : overflows ? 0 : a - static_cast<uint32_t>(whole) * static_cast<uint32_t>(b);
}

/// The math unit's functions are computed in doubles, and so are closer than the hardware's.
template <typename T>
T logarithm(T x) {
  return static_cast<T>(std::log2(double{x}));
}
template <typename T>
T exponential(T x) {
  return static_cast<T>(std::exp2(double{x}));
}
template <typename T>
T sine(T x) {
  return static_cast<T>(std::sin(double{x}));
}
template <typename T>
T cosine(T x) {
  return static_cast<T>(std::cos(double{x}));
}
template <typename T>
T inverse_root(T x) {
  return static_cast<T>(1 / std::sqrt(double{x}));
}

inline uint32_t reverse_bits(uint32_t x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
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
