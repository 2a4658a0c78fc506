#include <cmath>

#include "base/bits.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;

ir::Value* lower(ir::Builder& b, const ir::Instruction& alu) {
  if (alu.op() != Op::frexp_fraction && alu.op() != Op::frexp_exponent) return nullptr;
  ir::Value* x = alu.operand(0);
  const ir::Type type = x->type();
  const unsigned mantissa_bits = type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52;
  const uint64_t exponent_mask = low_bits(type.bits - 1 - mantissa_bits);
  // The biased exponent of the numbers in [0.5, 1).
  const uint64_t half = exponent_mask / 2 - 1;
  const auto exponent_of = [&](ir::Value* bits) { return b.iand(b.ushr(bits, mantissa_bits), exponent_mask); };

  // Scaling a denormal makes it normal, and is exact.
  ir::Value* is_denormal = b.ieq(exponent_of(b.bitcast(x, type.as_uint())), 0);
  ir::Value* bits = b.bitcast(b.select(is_denormal, b.fmul(x, std::ldexp(1.0, mantissa_bits)), x), type.as_uint());
  ir::Value* exponent = exponent_of(bits);
  // Zeros, infinities and NaNs are their own fractions.
  ir::Value* is_ordinary = b.ult(b.isub(exponent, 1), exponent_mask - 1);
  if (alu.op() == Op::frexp_fraction) {
    ir::Value* fraction = b.ior(b.iand(bits, ~(exponent_mask << mantissa_bits)), half << mantissa_bits);
    return b.select(is_ordinary, b.bitcast(fraction, type), x);
  }
  ir::Value* bias = b.select(is_denormal, half + mantissa_bits, half);
  return b.select(is_ordinary, b.isub(b.u2u(exponent, ir::kU32), bias), 0);
}

}  // namespace

bool lower_frexp(ir::Shader& shader) { return ir::rewrite(shader, lower); }

}  // namespace tachylite::passes
