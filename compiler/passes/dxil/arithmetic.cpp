// The operations that DXIL lacks, and the widths at which it lacks the others.
#include <algorithm>
#include <cmath>

#include "base/bits.h"
#include "compiler/ir/rewrite.h"
#include "compiler/library/math.h"
#include "compiler/passes/dxil/passes.h"

namespace tachylite::passes {
namespace {

using ir::kF32;
using ir::kU32;
using ir::Op;
using ir::Value;

/// By halves, so that a shader needs no wider integers than it has.
Value* multiply_high(ir::Builder& b, Value* x, Value* y) {
  const unsigned half = x->type().bits / 2;
  Value* x_low = b.iand(x, low_bits(half));
  Value* x_high = b.ushr(x, half);
  Value* y_low = b.iand(y, low_bits(half));
  Value* y_high = b.ushr(y, half);
  Value* carry = b.ushr(b.imul(x_low, y_low), half);
  Value* first = b.iadd(b.imul(x_high, y_low), carry);
  Value* first_low = b.iand(first, low_bits(half));
  Value* second = b.iadd(b.imul(x_low, y_high), first_low);
  Value* first_high = b.ushr(first, half);
  Value* top = b.iadd(b.imul(x_high, y_high), first_high);
  return b.iadd(top, b.ushr(second, half));
}

/// Read as unsigned, a negative factor adds the other to the high half.
Value* signed_multiply_high(ir::Builder& b, Value* x, Value* y) {
  const unsigned sign = x->type().bits - 1;
  Value* high = multiply_high(b, x, y);
  high = b.isub(high, b.iand(b.ishr(x, sign), y));
  return b.isub(high, b.iand(b.ishr(y, sign), x));
}

Value* add_saturating(ir::Builder& b, Value* x, Value* y) {
  const unsigned sign = x->type().bits - 1;
  Value* sum = b.iadd(x, y);
  Value* from_x = b.ixor(sum, x);
  Value* overflows = b.ilt(b.iand(from_x, b.ixor(sum, y)), 0);
  return b.select(overflows, b.ixor(b.ishr(x, sign), low_bits(sign)), sum);
}

/// DXIL's conversions are defined only for what fits.
Value* convert_saturating(ir::Builder& b, Op op, Value* x, ir::Type type) {
  if (x->type().bits < 32) x = b.f2f(x, kF32);
  const bool is_signed = op == Op::f2i;
  const unsigned magnitude_bits = type.bits - (is_signed ? 1 : 0);
  const double past_largest = std::ldexp(1.0, static_cast<int>(magnitude_bits));
  Value* is_large = b.fle(past_largest, x);
  Value* raised = b.fmax(x, is_signed ? -past_largest : 0.0);
  Value* converted = b.convert(op, b.select(b.flt(x, past_largest), raised, 0), type);
  return b.select(is_large, b.constant(type.vector(x->type().components), low_bits(magnitude_bits)), converted);
}

Value* lower_missing(ir::Builder& b, const ir::Instruction& alu) {
  if (!alu.has(ir::Property::Alu)) return nullptr;
  Value* x = alu.operand(0);
  Value* y = alu.operands().size() > 1 ? alu.operand(1) : nullptr;
  switch (alu.op()) {
    case Op::umul_high: return multiply_high(b, x, y);
    case Op::imul_high: return signed_multiply_high(b, x, y);
    case Op::uadd_sat: return b.iadd(b.umin(x, b.inot(y)), y);
    case Op::iadd_sat: return add_saturating(b, x, y);
    case Op::iabs: return b.imax(x, b.ineg(x));
    case Op::f2i_trunc: return b.f2i(x, kU32);
    case Op::f2i_round: return b.f2i(b.fround_even(x), kU32);
    case Op::fpow: return b.fexp2(b.fmul(b.flog2(b.fabs(x)), y));
    case Op::fldexp: return library::ldexp(b, x, y);
    case Op::f2u:
    case Op::f2i:
      // Vulkan leaves the rest undefined. OpenCL has conversions that saturate.
      return b.shader().info.opencl ? convert_saturating(b, alu.op(), x, alu.type()) : nullptr;
    default: return nullptr;
  }
}

bool is_narrow_integer(ir::Type type) { return type.is_uint() && type.bits < 32; }

Value* lower_narrow_conversion(ir::Builder& b, const ir::Instruction& conversion) {
  const Op op = conversion.op();
  Value* x = conversion.operand(0);
  const ir::Type to = conversion.type();
  if (op == Op::bitcast || op == Op::u2u || op == Op::i2i || std::min(x->type().bits, to.bits) >= 32) return nullptr;
  if (op == Op::f2f) return std::max(x->type().bits, to.bits) == 64 ? b.f2f(b.f2f(x, kF32), to) : nullptr;
  const Op resize_integer = op == Op::i2f ? Op::i2i : Op::u2u;
  if (x->type().bits < 32) x = x->type().is_float() ? b.f2f(x, kF32) : b.convert(resize_integer, x, kU32);
  if (to.bits >= 32) return b.convert(op, x, to);
  return to.is_float() ? b.f2f(b.convert(op, x, kF32), to) : b.u2u(b.convert(op, x, kU32), to);
}

Value* lower_narrow(ir::Builder& b, const ir::Instruction& alu) {
  constexpr std::array kSigned = {Op::idiv, Op::irem, Op::imin, Op::imax, Op::ishr, Op::ilt, Op::ile};
  const Op op = alu.op();
  if (alu.has(ir::Property::Conversion)) return lower_narrow_conversion(b, alu);
  if (!alu.has(ir::Property::Alu) || op == Op::mov || !is_narrow_integer(alu.operand(0)->type())) return nullptr;
  const ir::Type narrow = alu.operand(0)->type();
  const Op widen = std::ranges::count(kSigned, op) != 0 ? Op::i2i : Op::u2u;
  std::vector<ir::Operand> sources;
  for (Value* source : alu.operands()) sources.emplace_back(b.convert(widen, source, kU32));
  if (op == Op::ishl || op == Op::ushr || op == Op::ishr) sources[1] = b.iand(sources[1].value, narrow.bits - 1);
  Value* wide = b.alu(op, sources);
  if (op == Op::bit_reverse) wide = b.ushr(wide, 32 - narrow.bits);
  return alu.type() == narrow ? b.u2u(wide, narrow) : wide;
}

}  // namespace

bool lower_missing_arithmetic(ir::Shader& shader) { return ir::rewrite(shader, lower_missing); }

bool lower_narrow_arithmetic(ir::Shader& shader) { return ir::rewrite(shader, lower_narrow); }

}  // namespace tachylite::passes
