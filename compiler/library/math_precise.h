// Elementary functions as OpenCL asks for them: within a few ULP over the whole range, denormals included, and with
// C's results for zeros, infinities and NaNs. They take scalar floats and doubles, need a builder that is `exact`, and
// use operations that `Expand`.
#pragma once

#include <utility>

#include "compiler/ir/builder.h"

namespace tachylite::library::precise {

// math_precise.cpp
ir::Value* exp(ir::Builder& b, ir::Value* x);
ir::Value* exp2(ir::Builder& b, ir::Value* x);
ir::Value* exp10(ir::Builder& b, ir::Value* x);
ir::Value* expm1(ir::Builder& b, ir::Value* x);
ir::Value* log(ir::Builder& b, ir::Value* x);
ir::Value* log2(ir::Builder& b, ir::Value* x);
ir::Value* log10(ir::Builder& b, ir::Value* x);
ir::Value* log1p(ir::Builder& b, ir::Value* x);

ir::Value* pow(ir::Builder& b, ir::Value* x, ir::Value* y);
/// For an x that is not negative.
ir::Value* powr(ir::Builder& b, ir::Value* x, ir::Value* y);
/// `n` is a signed u32.
ir::Value* pown(ir::Builder& b, ir::Value* x, ir::Value* n);
ir::Value* rootn(ir::Builder& b, ir::Value* x, ir::Value* n);
ir::Value* cbrt(ir::Builder& b, ir::Value* x);
ir::Value* hypot(ir::Builder& b, ir::Value* x, ir::Value* y);

ir::Value* sinh(ir::Builder& b, ir::Value* x);
ir::Value* cosh(ir::Builder& b, ir::Value* x);
ir::Value* tanh(ir::Builder& b, ir::Value* x);
ir::Value* asinh(ir::Builder& b, ir::Value* x);
ir::Value* acosh(ir::Builder& b, ir::Value* x);
ir::Value* atanh(ir::Builder& b, ir::Value* x);

// math_precise_angles.cpp
/// The sine and the cosine, of an angle in radians or in half turns.
std::pair<ir::Value*, ir::Value*> sincos(ir::Builder& b, ir::Value* x);
std::pair<ir::Value*, ir::Value*> sincospi(ir::Builder& b, ir::Value* x);
ir::Value* asin(ir::Builder& b, ir::Value* x);
ir::Value* acos(ir::Builder& b, ir::Value* x);
ir::Value* atan(ir::Builder& b, ir::Value* x);
ir::Value* atan2(ir::Builder& b, ir::Value* y, ir::Value* x);

// math_precise_special.cpp: all are computed as doubles.
ir::Value* erf(ir::Builder& b, ir::Value* x);
ir::Value* erfc(ir::Builder& b, ir::Value* x);
ir::Value* tgamma(ir::Builder& b, ir::Value* x);
/// Near its zeros, only its absolute error is small.
ir::Value* lgamma(ir::Builder& b, ir::Value* x);
/// 1 or -1, as a u32; 0 at a pole.
ir::Value* gamma_sign(ir::Builder& b, ir::Value* x);

}  // namespace tachylite::library::precise
