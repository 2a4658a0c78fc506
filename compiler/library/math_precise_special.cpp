// The error function and the gamma function.
#include <array>
#include <numbers>

#include "compiler/library/math_exact.h"
#include "compiler/library/math_float.h"
#include "compiler/library/math_numeric.h"
#include "compiler/library/math_precise.h"
#include "compiler/library/math_series.h"

namespace tachylite::library::precise {
namespace {

using ir::Builder;
using ir::kF64;
using ir::Value;
using std::numbers::pi;

/// Below this the error function is its series, and above it its complement is a sum over poles.
constexpr double kSeriesLimit = 0.5;

Value* erf_series(Builder& b, Value* x) {
  const auto term = [](int k) { return 2 * std::numbers::inv_sqrtpi * alternating(k) / (factorial(k) * (2 * k + 1)); };
  return b.fmul(series(b, b.fmul(x, x), 13, term), x);
}

/// The trapezoidal rule with steps of 1/2, on erfc(x) = (x / pi) e^(-x^2) times the integral of e^(-t^2) / (t^2 + x^2).
/// With the term for that integrand's pole, its error is e^(-4 pi^2).
Value* erfc_sum(Builder& b, Value* magnitude) {
  // e^(-n^2 / 4), from n = 1.
  constexpr std::array kWeights = {0.7788007830714049,     0.36787944117144233,    0.10539922456186433,
                                   0.01831563888873418,    0.0019304541362277093,  0.00012340980408667956,
                                   4.785117392129009e-06,  1.1253517471925912e-07, 1.6052280551856116e-09,
                                   1.3887943864964021e-11, 7.287724095819692e-14,  2.3195228302435696e-16};
  Value* x = b.fmin(28, magnitude);
  Value* square = b.fmul(x, x);
  Value* sum = b.zero(kF64);
  for (size_t n = kWeights.size(); n > 0; --n) sum = b.fadd(sum, b.fdiv(kWeights[n - 1], b.fadd(square, n * n / 4.0)));
  sum = b.fadd(sum, b.fdiv(0.5, square));

  Value* minus_square = b.fneg(square);
  Value* scaled = b.fmul(b.fmul(sum, x), std::numbers::inv_pi);
  // What rounding took from the square would be magnified by the exponential.
  scaled = b.ffma(b.fneg(b.ffma(x, x, minus_square)), scaled, scaled);
  Value* result = b.fmul(scaled, exp(b, minus_square));
  Value* less_pole = b.fsub(result, b.fdiv(2, expm1(b, b.fmul(x, 4 * pi))));
  return b.select(b.flt(x, 2 * pi), less_pole, result);
}

/// Stirling's formula: gamma(x) = z^(z - 1/2) e^(rest - z) / divisor, for a z of at least 10.
struct Stirling {
  Value* z;
  Value* rest;
  Value* divisor;
};

Stirling stirling(Builder& b, Value* x) {
  constexpr int kShift = 10;
  constexpr double kLogOfRootOfTwoPi = 0.9189385332046728;
  constexpr std::array kTerms = {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156};
  Value* product = x;
  for (int step = 1; step < kShift; ++step) product = b.ffma(product, x, b.fmul(product, step));
  Value* is_small = b.flt(x, kShift);
  Value* shift = b.select(is_small, b.constant(kF64, kShift), 0);
  Value* z = b.fadd(x, shift);
  Value* inverse = b.fdiv(1, z);
  Value* tail = series(b, b.fmul(inverse, inverse), kTerms.size(), [&](int k) { return kTerms[k]; });
  // What the sum lost, times the slope of the logarithm of gamma.
  Value* lost = b.fsub(x, b.fsub(z, shift));
  Value* rest = b.ffma(lost, log(b, z), kLogOfRootOfTwoPi);
  return {z, b.ffma(tail, inverse, rest), b.select(is_small, product, 1)};
}

}  // namespace

Value* erf(Builder& b, Value* x) {
  Value* wide = b.f2f(x, kF64);
  Value* magnitude = b.fabs(wide);
  Value* near = erf_series(b, wide);
  Value* far = with_sign(b, b.fsub(1, erfc_sum(b, magnitude)), wide);
  return b.f2f(b.select(b.flt(magnitude, kSeriesLimit), near, far), x->type());
}

Value* erfc(Builder& b, Value* x) {
  Value* wide = b.f2f(x, kF64);
  Value* magnitude = b.fabs(wide);
  Value* near = b.fsub(1, erf_series(b, wide));
  Value* far = erfc_sum(b, magnitude);
  Value* is_negative = b.flt(wide, 0);
  far = b.select(is_negative, b.fsub(2, far), far);
  return b.f2f(b.select(b.flt(magnitude, kSeriesLimit), near, far), x->type());
}

Value* tgamma(Builder& b, Value* x) {
  Value* wide = b.f2f(x, kF64);
  Value* magnitude = b.fmin(200, b.fabs(wide));
  const auto [z, rest, divisor] = stirling(b, magnitude);
  // The whole power would overflow before the result does, and the result before its reflection vanishes.
  Value* root = powr(b, z, b.ffma(z, 0.5, -0.25));
  Value* others = b.fmul(root, exp(b, b.fneg(z)));
  others = b.fmul(others, exp(b, rest));
  Value* if_positive = with_sign(b, b.fdiv(b.fmul(others, root), divisor), wide);

  Value* sine = sincospi(b, wide).first;
  Value* part = b.fmul(b.fdiv(divisor, magnitude), pi);
  part = b.fdiv(part, others);
  Value* reflected = b.fdiv(part, b.fmul(sine, root));
  reflected = b.select(b.feq(sine, 0), kNan, reflected);
  return b.f2f(b.select(b.flt(wide, 0), reflected, if_positive), x->type());
}

Value* lgamma(Builder& b, Value* x) {
  Value* wide = b.f2f(x, kF64);
  Value* magnitude = b.fabs(wide);
  const auto [z, rest, divisor] = stirling(b, magnitude);
  Value* factor = b.fsub(log(b, z), 1);
  Value* leading = b.ffma(b.fsub(z, 0.5), factor, -0.5);
  leading = b.fadd(leading, rest);
  Value* if_positive = b.fsub(leading, log(b, divisor));
  Value* is_one = b.feq(wide, 1);
  if_positive = b.select(b.ior(is_one, b.feq(wide, 2)), 0, if_positive);

  Value* sine = b.fabs(sincospi(b, wide).first);
  Value* part = b.fmul(b.fdiv(magnitude, divisor), std::numbers::inv_pi);
  Value* reflected = b.fadd(leading, log(b, part));
  reflected = b.fneg(b.fadd(reflected, log(b, sine)));
  reflected = b.select(b.feq(sine, 0), kInfinity, reflected);
  // Nearer to zero the sign makes no difference, and the sine may be a denormal.
  Value* finite = b.select(b.flt(wide, -0x1p-60), reflected, if_positive);
  return b.f2f(b.select(is_infinite(b, wide), kInfinity, finite), x->type());
}

Value* gamma_sign(Builder& b, Value* x) {
  Value* sine = sincospi(b, x).first;
  Value* if_negative = b.f2i(float_sign(b, sine), ir::kU32);
  return b.select(b.flt(0, x), 1, if_negative);
}

}  // namespace tachylite::library::precise
