// Exponentials and logarithms, and what is made of them.
#include "compiler/library/math_precise.h"

#include <numbers>

#include "compiler/library/math_exact.h"
#include "compiler/library/math_float.h"
#include "compiler/library/math_numeric.h"
#include "compiler/library/math_series.h"

namespace tachylite::library::precise {
namespace {

using ir::Builder;
using ir::Value;
using std::numbers::ln2;

constexpr Parts kLn2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
constexpr Parts kLog10Of2 = {0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};

/// A number with twice the type's precision.
struct Sum {
  Value* high;
  Value* low;
};

/// (1 + excess) * 2^exponent
struct Power {
  Value* excess;
  Value* exponent;
};

/// Past this, every exponential overflows or vanishes. A NaN passes.
Value* within_range(Builder& b, Value* x) {
  const double limit = by_width(x, 160.0, 1100.0);
  return b.fmin(limit, b.fmax(-limit, x));
}

/// e^rest * 2^whole, for a rest within ln(2) / 2 of zero.
Power power_of(Builder& b, Value* rest, Value* whole) {
  Value* tail = series(b, rest, by_width(rest, 6, 12), [](int k) { return 1 / factorial(k + 2); });
  Value* excess = b.ffma(b.fmul(rest, rest), tail, rest);
  return {excess, b.f2i_trunc(b.f2f(whole, ir::kF32))};
}

/// x - whole * constant
Value* take_multiple(Builder& b, Value* x, Value* whole, Parts constant) {
  const Parts parts = constant.for_type_of(x);
  return b.ffma(whole, -parts.low, b.ffma(whole, -parts.high, x));
}

/// `low` may be null.
Power natural_power(Builder& b, Value* high, Value* low = nullptr) {
  Value* x = within_range(b, high);
  Value* whole = b.fround_even(b.fmul(x, std::numbers::log2e));
  Value* rest = take_multiple(b, x, whole, kLn2);
  if (low != nullptr) rest = b.fadd(rest, b.select(b.feq(x, high), low, 0));
  return power_of(b, rest, whole);
}

/// Two normal factors reach every result, and only the second product rounds.
Value* evaluate(Builder& b, const Power& power) {
  Value* result = b.fadd(power.excess, 1);
  const ir::Type type = result->type();
  Value* half = b.ishr(power.exponent, 1);
  for (Value* step : {half, b.isub(power.exponent, half)}) {
    Value* biased = b.u2u(b.iadd(step, by_width(result, 127, 1023)), type.as_uint());
    result = b.fmul(result, b.bitcast(b.ishl(biased, significant_bits(type) - 1), type));
  }
  return result;
}

Value* half_of_exp(Builder& b, Value* x) {
  const Power power = natural_power(b, x);
  return evaluate(b, {power.excess, b.isub(power.exponent, 1)});
}

/// A positive number as (1 + f) * 2^exponent, with 1 + f between sqrt(1/2) and sqrt(2). Its logarithm is 2 atanh(s).
struct Logarithm {
  Value* f;
  Value* exponent;
  Value* s;
  Value* s_squared;
  /// (2 atanh(s) - 2s) / s^3
  Value* tail;
};

Logarithm split_logarithm(Builder& b, Value* x) {
  Value* fraction = b.frexp_fraction(x);
  Value* is_low = b.flt(fraction, std::numbers::sqrt2 / 2);
  Value* exponent = b.frexp_exponent(x);
  exponent = b.i2f(b.isub(exponent, b.u2u(is_low, ir::kU32)), x->type());
  Value* f = b.fsub(b.select(is_low, b.fadd(fraction, fraction), fraction), 1);
  Value* s = b.fdiv(f, b.fadd(f, 2));
  Value* s_squared = b.fmul(s, s);
  return {f, exponent, s, s_squared, series(b, s_squared, by_width(x, 5, 11), [](int k) { return 2.0 / (2 * k + 3); })};
}

/// ln(1 + f). As 2s = f - sf, the error of s touches only a small term.
Value* log_of_fraction(Builder& b, const Logarithm& parts) {
  return b.ffma(parts.s, b.ffma(parts.s_squared, parts.tail, b.fneg(parts.f)), parts.f);
}

Value* with_special_logarithms(Builder& b, Value* x, Value* usual) {
  Value* if_positive = b.select(b.flt(x, kInfinity), usual, x);
  Value* otherwise = b.select(b.feq(x, 0), b.constant(x->type(), -kInfinity), kNan);
  return b.select(b.flt(0, x), if_positive, otherwise);
}

Sum exact_sum(Builder& b, Value* larger, Value* smaller) {
  Value* high = b.fadd(larger, smaller);
  return {high, b.fadd(b.fsub(larger, high), smaller)};
}

Sum exact_product(Builder& b, Value* x, ir::Operand y) {
  Value* high = b.fmul(x, y);
  return {high, b.ffma(x, y, b.fneg(high))};
}

/// A power multiplies the logarithm's error by up to several hundred, so it needs ten more bits.
Sum long_logarithm(Builder& b, Value* x) {
  const auto [f, exponent, s, s_squared, tail] = split_logarithm(b, x);
  Value* minus_s = b.fneg(s);
  Value* residue = b.ffma(minus_s, f, b.ffma(s, -2, f));
  Value* s_low = b.fdiv(residue, b.fadd(f, 2));
  const Sum cube = exact_product(b, s_squared, s);
  Value* cube_low = b.ffma(b.ffma(minus_s, s, s_squared), minus_s, cube.low);
  const Sum correction = exact_product(b, cube.high, tail);

  const Parts ln2_parts = kLn2.for_type_of(x);
  const Sum whole = exact_product(b, exponent, ln2_parts.high);
  const Sum first = exact_sum(b, whole.high, b.fadd(s, s));
  const Sum second = exact_sum(b, first.high, correction.high);
  Value* low = b.ffma(cube_low, tail, correction.low);
  low = b.ffma(s_low, b.ffma(s_squared, 2, 2), low);
  low = b.ffma(exponent, ln2_parts.low, low);
  for (Value* part : {whole.low, first.low, second.low}) low = b.fadd(low, part);
  return {with_special_logarithms(b, x, second.high), low};
}

/// e^(y ln x). `y.low` may be null.
Value* power_of_positive(Builder& b, Value* x, Sum y) {
  const Sum logarithm = long_logarithm(b, x);
  const Sum product = exact_product(b, logarithm.high, y.high);
  Value* low = b.ffma(logarithm.low, y.high, product.low);
  if (y.low != nullptr) low = b.ffma(logarithm.high, y.low, low);
  return evaluate(b, natural_power(b, product.high, low));
}

Value* negated_if(Builder& b, Value* condition, Value* x) { return b.select(condition, b.fneg(x), x); }

Value* root_of_magnitude(Builder& b, Value* x, Value* count) {
  Value* inverse = b.fdiv(1, count);
  Value* low = b.fmul(b.ffma(b.fneg(inverse), count, 1), inverse);
  return power_of_positive(b, b.fabs(x), {inverse, low});
}

/// The inverse hyperbolic sine or cosine, from its excess over 1. For a large x, both are ln(2x).
Value* area(Builder& b, Value* x, Value* excess) {
  Value* is_large = b.flt(0x1p28, x);
  Value* logarithm = log1p(b, b.select(is_large, b.fsub(x, 1), excess));
  return b.select(is_large, b.fadd(logarithm, ln2), logarithm);
}

}  // namespace

Value* exp(Builder& b, Value* x) { return evaluate(b, natural_power(b, x)); }

Value* exp2(Builder& b, Value* x) {
  x = within_range(b, x);
  Value* whole = b.fround_even(x);
  return evaluate(b, power_of(b, b.fmul(b.fsub(x, whole), ln2), whole));
}

Value* exp10(Builder& b, Value* x) {
  const double limit = by_width(x, 50.0, 350.0);
  x = b.fmin(limit, b.fmax(-limit, x));
  Value* whole = b.fround_even(b.fmul(x, std::numbers::ln10 / ln2));
  return evaluate(b, power_of(b, b.fmul(take_multiple(b, x, whole, kLog10Of2), std::numbers::ln10), whole));
}

Value* expm1(Builder& b, Value* x) {
  const Power power = natural_power(b, x);
  // Half the scale cannot overflow where the result does not.
  Value* zero = b.zero(x->type());
  Value* half_scale = evaluate(b, {zero, b.isub(power.exponent, 1)});
  Value* usual = b.fmul(b.ffma(half_scale, power.excess, b.fsub(half_scale, 0.5)), 2);
  usual = b.select(b.feq(half_scale, kInfinity), half_scale, usual);
  return b.select(b.flt(b.fabs(x), 0x1p-60), x, usual);
}

Value* log(Builder& b, Value* x) {
  const Logarithm parts = split_logarithm(b, x);
  Value* rest = log_of_fraction(b, parts);
  return with_special_logarithms(b, x, b.ffma(parts.exponent, ln2, rest));
}

Value* log2(Builder& b, Value* x) {
  const Logarithm parts = split_logarithm(b, x);
  return with_special_logarithms(b, x, b.ffma(log_of_fraction(b, parts), std::numbers::log2e, parts.exponent));
}

Value* log10(Builder& b, Value* x) {
  const Logarithm parts = split_logarithm(b, x);
  const Parts factor = kLog10Of2.for_type_of(x);
  Value* rest = b.fmul(log_of_fraction(b, parts), std::numbers::log10e);
  return with_special_logarithms(b, x, b.ffma(parts.exponent, factor.high, b.ffma(parts.exponent, factor.low, rest)));
}

Value* log1p(Builder& b, Value* x) {
  Value* sum = b.fadd(x, 1);
  Value* lost = b.fdiv(b.fsub(x, b.fsub(sum, 1)), sum);
  // The quotient is a NaN just where the logarithm is not finite.
  lost = b.select(is_nan(b, lost), 0, lost);
  Value* usual = b.fadd(log(b, sum), lost);
  return b.select(b.feq(x, 0), x, usual);
}

Value* powr(Builder& b, Value* x, Value* y) { return power_of_positive(b, x, {y, nullptr}); }

Value* pow(Builder& b, Value* x, Value* y) {
  Value* magnitude = b.fabs(x);
  Value* result = powr(b, magnitude, y);
  Value* is_unit = b.feq(magnitude, 1);
  result = b.select(b.iand(is_unit, is_infinite(b, y)), 1, result);
  Value* is_whole = b.feq(b.ftrunc(y), y);
  Value* half = b.fmul(y, 0.5);
  Value* is_odd = b.iand(is_whole, b.fne(b.ftrunc(half), half));
  result = negated_if(b, b.iand(is_odd, has_sign(b, x)), result);

  Value* is_negative = b.flt(x, 0);
  Value* needs_whole = b.iand(is_negative, b.flt(magnitude, kInfinity));
  result = b.select(b.iand(needs_whole, b.inot(is_whole)), kNan, result);
  Value* is_one = b.feq(x, 1);
  return b.select(b.ior(is_one, b.feq(y, 0)), 1, result);
}

// A float cannot hold every exponent, so the rest is a second term, and the sign comes from the integer.
Value* pown(Builder& b, Value* x, Value* n) {
  Value* high = b.i2f(b.iand(n, ~0xffU), x->type());
  Value* low = b.i2f(b.iand(n, 0xff), x->type());
  const Sum exponent = exact_sum(b, high, low);
  Value* result = power_of_positive(b, b.fabs(x), exponent);
  Value* is_odd = b.ine(b.iand(n, 1), 0);
  result = negated_if(b, b.iand(is_odd, has_sign(b, x)), result);
  return b.select(b.ieq(n, 0), 1, result);
}

Value* rootn(Builder& b, Value* x, Value* n) {
  Value* root = root_of_magnitude(b, x, b.i2f(n, x->type()));
  Value* if_odd = with_sign(b, root, x);
  Value* is_negative = b.flt(x, 0);
  Value* if_even = b.select(b.ior(is_negative, b.ieq(n, 0)), kNan, root);
  return b.select(b.ine(b.iand(n, 1), 0), if_odd, if_even);
}

Value* cbrt(Builder& b, Value* x) { return with_sign(b, root_of_magnitude(b, x, b.constant(x->type(), 3)), x); }

Value* hypot(Builder& b, Value* x, Value* y) {
  Value* across = b.fabs(x);
  Value* up = b.fabs(y);
  Value* exponent = b.frexp_exponent(b.fmax(across, up));
  Value* inverse = b.ineg(exponent);
  Value* first = b.fldexp(across, inverse);
  Value* second = b.fldexp(up, inverse);
  Value* length = b.fldexp(b.fsqrt(b.ffma(first, first, b.fmul(second, second))), exponent);
  // An infinity wins even against a NaN.
  Value* is_endless = b.feq(across, kInfinity);
  return b.select(b.ior(is_endless, b.feq(up, kInfinity)), kInfinity, length);
}

Value* sinh(Builder& b, Value* x) {
  Value* magnitude = b.fabs(x);
  Value* t = expm1(b, magnitude);
  Value* near = b.fmul(b.fadd(t, b.fdiv(t, b.fadd(t, 1))), 0.5);
  Value* far = half_of_exp(b, magnitude);
  return with_sign(b, b.select(b.flt(magnitude, 40), near, far), x);
}

Value* cosh(Builder& b, Value* x) {
  Value* half = half_of_exp(b, b.fabs(x));
  return b.fadd(half, b.fdiv(0.25, half));
}

Value* tanh(Builder& b, Value* x) {
  Value* t = expm1(b, b.fmul(b.fmin(20, b.fabs(x)), 2));
  return with_sign(b, b.fdiv(t, b.fadd(t, 2)), x);
}

Value* asinh(Builder& b, Value* x) {
  Value* magnitude = b.fabs(x);
  Value* denominator = b.fadd(b.fsqrt(b.ffma(x, x, 1)), 1);
  return with_sign(b, area(b, magnitude, b.ffma(b.fdiv(magnitude, denominator), magnitude, magnitude)), x);
}

Value* acosh(Builder& b, Value* x) {
  Value* t = b.fsub(x, 1);
  Value* result = area(b, x, b.fadd(t, b.fsqrt(b.ffma(t, t, b.fadd(t, t)))));
  return b.select(b.flt(x, 1), kNan, result);
}

Value* atanh(Builder& b, Value* x) {
  Value* magnitude = b.fabs(x);
  Value* twice = b.fadd(magnitude, magnitude);
  return with_sign(b, b.fmul(log1p(b, b.fdiv(twice, b.fsub(1, magnitude))), 0.5), x);
}

}  // namespace tachylite::library::precise
