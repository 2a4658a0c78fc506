#include "compiler/library/math_derived.h"

#include <limits>
#include <numbers>

#include "compiler/library/math_float.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::Value;
using std::numbers::pi;

/// The angle of a point that has no negative coordinate.
Value* first_quadrant_angle(Builder& b, Value* y, Value* x) {
  // atan(t) / t on [0, 1], in t^2: a minimax fit with relative error 5.1e-6.
  constexpr float kTerms[] = {1, -0.333088994F, 0.196182907F, -0.122514352F, 0.0587693788F, -0.0139547046F};
  Value* is_steep = b.flt(x, y);
  Value* shorter = b.select(is_steep, x, y);
  Value* longer = b.fmax(std::numeric_limits<float>::min(), b.select(is_steep, y, x));
  Value* slope = b.fdiv(shorter, longer);
  Value* angle = b.fmul(polynomial(b, b.fmul(slope, slope), kTerms), slope);
  return b.select(is_steep, b.fsub(pi / 2, angle), angle);
}

Value* upper_half_angle(Builder& b, Value* y, Value* x) {
  Value* angle = first_quadrant_angle(b, y, b.fabs(x));
  Value* is_left = b.ilt(b.bitcast(x, ir::kU32), 0);
  return b.select(is_left, b.fsub(pi, angle), angle);
}

/// sqrt(1 - x^2), with one rounding under the root.
Value* other_side(Builder& b, Value* x) { return b.fsqrt(b.ffma(b.fneg(x), x, 1)); }

/// An odd function, from its values for magnitudes. Near zero, where its formula would cancel, the first two terms of
/// its series stand in.
Value* odd_function(Builder& b, Value* x, double cubic_term, const std::function<Value*(Value*)>& formula) {
  return as_floats(b, x, [&](Value* wide) {
    Value* magnitude = b.fabs(wide);
    Value* far = formula(magnitude);
    Value* near = b.ffma(b.fmul(b.fmul(magnitude, magnitude), cubic_term), magnitude, magnitude);
    return with_sign(b, b.select(b.flt(magnitude, 1.0 / 32), near, far), wide);
  });
}

/// (e^x + sign * e^-x) / 2. Vulkan defines the precision by this formula, so it must overflow where e^x does.
Value* mean_exponential(Builder& b, Value* magnitude, double sign) {
  Value* growth = exp(b, magnitude);
  return b.ffma(growth, 0.5, b.fdiv(sign / 2, growth));
}

/// log(x + sqrt(x^2 + addend)). Before the square overflows, the addend has long ceased to matter.
Value* area(Builder& b, Value* x, double addend) {
  Value* root = b.fsqrt(b.ffma(x, x, addend));
  root = b.select(b.flt(0x1p30, x), x, root);
  return log(b, b.fadd(x, root));
}

}  // namespace

Value* exp(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* wide) { return b.fexp2(b.fmul(wide, std::numbers::log2e)); });
}

Value* log(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* wide) { return b.fmul(b.flog2(wide), std::numbers::ln2); });
}

Value* tan(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* wide) {
    Value* sine = b.fsin(wide);
    return b.fdiv(sine, b.fcos(wide));
  });
}

Value* asin(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* sine) {
    Value* cosine = other_side(b, sine);
    return with_sign(b, first_quadrant_angle(b, b.fabs(sine), cosine), sine);
  });
}

Value* acos(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* cosine) { return upper_half_angle(b, other_side(b, cosine), cosine); });
}

Value* atan(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* slope) {
    Value* one = b.constant(slope->type(), 1);
    return with_sign(b, first_quadrant_angle(b, b.fabs(slope), one), slope);
  });
}

Value* atan2(Builder& b, Value* y, Value* x) {
  return as_floats(b, y, [&](Value* up) {
    Value* across = b.f2f(x, ir::kF32);
    return with_sign(b, upper_half_angle(b, b.fabs(up), across), up);
  });
}

Value* sinh(Builder& b, Value* x) {
  return odd_function(b, x, 1.0 / 6, [&](Value* magnitude) { return mean_exponential(b, magnitude, -1); });
}

Value* cosh(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* wide) { return mean_exponential(b, b.fabs(wide), 1); });
}

Value* tanh(Builder& b, Value* x) {
  return odd_function(b, x, -1.0 / 3, [&](Value* magnitude) {
    Value* decay = b.fexp2(b.fmul(magnitude, -2 * std::numbers::log2e));
    Value* difference = b.fsub(1, decay);
    return b.fdiv(difference, b.fadd(1, decay));
  });
}

Value* asinh(Builder& b, Value* x) {
  return odd_function(b, x, -1.0 / 6, [&](Value* magnitude) { return area(b, magnitude, 1); });
}

Value* acosh(Builder& b, Value* x) {
  return as_floats(b, x, [&](Value* wide) { return area(b, wide, -1); });
}

Value* atanh(Builder& b, Value* x) {
  return odd_function(b, x, 1.0 / 3, [&](Value* magnitude) {
    Value* sum = b.fadd(1, magnitude);
    return b.fmul(b.flog2(b.fdiv(sum, b.fsub(1, magnitude))), std::numbers::ln2 / 2);
  });
}

}  // namespace tachylite::library
