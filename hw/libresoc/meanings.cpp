#include "hw/libresoc/meanings.h"

namespace tachylite::libresoc {

using namespace meanings;

namespace {

template <typename M>
uint64_t apply(Element& e) {
  return M::apply(e);
}

constexpr Meaning kMeanings[] = {
#define TL_POWER(name, bits, form, pipe, meaning) \
  {Of<Opcode::name>::kKind, Of<Opcode::name>::kSize, apply<Of<Opcode::name>>},
#include "hw/libresoc/instructions.inc"
#undef TL_POWER
};

}  // namespace

const Meaning& meaning_of(Opcode opcode) { return kMeanings[static_cast<size_t>(opcode)]; }

namespace meanings {

uint64_t divide_extended_signed(Element& e, unsigned bits) {
  const Int128 dividend = Int128{as_signed(e.a, bits)} << bits;
  const int64_t divisor = as_signed(e.b, bits);
  e.overflow = divisor == 0 || (divisor == -1 && dividend != 0);
  const Int128 quotient = e.overflow ? 0 : dividend / divisor;
  e.overflow |= quotient != as_signed(static_cast<uint64_t>(quotient), bits);
  return e.overflow ? 0 : zx(static_cast<uint64_t>(quotient), bits);
}

uint64_t divide_extended_unsigned(Element& e, unsigned bits) {
  e.overflow = zx(e.a, bits) >= zx(e.b, bits);
  return e.overflow ? 0 : static_cast<uint64_t>((Uint128{zx(e.a, bits)} << bits) / zx(e.b, bits));
}

uint64_t equal_bytes(uint64_t a, uint64_t b) {
  uint64_t result = 0;
  for (uint64_t byte = 0xff; byte != 0; byte <<= 8) result |= ((a ^ b) & byte) == 0 ? byte : 0;
  return result;
}

uint64_t deposit_bits(uint64_t a, uint64_t mask) {
  uint64_t result = 0;
  for (; mask != 0; mask &= mask - 1, a >>= 1) result |= mask & -mask & -(a & 1);
  return result;
}

uint64_t extract_bits(uint64_t a, uint64_t mask) {
  uint64_t result = 0;
  for (unsigned n = 0; mask != 0; mask &= mask - 1, ++n) result |= static_cast<uint64_t>((a & mask & -mask) != 0) << n;
  return result;
}

uint64_t min_or_max_of_nan(uint64_t a, uint64_t b, uint64_t mode) {
  const uint64_t rule = mode & 3;
  if (rule == 3) return b;
  if (rule == 0) {
    for (const uint64_t value : {a, b}) {
      if (is_nan(value) && (value & kQuiet) == 0) return value | kQuiet;
    }
  }
  if (rule == 1 || (is_nan(a) && is_nan(b))) return (is_nan(a) ? a : b) | kQuiet;
  return is_nan(a) ? b : a;
}

uint64_t to_integer(Element& e, uint64_t mode, uint64_t type) {
  const bool is_signed = (type & 1) == 0;
  const unsigned bits = type < 2 ? 32 : 64;
  const uint64_t least = is_signed ? kOnes << (bits - 1) : 0;
  const uint64_t greatest = is_signed ? ~least : low_bits(bits);
  const double past_greatest = (bits == 32 ? 0x1p31 : 0x1p63) * (is_signed ? 1 : 2);
  // The cast below truncates, so only the ends of the range need the rounded value.
  const bool is_inside = real(e.a) > (is_signed ? -past_greatest : -1) && real(e.a) < past_greatest;
  const double whole = (mode & 1) == 0 ? std::nearbyint(real(e.a)) : is_inside ? real(e.a) : std::trunc(real(e.a));
  e.overflow = !((is_signed ? whole >= -past_greatest : whole > -1) && whole < past_greatest);
  if (!e.overflow) return is_signed ? static_cast<uint64_t>(static_cast<int64_t>(whole)) : static_cast<uint64_t>(whole);
  if (mode >= 4) {
    const uint64_t wrapped = std::abs(whole) < 0x1p127 ? static_cast<uint64_t>(static_cast<Int128>(whole)) : 0;
    return is_signed ? sx(wrapped, bits) : zx(wrapped, bits);
  }
  if (is_nan(e.a)) return mode < 2 ? least : 0;
  return whole < 0 ? least : greatest;
}

double power_minus_one(double base, double x) {
  return std::abs(x) >= 1 ? std::pow(base, x) - 1 : static_cast<double>(std::expm1(x * std::log(1.0L * base)));
}

double log_of_one_plus(double base, double x) {
  return static_cast<double>(std::log1p(1.0L * x) / std::log(1.0L * base));
}

double sin_pi(double x) {
  // Reducing before the multiplication keeps whole and half turns exact.
  const double turn = std::remainder(x, 2);
  const double nearest = std::abs(turn) > 0.5 ? std::copysign(1, turn) - turn : turn;
  return nearest == 0 ? std::copysign(0, x) : static_cast<double>(std::sin(nearest * std::numbers::pi_v<long double>));
}

double cos_pi(double x) {
  const long double from_quarter = 0.5L - std::abs(std::remainder(x, 2));
  return static_cast<double>(std::sin(from_quarter * std::numbers::pi_v<long double>));
}

double positive_power(double x, double y) {
  const bool is_undefined =
      x < 0 || std::isnan(x) || std::isnan(y) || (y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y));
  return is_undefined ? std::numeric_limits<double>::quiet_NaN() : std::pow(std::abs(x), y);
}

double integer_power(double x, uint64_t n) {
  const double magnitude = std::pow(std::abs(x), static_cast<double>(static_cast<int64_t>(n)));
  return (n & 1) != 0 ? std::copysign(magnitude, x) : magnitude;
}

double integer_root(double x, uint64_t n) {
  if (n == 0 || (x < 0 && (n & 1) == 0)) return std::numeric_limits<double>::quiet_NaN();
  const auto magnitude = static_cast<double>(std::pow(1.0L * std::abs(x), 1.0L / static_cast<int64_t>(n)));
  return (n & 1) != 0 ? std::copysign(magnitude, x) : magnitude;
}

}  // namespace meanings
}  // namespace tachylite::libresoc
