// What each instruction makes of one element: the last column of instructions.inc, and the functions that it uses.
// The common ones have no branch, so that a loop over elements becomes the host's vector code.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "base/bits.h"
#include "hw/libresoc/simulator.h"
#include "hw/sim/half.h"

#define TL_INLINE [[gnu::always_inline]] inline

namespace tachylite::libresoc {

/// The inputs of one element. Integers are zero-extended from the width, and floats are in double format.
struct Element {
  uint64_t a = 0, b = 0, c = 0;
  uint64_t i = 0, j = 0, k = 0;
  unsigned width = 64;
  bool carry = false;
  /// Set by the instructions that can tell more cheaply than their caller: carrying sums, divisions and conversions.
  bool overflow = false;
};

enum class Kind : uint8_t {
  value,
  carry,
  chain,
  single_float,
  double_float,
  load,
  store,
  reserve,
  conditional,
  control
};

struct Meaning {
  Kind kind;
  /// Of a memory access.
  uint8_t size_bytes;
  /// The bits above the element's width are arbitrary.
  uint64_t (*apply)(Element&);
};

const Meaning& meaning_of(Opcode opcode);

enum class Precision { half, single, full };

using sim::kLargestHalf;
using sim::narrow_to_half;
using sim::round_to_half;
using sim::widen_half;

namespace meanings {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

inline constexpr uint64_t kOnes = ~uint64_t{0};
inline constexpr uint64_t kSign = uint64_t{1} << 63;
inline constexpr uint64_t kInfinity = uint64_t{0x7ff} << 52;
inline constexpr uint64_t kQuiet = uint64_t{1} << 51;
/// The bits of a double's fraction that a single lacks.
inline constexpr uint64_t kBeyondSingle = (uint64_t{1} << 29) - 1;
inline constexpr double kPi = std::numbers::pi;

TL_INLINE uint64_t zx(uint64_t value, unsigned bits) { return value & kOnes >> (64 - bits); }
TL_INLINE uint64_t sx(uint64_t value, unsigned bits) {
  const uint64_t sign = uint64_t{1} << (bits - 1);
  return (zx(value, bits) ^ sign) - sign;
}
TL_INLINE int64_t as_signed(uint64_t value, unsigned bits) { return static_cast<int64_t>(sx(value, bits)); }
TL_INLINE uint64_t insert(uint64_t into, uint64_t value, uint64_t mask) { return (value & mask) | (into & ~mask); }

TL_INLINE uint64_t add_carrying(Element& e, uint64_t x, uint64_t y, uint64_t carry) {
  const uint64_t sum = x + y + carry;
  e.carry = (((x & y) | ((x | y) & ~sum)) >> (e.width - 1) & 1) != 0;
  e.overflow = (((x ^ sum) & (y ^ sum)) >> (e.width - 1) & 1) != 0;
  return sum;
}

/// The upper half of the result is undefined; Libre-SOC repeats the lower one there.
TL_INLINE uint64_t high_word(uint64_t product, unsigned h) { return zx(product >> h, h) | (product >> h) << h; }
TL_INLINE uint64_t high_signed(uint64_t a, uint64_t b, uint64_t c, unsigned w) {
  return static_cast<uint64_t>((Int128{as_signed(a, w)} * as_signed(b, w) + as_signed(c, w)) >> w);
}
TL_INLINE uint64_t high_unsigned(uint64_t a, uint64_t b, uint64_t c, unsigned w) {
  return static_cast<uint64_t>((Uint128{a} * b + c) >> w);
}

// A quotient or remainder that Power leaves undefined is 0, as in Libre-SOC.
TL_INLINE uint64_t divide_signed(Element& e, unsigned bits) {
  const int64_t dividend = as_signed(e.a, bits), divisor = as_signed(e.b, bits);
  e.overflow = divisor == 0 || (divisor == -1 && zx(e.a, bits) == uint64_t{1} << (bits - 1));
  return e.overflow ? 0 : zx(dividend / divisor, bits);
}
TL_INLINE uint64_t divide_unsigned(Element& e, unsigned bits) {
  e.overflow = zx(e.b, bits) == 0;
  return e.overflow ? 0 : zx(e.a, bits) / zx(e.b, bits);
}
TL_INLINE uint64_t modulo_signed(uint64_t a, uint64_t b, unsigned bits) {
  const int64_t divisor = as_signed(b, bits);
  return divisor == 0 || divisor == -1 ? 0 : as_signed(a, bits) % divisor;
}
TL_INLINE uint64_t modulo_unsigned(uint64_t a, uint64_t b, unsigned bits) {
  return zx(b, bits) == 0 ? 0 : zx(a, bits) % zx(b, bits);
}
uint64_t divide_extended_signed(Element& e, unsigned bits);
uint64_t divide_extended_unsigned(Element& e, unsigned bits);

/// What `minmax` compares, as unsigned numbers.
TL_INLINE uint64_t rank(uint64_t value, uint64_t mode, unsigned w) {
  return value << (64 - ((mode & 4) != 0 ? w / 2 : w)) ^ (mode & 2) << 62;
}
TL_INLINE uint64_t min_or_max(uint64_t a, uint64_t b, uint64_t mode, unsigned w) {
  const uint64_t flip = -(mode & 1);
  return (rank(a, mode, w) ^ flip) < (rank(b, mode, w) ^ flip) ? a : b;
}

TL_INLINE uint64_t leading_zeros(uint64_t a, unsigned bits) { return std::countl_zero(zx(a, bits)) - (64 - bits); }
TL_INLINE uint64_t trailing_zeros(uint64_t a, unsigned bits) { return std::min<unsigned>(std::countr_zero(a), bits); }
TL_INLINE uint64_t ones_in_each(uint64_t a, unsigned bits) {
  uint64_t counts = 0;
  for (unsigned at = 0; at < 64; at += bits) counts |= static_cast<uint64_t>(std::popcount(zx(a >> at, bits))) << at;
  return counts;
}
TL_INLINE uint64_t parity_in_each(uint64_t a, unsigned bits) {
  return ones_in_each(a & 0x0101010101010101, bits) & kOnes / zx(kOnes, bits);
}
TL_INLINE uint64_t reverse_bytes_in_each(uint64_t a, unsigned bits) {
  uint64_t result = 0;
  for (unsigned at = 0; at < 64; at += bits) result |= __builtin_bswap64(a >> at) >> (64 - bits) << at;
  return result;
}
uint64_t equal_bytes(uint64_t a, uint64_t b);
uint64_t deposit_bits(uint64_t a, uint64_t mask);
uint64_t extract_bits(uint64_t a, uint64_t mask);
TL_INLINE uint64_t permute_bits(uint64_t indices, uint64_t bits, unsigned w) {
  uint64_t result = 0;
  for (unsigned n = 0; n < w / 8; ++n) {
    const uint64_t index = indices >> 8 * n & 0xff;
    result |= (bits >> ((w - 1 - index) & 63) & static_cast<uint64_t>(index < w)) << n;
  }
  return result;
}

/// A shift's count has one bit more than it needs, and that bit shifts everything out. A narrow element's has as many.
TL_INLINE uint64_t count_of(uint64_t b, unsigned bits, unsigned w) { return b & (bits == w ? 127 : 63); }
TL_INLINE uint64_t shift_left(uint64_t a, uint64_t b, unsigned bits, unsigned w) {
  const uint64_t count = count_of(b, bits, w);
  return zx(a << (count & 63), bits) & -static_cast<uint64_t>(count < 64);
}
TL_INLINE uint64_t shift_right(uint64_t a, uint64_t b, unsigned bits, unsigned w) {
  const uint64_t count = count_of(b, bits, w);
  return zx(a, bits) >> (count & 63) & -static_cast<uint64_t>(count < 64);
}
TL_INLINE uint64_t shift_algebraic(Element& e, uint64_t b, unsigned bits) {
  const uint64_t count = count_of(b, bits, e.width);
  const uint64_t sign = -(e.a >> (bits - 1) & 1);
  const uint64_t result = shift_right(e.a ^ sign, b, bits, e.width) ^ sign;
  e.carry = sign != 0 && (count >= bits || (e.a & low_bits(count)) != 0);
  return result;
}

TL_INLINE uint64_t rotate(uint64_t a, uint64_t count, unsigned w) {
  return a << (count & (w - 1)) | zx(a, w) >> (-count & (w - 1));
}
/// The low half is copied to the high one first.
TL_INLINE uint64_t rotate_word(uint64_t a, uint64_t count, unsigned w) {
  return rotate(zx(a, w / 2) | a << w / 2, count & (w / 2 - 1), w);
}
/// Ones from bit `first` to bit `last`, counted from the top and wrapping round.
TL_INLINE uint64_t mask(uint64_t first, uint64_t last, unsigned w) {
  first &= w - 1;
  last &= w - 1;
  return (zx(kOnes, w) >> first ^ zx(kOnes, w) >> 1 >> last) ^ -static_cast<uint64_t>(first > last);
}
TL_INLINE uint64_t word_mask(uint64_t first, uint64_t last, unsigned w) { return mask(first + w / 2, last + w / 2, w); }

/// Compares the low `bits` bits.
TL_INLINE uint64_t order_signed(uint64_t a, uint64_t b, unsigned bits = 64) {
  const auto left = static_cast<int64_t>(a << (64 - bits)), right = static_cast<int64_t>(b << (64 - bits));
  return kEq + (-static_cast<uint64_t>(left < right) & (kLt - kEq)) +
         (-static_cast<uint64_t>(left > right) & (kGt - kEq));
}
TL_INLINE uint64_t order_unsigned(uint64_t a, uint64_t b, unsigned bits = 64) {
  const uint64_t top = uint64_t{1} << (bits - 1);
  return order_signed(a ^ top, b ^ top, bits);
}

TL_INLINE double real(uint64_t bits) { return std::bit_cast<double>(bits); }
TL_INLINE uint64_t raw(double value) { return std::bit_cast<uint64_t>(value); }
TL_INLINE bool is_nan(uint64_t bits) { return static_cast<int64_t>(bits & ~kSign) > static_cast<int64_t>(kInfinity); }

TL_INLINE uint64_t order_float(uint64_t a, uint64_t b) {
  const double x = real(a), y = real(b);
  return kSo + (-static_cast<uint64_t>(x < y) & (kLt - kSo)) + (-static_cast<uint64_t>(x > y) & (kGt - kSo)) +
         (-static_cast<uint64_t>(x == y) & (kEq - kSo));
}

/// A single's bits in double format, as `lfs` gives them: a signalling NaN stays one.
TL_INLINE uint64_t widen(uint64_t a) {
  const uint64_t converted = raw(std::bit_cast<float>(static_cast<uint32_t>(a)));
  return converted & ~(-static_cast<uint64_t>(is_nan(converted)) & ~a << 29 & kQuiet);
}
/// The reverse, as `stfs` does it: without rounding.
TL_INLINE uint64_t narrow(uint64_t a) {
  const auto exponent = static_cast<int64_t>(a >> 52 & 0x7ff);
  const uint64_t normal = (a >> 32 & 0xc0000000) | (a >> 29 & 0x3fffffff);
  const uint64_t significand = ((a & low_bits(52)) | uint64_t{1} << 52) & -static_cast<uint64_t>(exponent >= 874);
  const uint64_t subnormal = (a >> 32 & 0x80000000) | significand >> ((926 - exponent) & 63);
  return insert(subnormal, normal, -static_cast<uint64_t>(exponent > 896));
}

TL_INLINE double round_to(Precision p, double value) {
  if (p == Precision::half) return round_to_half(value);
  return p == Precision::full ? value : static_cast<float>(value);
}

/// Exact in every rounding mode, which a compiler's expansion of std::round is not.
TL_INLINE double round_half_away(double x) {
  const double whole = std::trunc(std::abs(x));
  return std::copysign(whole + (std::abs(x) - whole >= 0.5 ? 1 : 0), x);
}

/// GCC 12 would fold a minus sign into a fused operation, which changes the sign of a zero.
TL_INLINE double negated(double value) { return real(raw(value) ^ kSign); }

/// Rounds once. Power leaves a single-precision operation on anything but singles undefined.
TL_INLINE double fused(double x, double y, double z, Precision p) {
  if (p == Precision::single && ((raw(x) | raw(y) | raw(z)) & kBeyondSingle) == 0) {
    return __builtin_fmaf(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
  }
  return round_to(p, __builtin_fma(x, y, z));
}

uint64_t min_or_max_of_nan(uint64_t a, uint64_t b, uint64_t mode);
/// Neither may be a NaN.
TL_INLINE uint64_t min_or_max_of_numbers(uint64_t a, uint64_t b, uint64_t mode) {
  const uint64_t by_magnitude = -(mode >> 2 & 1) & -static_cast<uint64_t>(((a ^ b) & ~kSign) != 0);
  const uint64_t zeros_tie = -static_cast<uint64_t>((mode & 3) == 3) & -static_cast<uint64_t>(((a | b) & ~kSign) == 0);
  const auto key = [&](uint64_t value) {
    value &= ~((by_magnitude | zeros_tie) & kSign);
    return static_cast<int64_t>(value ^ -(value >> 63) >> 1 ^ -(mode >> 3));
  };
  return insert(b, a, -static_cast<uint64_t>(key(a) < key(b)));
}
TL_INLINE uint64_t float_min_or_max(uint64_t a, uint64_t b, uint64_t mode) {
  return is_nan(a) || is_nan(b) ? min_or_max_of_nan(a, b, mode) : min_or_max_of_numbers(a, b, mode);
}

/// `type` is 0 for s32, 1 for u32, 2 for s64 and 3 for u64.
template <typename Float>
TL_INLINE uint64_t from_integer(uint64_t a, uint64_t type) {
  // A compiler may convert an unsigned number by a subtraction, which makes 0 negative when rounding down. Halving it,
  // with the lost bit kept sticky, rounds the same.
  if (type == 3 && (a & kSign) != 0) return raw(2 * static_cast<Float>(static_cast<int64_t>(a >> 1 | (a & 1))));
  return raw(static_cast<Float>(static_cast<int64_t>(type == 0 ? sx(a, 32) : type == 1 ? zx(a, 32) : a)));
}
/// `mode` is `cffpr`'s CVM.
uint64_t to_integer(Element& e, uint64_t mode, uint64_t type);

double power_minus_one(double base, double x);
double log_of_one_plus(double base, double x);
double sin_pi(double x);
double cos_pi(double x);
double positive_power(double x, double y);
double integer_power(double x, uint64_t n);
double integer_root(double x, uint64_t n);

/// What an instruction reads and writes, known at compile time.
struct Shape {
  File destination = File::none;
  std::array<File, 3> sources{};
  unsigned source_count = 0;

  constexpr explicit Shape(const Form& form) {
    for (const Field& field : form.operands) {
      if (field.is_written() && destination == File::none) destination = field.file;
      if (field.is_read()) sources[source_count++] = field.file;
    }
  }
};

/// The NaN that float arithmetic gives: the first among FRA, FRB and FRC, made quiet, or else the positive one.
TL_INLINE uint64_t nan_result(const Shape& shape, const Element& e, Precision p) {
  uint64_t nan = kInfinity;
  if (shape.sources[1] == File::fpr && is_nan(e.b)) nan = e.b;
  if (shape.sources[2] == File::fpr && is_nan(e.c)) nan = e.c;
  if (is_nan(e.a)) nan = e.a;
  return (nan | kQuiet) & (p == Precision::full ? kOnes : ~kBeyondSingle);
}

/// The `s` forms work at half the element's width.
constexpr Precision precision_of(Kind kind, unsigned width) {
  const unsigned bits = kind == Kind::single_float ? width / 2 : width;
  return bits == 64 ? Precision::full : bits == 32 ? Precision::single : Precision::half;
}

template <Opcode>
struct Of;

#define TL_MEANING(kind, size, expression)                                                \
  static constexpr Kind kKind = Kind::kind;                                               \
  static constexpr uint8_t kSize = size;                                                  \
  TL_INLINE static uint64_t apply(Element& e) {                                           \
    [[maybe_unused]] const uint64_t a = e.a, b = e.b, c = e.c, i = e.i, j = e.j, k = e.k; \
    [[maybe_unused]] const unsigned w = e.width, h = w / 2;                               \
    return expression;                                                                    \
  }
#define TL_FLOAT_MEANING(kind, expression)                                     \
  static constexpr Kind kKind = Kind::kind;                                    \
  static constexpr uint8_t kSize = 0;                                          \
  TL_INLINE static uint64_t apply(Element& e) {                                \
    [[maybe_unused]] const double x = real(e.a), y = real(e.b), z = real(e.c); \
    [[maybe_unused]] const uint64_t b = e.b;                                   \
    const unsigned w = e.width;                                                \
    const Precision p = precision_of(kKind, w);                                \
    const double result = round_to(p, expression);                             \
    if (std::isnan(result)) [[unlikely]]                                       \
      return nan_result(kShape, e, p);                                         \
    return raw(result);                                                        \
  }
#define VALUE(expression) TL_MEANING(value, 0, expression)
#define CARRY(expression) TL_MEANING(carry, 0, expression)
#define CHAIN(expression) TL_MEANING(chain, 0, expression)
#define SINGLE(expression) TL_FLOAT_MEANING(single_float, expression)
#define DOUBLE(expression) TL_FLOAT_MEANING(double_float, expression)
#define LOAD(size, expression) TL_MEANING(load, size, expression)
#define STORE(size, expression) TL_MEANING(store, size, expression)
#define RESERVE(size) TL_MEANING(reserve, size, a)
#define CONDITIONAL(size) TL_MEANING(conditional, size, a)
#define CONTROL TL_MEANING(control, 0, 0)
#define TL_POWER(name, bits, form, pipe, meaning)     \
  template <>                                         \
  struct Of<Opcode::name> {                           \
    static constexpr Opcode kOpcode = Opcode::name;   \
    static constexpr const Form& kForm = forms::form; \
    static constexpr Shape kShape{forms::form};       \
    static constexpr Pipe kPipe = Pipe::pipe;         \
    meaning                                           \
  };
#include "hw/libresoc/instructions.inc"
#undef TL_POWER
#undef CONTROL
#undef CONDITIONAL
#undef RESERVE
#undef STORE
#undef LOAD
#undef DOUBLE
#undef SINGLE
#undef CHAIN
#undef CARRY
#undef VALUE
#undef TL_FLOAT_MEANING
#undef TL_MEANING

}  // namespace meanings
}  // namespace tachylite::libresoc
