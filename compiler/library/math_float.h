// What the math functions have in common.
#pragma once

#include <span>

#include "compiler/ir/builder.h"

namespace tachylite::library {

/// With the leading one.
constexpr unsigned significant_bits(ir::Type type) { return type.bits == 16 ? 11 : type.bits == 32 ? 24 : 53; }

/// Horner's rule, with the constant term first in the list. There are at least two terms.
inline ir::Value* polynomial(ir::Builder& b, ir::Value* x, std::span<const float> coefficients) {
  ir::Operand sum = coefficients.back();
  for (size_t index = coefficients.size() - 1; index-- > 0;) sum = b.ffma(sum, x, coefficients[index]);
  return sum.value;
}

/// Computes a function of half floats or floats as floats, and rounds once. Throws an Error for any other type.
ir::Value* as_floats(ir::Builder& b, ir::Value* x, const std::function<ir::Value*(ir::Value*)>& function);

/// `magnitude`, whose sign is clear, with the sign of `sign`.
ir::Value* with_sign(ir::Builder& b, ir::Value* magnitude, ir::Value* sign);

}  // namespace tachylite::library
