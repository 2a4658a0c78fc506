// What the table's meanings are written in, and each row's meaning as a function.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/bits.h"
#include "hw/amd/instruction.h"
#include "hw/sim/half.h"

// The handlers' loops are vectorised only if all of this is inlined, and has no branch.
#define TL_LANE [[gnu::always_inline]] inline

namespace tachylite::amd::meanings {

template <typename T>
inline constexpr unsigned kBits = 8 * sizeof(T);
template <typename T>
using Limits = std::numeric_limits<T>;
template <typename T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

// Integers.

TL_LANE int64_t wide(int64_t value) { return value; }
TL_LANE int64_t low24(uint32_t value) { return value & 0xffffff; }
TL_LANE int64_t low24(int32_t value) { return value << 8 >> 8; }
TL_LANE uint32_t magnitude(uint32_t value) { return static_cast<int32_t>(value) < 0 ? -value : value; }
TL_LANE uint32_t pack(uint32_t low, uint32_t high) { return (low & 0xffff) | high << 16; }
TL_LANE uint32_t blend(uint32_t a, uint32_t b, uint32_t takes_b) { return a ^ ((a ^ b) & -takes_b); }
TL_LANE uint32_t lanes_below(unsigned lane, unsigned first) {
  return lane <= first ? 0 : lane >= first + 32 ? ~0u : (1u << ((lane - first) & 31)) - 1;
}

template <typename T>
TL_LANE T test(T result, bool& flag) {
  flag = result != 0;
  return result;
}
template <typename T>
TL_LANE T choose(bool condition, T a, T b, bool& flag) {
  flag = condition;
  return condition ? a : b;
}
TL_LANE int64_t carry(int64_t sum, bool& flag) {
  flag = sum >> 32 != 0;
  return sum;
}
TL_LANE int64_t overflow(int64_t sum, bool& flag) {
  flag = sum != static_cast<int32_t>(sum);
  return sum;
}
TL_LANE int64_t add_carrying(uint32_t a, uint32_t b, uint32_t carry_in, bool& flag) {
  flag = ((a & b) | ((a | b) & ~(a + b + carry_in))) >> 31 != 0;
  return wide(a) + b + carry_in;
}
TL_LANE int64_t subtract_borrowing(uint32_t a, uint32_t b, uint32_t borrow_in, bool& flag) {
  flag = ((~a & b) | ((~a | b) & (a - b - borrow_in))) >> 31 != 0;
  return wide(a) - b - borrow_in;
}
/// The flag is bit 64 of the exact sum.
template <typename T>
TL_LANE uint64_t add_wide(T a, T b, bool& flag) {
  const uint64_t sum = static_cast<uint64_t>(a) + b;
  flag = sum < static_cast<uint64_t>(a);
  if constexpr (std::is_signed_v<T>) flag ^= (a ^ b) < 0;
  return sum;
}

template <typename T>
TL_LANE T shift_left(T value, uint32_t count) {
  return value << (count & (kBits<T> - 1));
}
template <typename T>
TL_LANE T shift_right(T value, uint32_t count) {
  return value >> (count & (kBits<T> - 1));
}
TL_LANE uint32_t funnel(uint32_t high, uint32_t low, uint32_t count) {
  return shift_right(low, count) | shift_left(high << 1, ~count);
}
template <typename T>
TL_LANE T extract(T value, uint32_t first, uint32_t width) {
  const uint32_t unused = kBits<T> - std::min(width, kBits<T>);
  return width == 0 ? 0 : shift_right(shift_left(shift_right(value, first), unused), unused);
}

TL_LANE uint32_t count_bits(uint32_t x) {
  x -= x >> 1 & 0x55555555;
  x = (x & 0x33333333) + (x >> 2 & 0x33333333);
  x = (x + (x >> 4)) & 0x0f0f0f0f;
  x += x >> 8;
  return (x + (x >> 16)) & 63;
}
template <typename T>
TL_LANE int32_t first_from_low(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}
/// Of a signed number, the first bit that differs from the sign.
template <typename T>
TL_LANE int32_t first_from_high(T value) {
  Bits<T> bits = value;
  if constexpr (std::is_signed_v<T>) bits ^= value >> (kBits<T> - 1);
  return bits == 0 ? -1 : std::countl_zero(bits);
}
template <typename T>
TL_LANE T reverse_bits(T value) {
  T mask = ~T{0};
#pragma GCC unroll 6
  for (unsigned width = kBits<T> / 2; width != 0; width /= 2) {
    mask ^= mask << width;
    value = (value >> width & mask) | (value & mask) << width;
  }
  return value;
}
template <typename T>
TL_LANE T whole_quads(T lanes) {
  lanes |= lanes >> 1;
  return ((lanes | lanes >> 2) & ~T{0} / 15) * 15;
}
uint64_t quad_mask(uint64_t lanes);
uint64_t double_bits(uint32_t value);

TL_LANE uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors) {
  uint32_t result = 0;
#pragma GCC unroll 4
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const uint32_t selector = selectors >> shift & 255;
    // 8 to 11 copy the sign of a half.
    const uint32_t place = selector < 8 ? selector : selector * 2 + 1;
    const uint32_t byte = shift_right((place & 4) != 0 ? high : low, place * 8) & 255;
    result |= (selector < 8 ? byte : selector < 12 ? (byte >> 7) * 255 : selector == 12 ? 0 : 255) << shift;
  }
  return result;
}
TL_LANE uint32_t average_bytes(uint32_t a, uint32_t b, uint32_t round) {
  return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & round & 0x01010101);
}
TL_LANE uint32_t insert_byte(uint32_t byte, uint32_t place, uint32_t word) {
  return (word & ~shift_left(255u, place * 8)) | shift_left(byte, place * 8);
}
template <unsigned kWidth>
TL_LANE int64_t differences(uint32_t a, uint32_t b, bool skips_zeros = false) {
  uint32_t sum = 0;
#pragma GCC unroll 4
  for (unsigned first = 0; first < 32; first += kWidth) {
    const uint32_t x = extract(a, first, kWidth), y = extract(b, first, kWidth);
    sum += skips_zeros && y == 0 ? 0 : x > y ? x - y : y - x;
  }
  return sum;
}
template <unsigned kWidth, typename T>
TL_LANE int64_t dot(T a, T b) {
  int64_t sum = 0;
#pragma GCC unroll 8
  for (unsigned first = 0; first < 32; first += kWidth) sum += extract(a, first, kWidth) * extract(b, first, kWidth);
  return sum;
}
template <typename To, typename From>
TL_LANE To narrow(From value) {
  return static_cast<To>(std::clamp<From>(value, Limits<To>::min(), Limits<To>::max()));
}
TL_LANE uint32_t saturate_to_bytes(int32_t a) { return narrow<uint8_t>(a << 16 >> 16) | narrow<uint8_t>(a >> 16) << 8; }

// Both kinds of number. A NaN loses to a number, and -0 is less than +0.

template <typename T>
TL_LANE T least(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    const T of_equals = std::bit_cast<T>(std::bit_cast<Bits<T>>(a) | std::bit_cast<Bits<T>>(b));
    return a == b ? of_equals : a < b || std::isnan(b) ? a : b;
  }
  return a < b ? a : b;
}
template <typename T>
TL_LANE T greatest(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    const T of_equals = std::bit_cast<T>(std::bit_cast<Bits<T>>(a) & std::bit_cast<Bits<T>>(b));
    return a == b ? of_equals : a > b || std::isnan(b) ? a : b;
  }
  return a > b ? a : b;
}
template <typename T>
TL_LANE T median(T a, T b, T c) {
  const T middle = greatest(least(a, b), least(greatest(a, b), c));
  if constexpr (std::is_floating_point_v<T>)
    return std::isnan(a) || std::isnan(b) || std::isnan(c) ? least(least(a, b), c) : middle;
  return middle;
}

// Floats.

inline constexpr double kLeastNormalHalf = 0x1p-14;

template <typename T>
TL_LANE T flush(T x, T least_normal = Limits<T>::min()) {
  return std::abs(x) < least_normal ? std::copysign(T{0}, x) : x;
}
/// The transcendental unit has no single denormals in any mode.
TL_LANE float flush_single(float x) { return flush(x); }
TL_LANE double flush_single(double x) { return x; }

/// In any rounding mode.
template <typename T>
TL_LANE T nearest_even(T x) {
  const T below = std::floor(std::abs(x)), rest = std::abs(x) - below;
  const T even = std::ceil(below * T{0.5}) * 2;
  return std::copysign(rest > T{0.5} ? below + 1 : rest == T{0.5} ? even : below, x);
}

template <typename T>
TL_LANE T fraction(T x, T last_place) {
  const T rest = x - std::floor(x);
  return rest > 1 - last_place ? 1 - last_place : rest;
}

/// The bit that `v_cmp_class` tests.
template <typename T>
TL_LANE uint32_t class_of(T x, T least_normal = Limits<T>::min()) {
  const auto bits = std::bit_cast<Bits<T>>(x);
  const T size = std::abs(x);
  const uint32_t rank = uint32_t{size > 0} + uint32_t{size >= least_normal} + uint32_t{size == Limits<T>::infinity()};
  const uint32_t is_quiet = bits >> (Limits<T>::digits - 2) & 1;
  return std::isnan(x) ? 1 + is_quiet : bits >> (kBits<T> - 1) != 0 ? 32u >> rank : 64u << rank;
}

template <typename T>
TL_LANE int32_t biased_exponent(T x) {
  return static_cast<int32_t>(std::bit_cast<Bits<T>>(std::abs(x)) >> (Limits<T>::digits - 1));
}
template <typename T>
TL_LANE T mantissa(T x) {
  int ignored = 0;
  return std::frexp(x, &ignored);
}
template <typename T>
TL_LANE int32_t exponent(T x) {
  int power = 0;
  std::frexp(x, &power);
  return std::isfinite(x) ? power : 0;
}
TL_LANE double two_to(int32_t power) { return std::bit_cast<double>(static_cast<uint64_t>(power + 1023) << 52); }
TL_LANE float scale(float x, int32_t power) {
  return static_cast<float>(x * two_to(least(greatest(power, -400), 400)));
}

/// Towards zero. A NaN gives 0.
template <typename To, typename T>
TL_LANE To saturate(T x) {
  constexpr T kLeast = Limits<To>::min(), kEnd = uint64_t{Limits<To>::max()} + 1;
  const T inside = x >= kEnd ? 0 : x > kLeast ? x : std::isnan(x) ? 0 : kLeast;
  return x >= kEnd ? Limits<To>::max() : static_cast<To>(inside);
}
template <typename To>
TL_LANE To normalise(double x) {
  return saturate<To>(nearest_even((x < -1 ? -1 : x) * Limits<To>::max()));
}

TL_LANE uint32_t half_bits(double half) { return sim::narrow_to_half(std::bit_cast<uint64_t>(half)); }
TL_LANE double half_value(uint32_t bits) { return std::bit_cast<double>(sim::widen_half(bits & 0xffff)); }
uint32_t half_towards_zero(float x);
float dot_of_halves(uint32_t a, uint32_t b, float c);

// The three steps of a division. `divide_scale` moves a quotient that is near the ends of the range by kStep, and says
// so in its flag; `divide_fmas` moves it back.

template <typename T>
inline constexpr T kStep = sizeof(T) == 4 ? 0x1p64 : 0x1p128;

template <typename T>
TL_LANE T divide_scale(T x, T denominator, T numerator, bool& flag) {
  constexpr T kLeast = Limits<T>::min();
  constexpr int32_t kFarApart = sizeof(T) == 4 ? 96 : 768, kTiny = sizeof(T) == 4 ? 23 : 53;
  const bool has_zero = (denominator == 0) | (numerator == 0);
  const bool is_huge = biased_exponent(numerator) - biased_exponent(denominator) >= kFarApart;
  const bool is_denormal = std::abs(numerator) * (1 / kLeast) < std::abs(denominator);
  const bool has_huge_denominator = std::abs(denominator) > 1 / kLeast;
  const bool has_tiny_numerator = biased_exponent(numerator) <= kTiny;
  const bool is_tiny = (std::abs(denominator) < kLeast) | has_tiny_numerator;
  const T up = x * kStep<T>, down = x * (1 / kStep<T>);
  T result = is_tiny ? up : x;
  result = is_denormal ? (x == numerator ? up : x) : result;
  result = has_huge_denominator ? (!is_denormal || x == denominator ? down : x) : result;
  result = is_huge ? (x == denominator ? up : x) : result;
  flag = (is_huge | is_denormal) & !has_zero;
  return has_zero ? Limits<T>::quiet_NaN() : result;
}

/// The product is a small correction to c, so that the sum is near enough in a double to be rounded again.
TL_LANE float divide_fmas(float a, float b, float c, bool flag) {
  const auto moved = static_cast<float>((double{a} * b + c) * (std::abs(c) >= 2 ? 0x1p64 : 0x1p-64));
  return flag ? moved : std::fma(a, b, c);
}
double divide_fmas(double a, double b, double c, bool flag);

template <typename T>
TL_LANE T divide_fixup(T quotient, T denominator, T numerator) {
  constexpr T kInfinity = Limits<T>::infinity();
  constexpr int32_t kUnderflow = Limits<T>::min_exponent - Limits<T>::digits - 1;
  const T d = std::abs(denominator), n = std::abs(numerator);
  const bool is_zero = (d == kInfinity) | (n == 0) | (biased_exponent(n) - biased_exponent(d) < kUnderflow);
  const bool is_infinite = (d == 0) | (n == kInfinity);
  const T size = is_infinite ? kInfinity : is_zero ? 0 : std::isnan(quotient) ? kInfinity : quotient;
  const T result =
      std::copysign(size, std::bit_cast<T>(std::bit_cast<Bits<T>>(denominator) ^ std::bit_cast<Bits<T>>(numerator)));
  return std::isnan(n)           ? numerator + 0
         : std::isnan(d)         ? denominator + 0
         : d == n && is_infinite ? -Limits<T>::quiet_NaN()
                                 : result;
}

// Elementary functions, by series in doubles: far closer than a single can tell, and the same on every host.

TL_LANE double power_of_two(double x) {
  const double bounded = x > -200 ? (x < 200 ? x : 200) : -200, whole = std::floor(bounded + 0.5);
  const double t = (bounded - whole) * 0.6931471805599453;
  double sum = 1;
#pragma GCC unroll 9
  for (int n = 9; n > 0; --n) sum = 1 + sum * (t * (1.0 / n));
  return std::isnan(x) ? x : sum * two_to(static_cast<int32_t>(whole));
}

TL_LANE double logarithm(double x) {
  constexpr uint64_t kRootOfHalf = 0x3fe6a09e667f3bcd;
  const int32_t power = static_cast<int32_t>((std::bit_cast<uint64_t>(x) - kRootOfHalf) >> 32) >> 20;
  const auto m = std::bit_cast<double>(std::bit_cast<uint64_t>(x) - (static_cast<uint64_t>(power) << 52));
  const double s = (m - 1) / (m + 1);
  double sum = 0;
#pragma GCC unroll 7
  for (int n = 13; n > 0; n -= 2) sum = 1.0 / n + sum * (s * s);
  const double result = power + sum * s * 2.8853900817779268;
  constexpr double kInfinity = Limits<double>::infinity();
  return x == 0 ? -kInfinity : x < 0 ? -Limits<double>::quiet_NaN() : x < kInfinity ? result : x;
}

/// Of at most a quarter of a turn.
TL_LANE double small_sine(double turns) {
  const double t = turns * 6.283185307179586;
  double sum = 1;
#pragma GCC unroll 7
  for (int n = 15; n > 1; n -= 2) sum = 1 - sum * (t * t * (1.0 / (n * (n - 1))));
  return t * sum;
}
TL_LANE double sine_of_turns(double x) {
  const double turns = x == 0 ? x : x - std::floor(x + 0.5);
  return small_sine(std::abs(turns) > 0.25 ? std::copysign(0.5, turns) - turns : turns);
}
TL_LANE double cosine_of_turns(double x) { return small_sine(0.25 - std::abs(x - std::floor(x + 0.5))); }

/// 53 bits of 2 / π, from where they begin to matter in a product with x.
double part_of_two_over_pi(double x, uint32_t part);

struct CubeFace {
  float id, s, t, major;
};
CubeFace cube_face(float x, float y, float z);

// The table.

/// What a meaning sees of an operand. Of a lane mask it is 0 or 1.
template <Type kType>
constexpr auto example_of() {
  if constexpr (kType == Type::F32) {
    return 0.0f;
  } else if constexpr (kType == Type::F16 || kType == Type::F64) {
    return 0.0;
  } else if constexpr (bytes_of(kType) == 2) {
    return std::conditional_t<is_signed(kType), int16_t, uint16_t>{};
  } else if constexpr (bytes_of(kType) == 8) {
    return std::conditional_t<is_signed(kType), int64_t, uint64_t>{};
  } else {
    return std::conditional_t<is_signed(kType), int32_t, uint32_t>{};
  }
}
template <Type kType>
using Value = decltype(example_of<kType>());

template <Type kType>
TL_LANE Value<kType> from_bits(Bits<Value<kType>> bits) {
  if constexpr (kType == Type::F16) {
    return half_value(static_cast<uint32_t>(bits));
  } else if constexpr (kType == Type::F32 || kType == Type::F64) {
    return std::bit_cast<Value<kType>>(bits);
  } else {
    return static_cast<Value<kType>>(bits);
  }
}

/// An integer keeps all its bits, for `clamp`, and a half is still a double.
template <Type kType, typename Result>
TL_LANE uint64_t to_bits(Result result) {
  if constexpr (is_float(kType)) {
    return std::bit_cast<Bits<Value<kType>>>(static_cast<Value<kType>>(result));
  } else {
    return static_cast<uint64_t>(result);
  }
}

template <Opcode kOpcode>
struct Of;

#define TL_ROW(name, format, number, kind, D, A, B, C, ...)                                                       \
  template <>                                                                                                     \
  struct Of<Opcode::name> {                                                                                       \
    static constexpr OpcodeInfo kRow = {{}, Format::format, 0, Kind::kind, Type::D, {Type::A, Type::B, Type::C}}; \
    TL_LANE static auto apply([[maybe_unused]] Value<Type::A> a, [[maybe_unused]] Value<Type::B> b,               \
                              [[maybe_unused]] Value<Type::C> c, [[maybe_unused]] bool& flag,                     \
                              [[maybe_unused]] unsigned lane) {                                                   \
      return __VA_ARGS__;                                                                                         \
    }                                                                                                             \
  };
#include "hw/amd/instructions.inc"

/// A comparison gives 0 or 1, and an atomic the new contents of memory.
template <Opcode kOpcode>
TL_LANE uint64_t evaluate(uint64_t a, uint64_t b, uint64_t c, bool& flag, unsigned lane) {
  constexpr OpcodeInfo kRow = Of<kOpcode>::kRow;
  constexpr Type kResult = kRow.kind == Kind::atomic ? kRow.sources[0] : kRow.result;
  return to_bits<kResult>(Of<kOpcode>::apply(from_bits<kRow.sources[0]>(a), from_bits<kRow.sources[1]>(b),
                                             from_bits<kRow.sources[2]>(c), flag, lane));
}

}  // namespace tachylite::amd::meanings
