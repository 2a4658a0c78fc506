// Float arithmetic, and conversions. Half floats are added, multiplied and compared as they are, and otherwise
// computed as singles.
#include <bit>
#include <cmath>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/intel/builder.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::intel::backend {
namespace {

using ir::kF16;
using ir::kF32;
using ir::kF64;
using ir::kU32;
using ir::Op;

Value magnitude_of(Value value) {
  if (value.bits) return constant(value.type, *value.bits & low_bits(value.type.bits - 1));
  value.negate = false;
  value.absolute = true;
  return value;
}

bool needs_single(Op op) {
  return op == Op::fdiv || op == Op::ffma || op == Op::fsqrt || (op >= Op::ffloor && op <= Op::fround_even);
}

}  // namespace

Value Builder::math(MathFunction function, ir::Type type, std::vector<Source> sources, bool is_signed) {
  for (Source& source : sources) source.value = packed(source.value);
  if (sources.size() == 1 && sources[0].value.bits) sources[0].value = constant_in_register(sources[0].value);
  return compute({.opcode = Opcode::math, .function = function}, type, std::move(sources), {}, is_signed);
}

// Three sources are encoded in Align16 mode, where results start at 16 bytes and a double cannot be replicated.
Value Builder::multiply_add(const Value& a, const Value& b, const Value& c) {
  const bool varies = a.varies || b.varies || c.varies;
  std::vector<Source> sources = {c, a, b};
  for (Source& source : sources) {
    const bool spreads = varies && a.type == kF64 && !source.value.varies;
    source.value = spreads ? in_registers(source.value, true) : packed(source.value);
  }
  if (varies) return compute(Opcode::mad, a.type, std::move(sources));
  const Value result = new_run(1, a.type, false);
  add(unmasked(Opcode::mad, 1), {.destination = result, .sources = std::move(sources)});
  return result;
}

Value Builder::extreme(Op op, const Value& a, const Value& b) {
  return a.bits ? min_max(op == Op::fmin, b, a) : min_max(op == Op::fmin, a, b);
}

Value Builder::float_alu(Op op, const Value& a, const Value& b, const Value& c) {
  const ir::Type type = a.type;
  if (type == kF16 && needs_single(op)) {
    const auto widened = [&](const Value& half) { return half.type == kF16 ? convert(Op::f2f, half, kF32) : half; };
    const Value x = widened(a);
    const Value y = widened(b);
    return convert(Op::f2f, float_alu(op, x, y, widened(c)), kF16);
  }
  switch (op) {
    case Op::fadd: return compute(Opcode::add, type, {a, b});
    case Op::fsub: return alu(Op::fadd, a, negated(b));
    case Op::fmul: return compute(Opcode::mul, type, {a, b});
    case Op::ffma: return multiply_add(a, b, c);
    case Op::fneg: return negated(a);
    case Op::fabs: return magnitude_of(a);
    case Op::fdiv:
      return a.bits == std::bit_cast<uint32_t>(1.0f) ? math(MathFunction::inv, type, {b})
                                                     : math(MathFunction::fdiv, type, {a, b});
    case Op::fsqrt: return math(MathFunction::sqt, type, {a});
    case Op::fsin: return math(MathFunction::sin, type, {a});
    case Op::fcos: return math(MathFunction::cos, type, {a});
    case Op::fexp2: return math(MathFunction::exp, type, {a});
    case Op::flog2: return math(MathFunction::log, type, {a});
    case Op::fmin:
    case Op::fmax: {
      // `sel` prefers a number to a NaN and orders the zeros, which such a constant hides.
      const double limit = ir::float_from_bits(b.bits.value_or(0), type);
      if (limit != 0 && !std::isnan(limit)) return extreme(op, a, b);
      return select(compare(op == Op::fmin ? Condition::lt : Condition::gt, a, b), a, b);
    }
    case Op::ffloor: return compute(Opcode::rndd, type, {a});
    case Op::fceil: return compute(Opcode::rndu, type, {a});
    case Op::ftrunc: return compute(Opcode::rndz, type, {a});
    case Op::fround_even: return compute(Opcode::rnde, type, {a});
    case Op::f2i_trunc:
    case Op::f2i_round: {
      const Value whole = convert(Op::f2i, op == Op::f2i_round ? alu(Op::fround_even, a) : a, kU32);
      // The conversion saturates, which is right only below.
      return select(alu(Op::flt, a, std::bit_cast<uint32_t>(0x1p31f)), whole, u32(0x80000000));
    }
    case Op::feq: return compare(Condition::eq, a, b);
    case Op::fne: return compare(Condition::ne, a, b);
    case Op::flt: return compare(Condition::lt, a, b);
    case Op::fle: return compare(Condition::le, a, b);
    default: fail("the Gen9 back end has no code for {}", ir::name_of(op));
  }
}

// A single that is truncated, and made odd where that lost anything, rounds to a half as the double would.
Value Builder::round_to_odd(const Value& wide) {
  const Value nearest = convert(Op::f2f, wide, kF32);
  const Value back = convert(Op::f2f, nearest, kF64);
  const Value excess = convert(Op::u2u, alu(Op::flt, magnitude_of(wide), magnitude_of(back)), kU32);
  const Value truncated = alu(Op::isub, as(nearest, kU32), excess);
  return as(alu(Op::ior, truncated, convert(Op::u2u, alu(Op::fne, back, wide), kU32)), kF32);
}

Value Builder::convert(Op op, const Value& source, ir::Type type) {
  if (source.type == type) return source;
  if (op == Op::bitcast) return as(without_modifiers(source), type);
  if (source.type.is_bool()) return select(source, constant(type, 1), constant(type, 0));
  if (source.bits) {
    const ir::ConstantBits bits{*source.bits};
    return constant(type, ir::evaluate_alu(op, source.type, type, {&bits, 1})[0]);
  }
  // Half floats are converted only to and from singles. Any integer that a half can hold is exact in one.
  if (source.type == kF16 && type != kF32) return convert(op, convert(Op::f2f, source, kF32), type);
  if (type == kF16 && source.type != kF32) {
    return convert(Op::f2f, op == Op::f2f ? round_to_odd(source) : convert(op, source, kF32), kF16);
  }

  const bool is_signed = op == Op::i2i || op == Op::i2f || op == Op::f2i;
  const bool is_resize = op == Op::u2u || op == Op::i2i;
  if (is_resize && type.bits < source.type.bits) return as(source, type);
  if (!is_resize && type.is_uint() && type.bits < 32) return clamp_to(type, is_signed, convert(op, source, kU32));
  // No move goes from a byte to a qword.
  const Value from = source.type.bits == 8 && type.bits == 64 ? extend(source, is_signed) : source;
  return compute({.opcode = Opcode::mov}, type, {signed_if(is_signed, from)}, {}, is_signed);
}

}  // namespace tachylite::intel::backend
