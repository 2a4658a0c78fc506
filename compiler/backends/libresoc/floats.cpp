// Float arithmetic, and conversions. Half floats are computed as singles, and converted in code.
#include <bit>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/libresoc/builder.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::libresoc::backend {
namespace {

using ir::kF16;
using ir::kF32;
using ir::kF64;
using ir::kU32;
using ir::kU64;
using ir::Op;

/// The M field of `fminmax`: the modes that are C's conditional expressions.
constexpr int kConditionalMin = 3;
constexpr int kConditionalMax = 11;

/// The CVM field of `cffpr`. All saturate; the first two take a NaN to the lowest integer.
constexpr int kRound = 0;
constexpr int kTruncate = 1;
constexpr int kTruncateNanToZero = 3;

/// The IT field of conversions.
int integer_kind(ir::Type type, bool is_signed) { return (type.bits == 64 ? 2 : 0) + (is_signed ? 0 : 1); }

}  // namespace

Value Builder::float_alu(Op op, const Value& a, const Value& b, const Value& c) {
  const ir::Type type = a.type;
  if (type == kF16) {
    if (op == Op::fneg) return as(alu(Op::ixor, as(a, ir::kU16), 0x8000), kF16);
    if (op == Op::fabs) return as(alu(Op::iand, as(a, ir::kU16), 0x7fff), kF16);
    const auto widened = [&](const Value& half) { return half.reg != machine::Reg::none ? from_half(half) : half; };
    const Value x = widened(a);
    const Value y = widened(b);
    return to_half(float_alu(op, x, y, widened(c)));
  }
  const bool is_single = type == kF32;
  switch (op) {
    case Op::fadd: return compute(is_single ? Opcode::fadds : Opcode::fadd, type, {a, b});
    case Op::fsub: return compute(is_single ? Opcode::fsubs : Opcode::fsub, type, {a, b});
    case Op::fmul: return compute(is_single ? Opcode::fmuls : Opcode::fmul, type, {a, b});
    case Op::fdiv: return compute(is_single ? Opcode::fdivs : Opcode::fdiv, type, {a, b});
    case Op::ffma: return compute(is_single ? Opcode::fmadds : Opcode::fmadd, type, {a, b, c});
    case Op::fsqrt: return compute(is_single ? Opcode::fsqrts : Opcode::fsqrt, type, {a});
    case Op::fneg: return compute(Opcode::fneg, type, {a});
    case Op::fabs: return compute(Opcode::fabs, type, {a});
    case Op::fmin: return compute(Opcode::fminmax, type, {a, b, kConditionalMin});
    case Op::fmax: return compute(Opcode::fminmax, type, {a, b, kConditionalMax});
    case Op::ffloor: return compute(Opcode::frim, type, {a});
    case Op::fceil: return compute(Opcode::frip, type, {a});
    case Op::ftrunc: return compute(Opcode::friz, type, {a});
    case Op::fround_even: {
      // `frin` rounds ties away from zero. Adding 2^52 leaves no fraction, and larger numbers have none.
      const Value big = real(0x1p52);
      const Value magnitude = compute(Opcode::fabs, kF64, {a});
      const Value whole = alu(Op::fsub, alu(Op::fadd, magnitude, big), big);
      return compute(Opcode::fsel, type, {alu(Op::fsub, big, magnitude), compute(Opcode::fcpsgn, kF64, {a, whole}), a});
    }
    case Op::f2i_trunc:
    case Op::f2i_round: {
      // No single is exactly the largest integer, so that result means overflow.
      const Value whole = compute(Opcode::cffpr, kU32, {a, op == Op::f2i_trunc ? kTruncate : kRound, 0});
      return select(compare(Op::ieq, whole, u32(INT32_MAX)), u32(0x80000000), whole);
    }
    default: fail("the Libre-SOC back end has no code for {}", ir::name_of(op));
  }
}

// Moved to a single's place, the bits are the value but for the exponent's bias, denormals included.
Value Builder::from_half(const Value& half) {
  if (half.bits) return constant(kF32, ir::float_to_bits(ir::float_from_bits(*half.bits, kF16), kF32));
  const Value magnitude = compute(Opcode::rlwinm, kU32, {half, 13, 4, 18});
  const Value special = compute(Opcode::oris, kU32, {magnitude, 0x7f80});
  const Value bits = select(compare(Op::ult, magnitude, u32(0x7c00 << 13)), magnitude, special);
  const Value with_sign = alu(Op::ior, bits, compute(Opcode::rlwinm, kU32, {half, 16, 0, 0}));
  return alu(Op::fmul, bitcast(with_sign, kF32), constant(kF32, std::bit_cast<uint32_t>(0x1p112f)));
}

// Adding a power of two whose last place is the half's rounds once, and leaves the significand in the sum's low bits.
Value Builder::to_half(const Value& source) {
  constexpr auto kSmallestNormal = std::bit_cast<uint64_t>(0x1p-14);
  constexpr unsigned kExtraBits = 52 - 10;
  const Value x = {source.reg, kF64, source.varies};
  const Value magnitude = alu(Op::fmin, alu(Op::fabs, x), real(0x1p16));
  const Value power = alu(Op::umax, alu(Op::iand, bitcast(magnitude, kU64), ~low_bits(52)), kSmallestNormal);
  const Value sum = alu(Op::fadd, magnitude, bitcast(alu(Op::iadd, power, uint64_t{kExtraBits} << 52), kF64));
  const Value exponent = alu(Op::ushr, alu(Op::isub, power, kSmallestNormal), kExtraBits);
  const Value number = alu(Op::iadd, alu(Op::iand, bitcast(sum, kU64), 0xfff), exponent);

  const Value bits = bitcast(x, kU64);
  const Value nan = alu(Op::ior, alu(Op::iand, alu(Op::ushr, bits, kExtraBits), 0x3ff), 0x7e00);
  const Value unsigned_half = select(compare(Op::feq, x, x), number, nan);
  return as(alu(Op::ior, unsigned_half, alu(Op::iand, alu(Op::ushr, bits, 48), 0x8000)), kF16);
}

Value Builder::bitcast(const Value& source, ir::Type type) {
  if (source.bits) return constant(type, *source.bits);
  if (type == source.type || type.bits < 32) return as(source, type);
  if (type.is_float()) return compute(type == kF32 ? Opcode::mtfprs : Opcode::mtfpr, type, {source});
  return compute_extended(type == kU32 ? Opcode::mffprs : Opcode::mffpr, type, {source});
}

Value Builder::float_to_integer(const Value& source, ir::Type type, bool is_signed) {
  Value whole = compute(Opcode::cffpr, type.bits == 64 ? kU64 : kU32,
                        {source, kTruncateNanToZero, integer_kind(type, is_signed)});
  whole.is_extended = !is_signed;
  if (type.bits >= 32) return whole;
  if (!is_signed) return as(alu(Op::umin, whole, low_bits(type.bits)), type);
  return as(alu(Op::imax, alu(Op::imin, whole, low_bits(type.bits - 1)), ~low_bits(type.bits - 1)), type);
}

Value Builder::convert(Op op, const Value& source, ir::Type type) {
  if (op == Op::bitcast || (op == Op::f2f && source.type == type)) return bitcast(source, type);
  if (source.type == kF16) return convert(op, from_half(source), type);
  if (type == kF16) return to_half(op == Op::f2f ? source : convert(op, source, kF64));
  switch (op) {
    case Op::u2u:
    case Op::i2i: {
      if (source.type.is_bool()) return select(source, constant(type, 1), constant(type, 0));
      if (type.bits <= source.type.bits) return as(source, type);
      Value result = as(op == Op::u2u ? zero_extend(source) : sign_extend(source), type);
      result.is_extended = op == Op::u2u;
      return result;
    }
    case Op::u2f:
    case Op::i2f:
      return compute(type == kF32 ? Opcode::ctfprs : Opcode::ctfpr, type,
                     {widen(source, op == Op::i2f), integer_kind(source.type, op == Op::i2f)});
    case Op::f2u:
    case Op::f2i: return float_to_integer(source, type, op == Op::f2i);
    default: return type == kF32 ? compute(Opcode::frsp, type, {source}) : Value{source.reg, type, source.varies};
  }
}

}  // namespace tachylite::libresoc::backend
