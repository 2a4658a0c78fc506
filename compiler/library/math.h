// Elementary functions as short, branch-free IR. They take scalars or vectors and emit nothing that `Expands`.
// Half floats are computed as floats. Vulkan has only `ldexp` of these for doubles; the others throw an Error.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::library {

/// Within 2^-19 of the true value for |x| up to 2^12, and never outside [-1, 1]. Infinities and NaNs give a NaN.
ir::Value* sin(ir::Builder& b, ir::Value* x);
ir::Value* cos(ir::Builder& b, ir::Value* x);

/// Within 3 ULP, and exact for integers. Results below the least normal number may be zero.
ir::Value* exp2(ir::Builder& b, ir::Value* x);

/// Within 3 ULP, or 2^-21 in [0.5, 2], and exact for powers of two. Zeros and denormals give minus infinity, and
/// negative numbers a NaN.
ir::Value* log2(ir::Builder& b, ir::Value* x);

/// exp2(y * log2(|x|)), where zero to the power of zero is one. Vulkan leaves a negative x open, and shaders that
/// square with it expect a number.
ir::Value* pow(ir::Builder& b, ir::Value* x, ir::Value* y);

/// x * 2^exponent, for a signed 32-bit exponent of any size.
ir::Value* ldexp(ir::Builder& b, ir::Value* x, ir::Value* exponent);

}  // namespace tachylite::library
