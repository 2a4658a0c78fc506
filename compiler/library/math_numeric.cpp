#include "compiler/library/math_numeric.h"

#include <limits>

#include "base/bits.h"
#include "compiler/library/math_float.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::Value;
using ir::Values;

/// The field's value that stands for one.
double unit_of(unsigned field_bits, Normalized encoding) {
  return static_cast<double>(low_bits(encoding == Normalized::snorm ? field_bits - 1 : field_bits));
}

/// A shift by the whole width would wrap round to none, so an empty field is a case of its own.
Value* unless_empty(Builder& b, Value* count, Value* field) { return b.select(b.ieq(count, 0), 0, field); }

Value* low_ones(Builder& b, ir::Type type, Value* count) {
  Value* ones = b.all_ones(type.scalar());
  return unless_empty(b, count, b.ushr(ones, b.isub(type.bits, count)));
}

}  // namespace

Value* is_nan(Builder& b, Value* x) { return b.fne(x, x); }

Value* is_infinite(Builder& b, Value* x) { return b.feq(b.fabs(x), std::numeric_limits<double>::infinity()); }

Value* float_sign(Builder& b, Value* x) {
  Value* unless_positive = b.select(b.flt(x, 0), -1, x);
  return b.select(b.flt(0, x), 1, unless_positive);
}

Value* prefer_number(Builder& b, ir::Op op, Value* x, Value* y) {
  Value* chosen = b.alu(op, {x, y});  // This is y if either is a NaN.
  return b.select(is_nan(b, y), x, chosen);
}

Value* smooth_step(Builder& b, Value* low, Value* high, Value* x) {
  Value* width = b.fsub(high, low);
  Value* t = b.fclamp(b.fdiv(b.fsub(x, low), width), 0, 1);
  Value* square = b.fmul(t, t);
  return b.fmul(square, b.ffma(t, -2, 3));
}

Value* signed_fraction(Builder& b, Value* x) {
  Value* magnitude = b.fabs(x);
  Value* fraction = b.fsub(magnitude, b.ftrunc(magnitude));
  return with_sign(b, b.select(is_infinite(b, x), 0, fraction), x);
}

Value* float_remainder(Builder& b, Value* x, Value* y, ir::Op rounding) {
  // The quotient of two half floats overflows long before their remainder loses its meaning.
  if (x->type().bits == 16) {
    return as_floats(b, x, [&](Value* wide) { return float_remainder(b, wide, b.f2f(y, ir::kF32), rounding); });
  }
  return b.fsub(x, b.fmul(y, b.alu(rounding, {b.fdiv(x, y)})));
}

Value* signed_modulo(Builder& b, Value* x, Value* y) {
  Value* remainder = b.irem(x, y);
  Value* signs_differ = b.ilt(b.ixor(remainder, y), 0);
  Value* needs_turn = b.iand(signs_differ, b.ine(remainder, 0));
  return b.select(needs_turn, b.iadd(remainder, y), remainder);
}

Value* narrow_towards_zero(Builder& b, Value* x, ir::Type type) {
  Value* nearest = b.f2f(x, type);
  Value* magnitude = b.fabs(x);
  Value* went_outwards = b.flt(magnitude, b.fabs(b.f2f(nearest, x->type())));
  // One less in the bits is the next float towards zero, from infinity too.
  Value* step = b.u2u(went_outwards, type.as_uint());
  return b.bitcast(b.isub(b.bitcast(nearest, type.as_uint()), step), type);
}

Value* quantize_to_half(Builder& b, Value* x) {
  constexpr double kLeastNormalHalf = 0x1p-14;
  Value* magnitude = b.fabs(x);
  Value* rounded = b.f2f(b.f2f(magnitude, ir::kF16), x->type());
  return with_sign(b, b.select(b.flt(magnitude, kLeastNormalHalf), 0, rounded), x);
}

Value* extract_bits(Builder& b, Value* x, Value* offset, Value* count, bool is_signed) {
  if (!is_signed) {
    Value* mask = low_ones(b, x->type(), count);
    return b.iand(b.ushr(x, offset), mask);
  }
  Value* spare = b.isub(x->type().bits, count);
  return unless_empty(b, count, b.ishr(b.ishl(x, b.isub(spare, offset)), spare));
}

Value* insert_bits(Builder& b, Value* x, Value* field, Value* offset, Value* count) {
  Value* mask = b.ishl(low_ones(b, x->type(), count), offset);
  Value* kept = b.iand(x, b.inot(mask));
  return b.ior(kept, b.iand(b.ishl(field, offset), mask));
}

Value* pack_normalized(Builder& b, Value* vector, Normalized encoding) {
  const unsigned field_bits = 32 / vector->type().components;
  Value* clamped = b.fclamp(vector, encoding == Normalized::snorm ? -1 : 0, 1);
  Values fields =
      b.components(b.iand(b.f2i_round(b.fmul(clamped, unit_of(field_bits, encoding))), low_bits(field_bits)));
  for (unsigned index = 1; index < fields.size(); ++index) fields[index] = b.ishl(fields[index], index * field_bits);
  return b.combine(ir::Op::ior, b.vec(fields));
}

Value* unpack_normalized(Builder& b, Value* packed, unsigned count, Normalized encoding) {
  const unsigned field_bits = 32 / count;
  const bool is_signed = encoding == Normalized::snorm;
  Value* width = b.u32(field_bits);
  Values fields(count);
  for (unsigned index = 0; index < count; ++index) {
    fields[index] = extract_bits(b, packed, b.u32(index * field_bits), width, is_signed);
  }
  Value* scaled = b.fdiv(b.i2f(b.vec(fields), ir::kF32), unit_of(field_bits, encoding));
  return is_signed ? b.fmax(scaled, -1) : scaled;
}

}  // namespace tachylite::library
