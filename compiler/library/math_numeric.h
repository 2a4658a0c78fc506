// Small functions of numbers and their bits that take several operations: signs, remainders, rounding, bit fields and
// packing. All take scalars or vectors.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::library {

ir::Value* is_nan(ir::Builder& b, ir::Value* x);
ir::Value* is_infinite(ir::Builder& b, ir::Value* x);
ir::Value* float_sign(ir::Builder& b, ir::Value* x);
/// `fmin` or `fmax`, where a NaN loses to a number.
ir::Value* prefer_number(ir::Builder& b, ir::Op op, ir::Value* x, ir::Value* y);
ir::Value* smooth_step(ir::Builder& b, ir::Value* low, ir::Value* high, ir::Value* x);

/// What truncation drops, with the sign of x. Of an infinity, zero.
ir::Value* signed_fraction(ir::Builder& b, ir::Value* x);
/// x - y * rounding(x / y), for `ftrunc` or `ffloor`.
ir::Value* float_remainder(ir::Builder& b, ir::Value* x, ir::Value* y, ir::Op rounding);
/// The remainder that has the sign of y.
ir::Value* signed_modulo(ir::Builder& b, ir::Value* x, ir::Value* y);

ir::Value* narrow_towards_zero(ir::Builder& b, ir::Value* x, ir::Type type);
/// The nearest half float, as a float. What would be a denormal half becomes zero.
ir::Value* quantize_to_half(ir::Builder& b, ir::Value* x);

/// `offset` and `count` are u32 bits; a field may be empty, or the whole value.
ir::Value* extract_bits(ir::Builder& b, ir::Value* x, ir::Value* offset, ir::Value* count, bool is_signed);
ir::Value* insert_bits(ir::Builder& b, ir::Value* x, ir::Value* field, ir::Value* offset, ir::Value* count);

enum class Normalized : bool { unorm, snorm };

/// Two or four floats in the equal fields of a u32, the first lowest.
ir::Value* pack_normalized(ir::Builder& b, ir::Value* vector, Normalized encoding);
ir::Value* unpack_normalized(ir::Builder& b, ir::Value* packed, unsigned count, Normalized encoding);

}  // namespace tachylite::library
