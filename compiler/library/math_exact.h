// Functions of floats whose results IEEE 754 and C fix to the last bit. They take scalars of any float type, and use
// operations that `Expand`.
#pragma once

#include <utility>

#include "compiler/ir/builder.h"

namespace tachylite::library {

/// Of zeros and NaNs too.
ir::Value* has_sign(ir::Builder& b, ir::Value* x);
ir::Value* round_half_outwards(ir::Builder& b, ir::Value* x);
/// x - floor(x), which stays below one.
ir::Value* fraction_above_floor(ir::Builder& b, ir::Value* x);
ir::Value* next_after(ir::Builder& b, ir::Value* x, ir::Value* towards);

/// C's `ilogb` and `logb`.
ir::Value* integer_exponent(ir::Builder& b, ir::Value* x);
ir::Value* float_exponent(ir::Builder& b, ir::Value* x);

/// It loops, for as long as x is much larger than y.
ir::Value* exact_fmod(ir::Builder& b, ir::Value* x, ir::Value* y);
/// What the nearest multiple of y leaves of x; and the quotient's lowest seven bits with its sign, as a u32.
std::pair<ir::Value*, ir::Value*> exact_remainder(ir::Builder& b, ir::Value* x, ir::Value* y);

}  // namespace tachylite::library
