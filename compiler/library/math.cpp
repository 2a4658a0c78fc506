// Each polynomial is a minimax fit over the interval that its comment gives, with the stated error before rounding.
#include "compiler/library/math.h"

#include <limits>
#include <numbers>

#include "base/error.h"
#include "compiler/ir/text.h"
#include "compiler/library/math_float.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::Value;
using Limits = std::numeric_limits<float>;

constexpr int kFractionBits = 23;
constexpr int kBias = 127;

/// Adding this to a small float rounds it to an integer, which is then the sum's lowest bits.
constexpr float kIntegerShift = 1.5F * (1 << kFractionBits);

Value* bits_of(Builder& b, Value* x) { return b.bitcast(x, x->type().as_uint()); }
Value* float_of(Builder& b, Value* bits) { return b.bitcast(bits, bits->type().as_float()); }

/// An angle as a number of half turns, and a rest within a quarter turn of zero. A sine and a cosine share it.
struct ReducedAngle {
  Value* rest;
  Value* rest_squared;
  /// The sign bit, where the half turns are odd.
  Value* flip;
};

ReducedAngle reduce_angle(Builder& b, Value* x) {
  constexpr float kPiHigh = std::numbers::pi_v<float>;
  constexpr auto kPiLow = static_cast<float>(std::numbers::pi - kPiHigh);
  Value* shifted = b.ffma(x, std::numbers::inv_pi, kIntegerShift);
  Value* half_turns = b.fsub(shifted, kIntegerShift);
  Value* rest = b.ffma(half_turns, -kPiLow, b.ffma(half_turns, -kPiHigh, x));
  return {rest, b.fmul(rest, rest), b.ishl(bits_of(b, shifted), 31)};
}

Value* exp2_of_floats(Builder& b, Value* x) {
  // 2^f on [0, 1]: relative error 8.3e-8.
  constexpr float kTerms[] = {1, 0.693151295F, 0.240164444F, 0.0557999238F, 0.00901701301F, 0.00186713831F};
  // At these bounds the scale is zero or infinite. With the constants first, a NaN passes.
  x = b.fmin(kBias + 1, b.fmax(-kBias, x));
  Value* whole = b.ffloor(x);
  Value* scale = float_of(b, b.ishl(bits_of(b, b.fadd(whole, kIntegerShift + kBias)), kFractionBits));
  return b.fmul(polynomial(b, b.fsub(x, whole), kTerms), scale);
}

/// For normal positive numbers; it passes on infinity and NaNs.
Value* log2_of_positive(Builder& b, Value* x) {
  // log2(1 + f) / f on [sqrt(1/2) - 1, sqrt(2) - 1]: absolute error in the logarithm 7.5e-8.
  constexpr float kTerms[] = {1.44269478F,  -0.721354663F, 0.480937749F, -0.360181123F,
                              0.286735922F, -0.249095395F, 0.236618698F, -0.148378327F};
  constexpr uint32_t kRootHalfBits = 0x3f3504f3;
  Value* bits = bits_of(b, x);
  Value* exponent = b.ishr(b.isub(bits, kRootHalfBits), kFractionBits);
  Value* f = b.fsub(float_of(b, b.isub(bits, b.ishl(exponent, kFractionBits))), 1);
  Value* whole = b.i2f(exponent, ir::kF32);
  Value* logarithm = b.ffma(polynomial(b, f, kTerms), f, whole);
  return b.select(b.fle(x, Limits::max()), logarithm, x);
}

}  // namespace

Value* as_floats(Builder& b, Value* x, const std::function<Value*(Value*)>& function) {
  const ir::Type type = x->type();
  if (!type.is_float() || type.bits > 32) fail("an elementary function cannot take a {}", ir::to_string(type));
  return b.f2f(function(b.f2f(x, ir::kF32)), type);
}

Value* with_sign(Builder& b, Value* magnitude, Value* sign) {
  Value* sign_bit = b.iand(bits_of(b, sign), uint64_t{1} << (sign->type().bits - 1));
  return float_of(b, b.ior(bits_of(b, magnitude), sign_bit));
}

Value* sin(Builder& b, Value* x) {
  // sin(r) / r on [-pi/2, pi/2], in r^2: absolute error in the sine 8.9e-7.
  constexpr float kTerms[] = {1, -0.166656777F, 0.00831231289F, -0.000184904871F};
  return as_floats(b, x, [&](Value* angle) {
    const auto [rest, rest_squared, flip] = reduce_angle(b, angle);
    Value* signed_rest = float_of(b, b.ixor(bits_of(b, rest), flip));
    return b.fmin(1, b.fmax(-1, b.fmul(polynomial(b, rest_squared, kTerms), signed_rest)));
  });
}

Value* cos(Builder& b, Value* x) {
  // cos(r) on [-pi/2, pi/2], in r^2: absolute error 5.4e-8.
  constexpr float kTerms[] = {1, -0.499999315F, 0.0416639782F, -0.00138558436F, 2.31923714e-05F};
  return as_floats(b, x, [&](Value* angle) {
    const ReducedAngle reduced = reduce_angle(b, angle);
    // Only an angle too large to mean anything has a larger rest.
    Value* cosine = polynomial(b, b.fmin(4, reduced.rest_squared), kTerms);
    return float_of(b, b.ixor(bits_of(b, cosine), reduced.flip));
  });
}

Value* exp2(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* power) { return exp2_of_floats(b, power); });
}

Value* log2(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* number) {
    Value* usual = log2_of_positive(b, number);
    Value* special = b.select(b.fle(number, -Limits::min()), Limits::quiet_NaN(), -Limits::infinity());
    return b.select(b.flt(number, Limits::min()), special, usual);
  });
}

Value* pow(Builder& b, Value* x, Value* y) {
  return as_floats(b, x, [&](Value* base) {
    base = b.fabs(base);
    Value* logarithm = log2_of_positive(b, base);
    // A finite stand-in for minus infinity, so that a power of zero takes it to zero.
    logarithm = b.select(b.flt(base, Limits::min()), Limits::lowest(), logarithm);
    return exp2_of_floats(b, b.fmul(logarithm, b.f2f(y, ir::kF32)));
  });
}

Value* ldexp(Builder& b, Value* x, Value* exponent) {
  if (x->type().bits == 16) return as_floats(b, x, [&](Value* wide) { return ldexp(b, wide, exponent); });
  const bool is_double = x->type().bits == 64;
  const int bias = is_double ? 1023 : kBias;
  // Three normal factors span the way from the least denormal to infinity. The furthest from one comes last, so that
  // no earlier product rounds unless the result is zero anyway.
  std::array<Value*, 3> steps{};
  for (size_t index = steps.size(); index-- > 0;) {
    steps[index] = b.iclamp(exponent, 1 - bias, bias);
    if (index != 0) exponent = b.isub(exponent, steps[index]);
  }
  for (Value* step : steps) {
    x = b.fmul(x, float_of(b, b.ishl(b.u2u(b.iadd(step, bias), x->type().as_uint()), is_double ? 52 : kFractionBits)));
  }
  return x;
}

}  // namespace tachylite::library
