// The core arithmetic that only kernels have, or that is stricter in them: conversions that saturate or round another
// way, the classes of floats, and exact remainders.
#include <cmath>
#include <limits>

#include "base/bits.h"
#include "compiler/library/math_exact.h"
#include "compiler/library/math_numeric.h"
#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

std::optional<uint32_t> rounding_mode(const Reader& r, const Instruction& in) {
  return r.module.decorations(in.result).find(spv::DecorationFPRoundingMode);
}

/// Takes the float that is nearest to a number, and on which side of it that lies.
Value* round_directed(ir::Builder& b, Value* nearest, Value* is_above, Value* is_below, uint32_t mode) {
  Value* bits = b.bitcast(nearest, nearest->type().as_uint());
  Value* is_negative = b.ilt(bits, 0);
  Value* is_wrong = mode == spv::FPRoundingModeRTP   ? is_below
                    : mode == spv::FPRoundingModeRTN ? is_above
                                                     : b.select(is_negative, is_below, is_above);
  // One more in the bits is the next float away from zero.
  Value* goes_outwards = b.ieq(is_negative, is_above);
  Value* step = b.select(goes_outwards, b.constant(bits->type(), 1), -1);
  return b.bitcast(b.iadd(bits, b.select(is_wrong, step, 0)), nearest->type());
}

Value* integer_to_float(ir::Builder& b, Value* x, ir::Type type, bool is_signed, uint32_t mode) {
  Value* nearest = b.convert(is_signed ? Op::i2f : Op::u2f, x, type);
  if (mode == spv::FPRoundingModeRTE) return nearest;
  Value* back = b.convert(is_signed ? Op::f2i : Op::f2u, nearest, x->type());
  const Op less = is_signed ? Op::ilt : Op::ult;
  // The way back saturates, which hides that the largest integers round up.
  Value* is_past_all = b.fle(std::ldexp(1.0, x->type().bits - (is_signed ? 1 : 0)), nearest);
  Value* is_above = b.ior(is_past_all, b.alu(less, {x, back}));
  return round_directed(b, nearest, is_above, b.alu(less, {back, x}), mode);
}

Value* float_to_integer(ir::Builder& b, Value* x, ir::Type type, bool is_signed, uint32_t mode) {
  if (mode == spv::FPRoundingModeRTE) x = b.fround_even(x);
  if (mode == spv::FPRoundingModeRTP) x = b.fceil(x);
  if (mode == spv::FPRoundingModeRTN) x = b.ffloor(x);
  return b.convert(is_signed ? Op::f2i : Op::f2u, x, type);
}

Value* saturate(ir::Builder& b, Value* x, bool from_signed, ir::Type type, bool to_signed) {
  const uint64_t most = low_bits(type.bits - (to_signed ? 1 : 0));
  const bool may_exceed = most < low_bits(x->type().bits - (from_signed ? 1 : 0));
  if (from_signed && (may_exceed || !to_signed)) x = b.imax(x, to_signed ? ~most : 0);
  if (may_exceed) x = b.alu(from_signed ? Op::imin : Op::umin, {x, most});
  return b.convert(from_signed ? Op::i2i : Op::u2u, x, type);
}

/// Null for any other instruction, here and below.
Value* build_conversion(Reader& r, const Instruction& in) {
  const auto saturated = [&](bool from_signed, bool to_signed) {
    return saturate(r.b, r.value(in[0]), from_signed, r.result_value_type(), to_signed);
  };
  switch (in.opcode) {
    case spv::OpConvertFToU:
    case spv::OpConvertFToS:
      return float_to_integer(r.b, r.value(in[0]), r.result_value_type(), in.opcode == spv::OpConvertFToS,
                              rounding_mode(r, in).value_or(spv::FPRoundingModeRTZ));
    case spv::OpConvertUToF:
    case spv::OpConvertSToF:
      return integer_to_float(r.b, r.value(in[0]), r.result_value_type(), in.opcode == spv::OpConvertSToF,
                              rounding_mode(r, in).value_or(spv::FPRoundingModeRTE));
    case spv::OpFConvert:
      return narrow_float(r.b, r.value(in[0]), r.result_value_type(),
                          rounding_mode(r, in).value_or(spv::FPRoundingModeRTE));
    case spv::OpUConvert:
    case spv::OpSConvert:
      if (!r.module.decorations(in.result).has(spv::DecorationSaturatedConversion)) return nullptr;
      return saturated(in.opcode == spv::OpSConvert, in.opcode == spv::OpSConvert);
    case spv::OpSatConvertSToU: return saturated(true, false);
    case spv::OpSatConvertUToS: return saturated(false, true);
    default: return nullptr;
  }
}

Value* is_finite(ir::Builder& b, Value* x) { return b.flt(b.fabs(x), std::numeric_limits<double>::infinity()); }

Value* build_test(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  switch (in.opcode) {
    case spv::OpIsFinite: return is_finite(b, r.value(in[0]));
    case spv::OpIsNormal: {
      Value* x = r.value(in[0]);
      const unsigned bits = x->type().bits;
      Value* is_large_enough = b.fle(bits == 16 ? 0x1p-14 : bits == 32 ? 0x1p-126 : 0x1p-1022, b.fabs(x));
      return b.iand(is_large_enough, is_finite(b, x));
    }
    case spv::OpSignBitSet: return library::has_sign(b, r.value(in[0]));
    case spv::OpOrdered:
    case spv::OpUnordered: {
      Value* first = library::is_nan(b, r.value(in[0]));
      Value* either = b.ior(first, library::is_nan(b, r.value(in[1])));
      return in.opcode == spv::OpOrdered ? b.inot(either) : either;
    }
    default: return nullptr;
  }
}

Value* build_remainder(Reader& r, const Instruction& in) {
  if (in.opcode != spv::OpFRem) return nullptr;
  Value* x = r.value(in[0]);
  return library::exact_fmod(r.b, x, r.value(in[1], x->type()));
}

}  // namespace

Value* narrow_float(ir::Builder& b, Value* x, ir::Type type, uint32_t mode) {
  Value* nearest = b.f2f(x, type);
  if (mode == spv::FPRoundingModeRTE || type.bits >= x->type().bits) return nearest;
  Value* back = b.f2f(nearest, x->type());
  Value* is_above = b.flt(x, back);
  return round_directed(b, nearest, is_above, b.flt(back, x), mode);
}

bool read_kernel_arithmetic(Reader& r, const Instruction& in) {
  for (const auto build : {build_conversion, build_test, build_remainder}) {
    if (Value* result = build(r, in)) {
      r.define(result);
      return true;
    }
  }
  if (in.opcode != spv::OpLessOrGreater) return read_arithmetic(r, in);
  Instruction same = in;
  same.opcode = spv::OpFOrdNotEqual;
  return read_arithmetic(r, same);
}

}  // namespace tachylite::spirv
