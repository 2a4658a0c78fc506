// Integer arithmetic. A result's register holds anything above the type's width, so only the operations that can see
// those bits extend their sources.
#include <array>
#include <bit>
#include <utility>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/libresoc/builder.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::libresoc::backend {
namespace {

using ir::kU32;
using ir::kU64;
using ir::Op;
using machine::literal;

/// The M field of `minmax`.
constexpr int kMax = 1;
constexpr int kSigned = 2;
constexpr int kWords = 4;

std::optional<int64_t> short_immediate(const Value& value, int64_t sign = 1) {
  if (!value.bits) return std::nullopt;
  const int64_t number = sign_extend(*value.bits * sign, value.type.bits);
  return number == static_cast<int16_t>(number) ? std::optional(number) : std::nullopt;
}

/// Bits `first` to `last` of a word, as Power numbers them.
uint32_t word_mask(int first, int last) { return static_cast<uint32_t>(low_bits(32 - first) & ~low_bits(31 - last)); }

bool is_one_run(uint64_t bits) { return bits == (low_bits(std::bit_width(bits)) & ~low_bits(std::countr_zero(bits))); }

}  // namespace

Value Builder::rotate(const Value& source, int places, uint32_t mask, ir::Type type) {
  Source from = source;
  if (const Computed* earlier = made_by(source, Opcode::rlwinm)) {
    const auto field = [&](size_t index) { return earlier->sources[index].operand.value; };
    const uint32_t both = mask & std::rotl(word_mask(field(2), field(3)), places);
    if (both == 0) return constant(type, 0);
    if (is_one_run(both)) {
      from = earlier->sources[0];
      places = (places + field(1)) % 32;
      mask = both;
    }
  }
  return compute_extended(Opcode::rlwinm, type, {from, places, std::countl_zero(mask), 31 - std::countr_zero(mask)});
}

Value Builder::add_integers(const Value& a, const Value& b) {
  for (const auto& [product, addend] : {std::pair(a, b), std::pair(b, a)}) {
    const Computed* factors = made_by(product, a.type.bits == 64 ? Opcode::mulld : Opcode::mullw);
    // A scalar product is not worth making again in every lane.
    if (factors != nullptr && (product.varies || !addend.varies)) {
      return compute(Opcode::maddld, a.type, {factors->sources[0], factors->sources[1], addend});
    }
  }
  return compute(Opcode::add, a.type, {a, b});
}

Value Builder::zero_extend(const Value& source) {
  if (source.bits) return u64(*source.bits);
  if (source.is_extended || source.type.bits == 64) return as(source, kU64);
  return rotate(source, 0, low_bits(source.type.bits), kU64);
}

Value Builder::sign_extend(const Value& source) {
  const unsigned bits = source.type.bits;
  if (source.bits) return u64(tachylite::sign_extend(*source.bits, bits));
  if (bits == 64) return source;
  return compute(bits == 8 ? Opcode::extsb : bits == 16 ? Opcode::extsh : Opcode::extsw, kU64, {source});
}

Value Builder::widen(const Value& source, bool is_signed) {
  if (source.type.bits >= 32) return source;
  return as(is_signed ? sign_extend(source) : zero_extend(source), kU32);
}

Value Builder::alu(Op op, const Value& a, uint64_t b) {
  return alu(op, a, constant(ir::alu_source_type(op, 1, a.type), b));
}

Value Builder::alu(Op op, const Value& a, const Value& b, const Value& c) {
  const ir::OpInfo& info = ir::op_info(op);
  if (op == Op::mov) return a;
  if (op == Op::select) return select(a, b, c);
  if (info.has(ir::Property::Expands)) fail("{} reached the back end", ir::name_of(op));
  if (a.bits && (info.operand_count < 2 || b.bits) && (info.operand_count < 3 || c.bits)) {
    const std::array<ir::ConstantBits, 3> sources = {{{*a.bits}, {b.bits.value_or(0)}, {c.bits.value_or(0)}}};
    const ir::Type type = ir::alu_result_type(op, a.type);
    return constant(type, ir::evaluate_alu(op, a.type, type, sources)[0]);
  }
  if (a.bits && info.has(ir::Property::Commutes) && !a.type.is_float()) return alu(op, b, a);
  if (is_comparison(op)) {
    if (a.type.is_bool()) return compute(op == Op::ieq ? Opcode::eqv : Opcode::xor_, ir::kBool, {a, b});
    return to_boolean(compare(op, a, b));
  }
  return a.type.is_float() ? float_alu(op, a, b, c) : integer_alu(op, a, b);
}

Value Builder::integer_alu(Op op, const Value& a, const Value& b) {
  const ir::Type type = a.type;
  const bool is_wide = type.bits == 64;
  switch (op) {
    case Op::iadd:
    case Op::isub:
      if (b.bits == 0) return a;
      if (const auto addend = short_immediate(b, op == Op::iadd ? 1 : -1))
        return compute(Opcode::addi, type, {a, *addend});
      return op == Op::iadd ? add_integers(a, b) : compute(Opcode::subf, type, {b, a});
    case Op::imul:
      if (b.bits && std::has_single_bit(*b.bits)) return alu(Op::ishl, a, std::countr_zero(*b.bits));
      if (const auto factor = short_immediate(b)) return compute(Opcode::mulli, type, {a, *factor});
      return compute(is_wide ? Opcode::mulld : Opcode::mullw, type, {a, b});
    case Op::umul_high:
    case Op::imul_high: {
      const bool is_signed = op == Op::imul_high;
      if (is_wide) return compute(is_signed ? Opcode::mulhd : Opcode::mulhdu, type, {a, b});
      if (type.bits == 32) return compute(is_signed ? Opcode::mulhw : Opcode::mulhwu, type, {a, b});
      const Value x = widen(a, is_signed);
      return as(alu(Op::ushr, alu(Op::imul, x, widen(b, is_signed)), type.bits), type);
    }
    case Op::udiv:
    case Op::urem:
    case Op::idiv:
    case Op::irem: return divide(op, a, b);
    case Op::ineg: return compute(Opcode::neg, type, {a});
    case Op::iabs: return alu(Op::imax, a, alu(Op::ineg, a));
    case Op::umin:
    case Op::umax:
    case Op::imin:
    case Op::imax: {
      const bool is_signed = op == Op::imin || op == Op::imax;
      const int mode =
          (op == Op::umax || op == Op::imax ? kMax : 0) + (is_signed ? kSigned : 0) + (is_wide ? 0 : kWords);
      Value result = compute(Opcode::minmax, type, {widen(a, is_signed), widen(b, is_signed), mode});
      result.is_extended = type.bits == 32 && a.is_extended && b.is_extended;
      return result;
    }
    case Op::uadd_sat: return alu(Op::iadd, alu(Op::umin, a, alu(Op::inot, b)), b);
    case Op::iadd_sat: {
      const Value sum = alu(Op::iadd, a, b);
      const Value limit = alu(Op::ixor, alu(Op::ishr, a, type.bits - 1), low_bits(type.bits - 1));
      const Value differs = alu(Op::ixor, a, sum);
      const Value overflow = alu(Op::iand, differs, alu(Op::ixor, b, sum));
      return select(compare(Op::ilt, overflow, constant(type, 0)), limit, sum);
    }
    case Op::iand:
    case Op::ior:
    case Op::ixor: return logic(op, a, b);
    case Op::inot: return compute(Opcode::nor, type, {a, a});
    case Op::ishl:
    case Op::ushr:
    case Op::ishr: return shift(op, a, b);
    case Op::bit_count: return compute_extended(Opcode::popcntd, kU32, {zero_extend(a)});
    case Op::find_lsb: {
      const Value count = compute(Opcode::cnttzd, kU32, {a});
      return select(compare(Op::ieq, a, constant(type, 0)), u32(UINT32_MAX), count);
    }
    case Op::ufind_msb: return alu(Op::isub, u32(63), compute(Opcode::cntlzd, kU32, {zero_extend(a)}));
    case Op::bit_reverse: return reverse_bits(a);
    default: return halves_alu(op, a, b);
  }
}

Value Builder::logic(Op op, const Value& a, const Value& b) {
  const ir::Type type = a.type;
  const uint64_t bits = b.bits.value_or(0);
  if (b.bits == 0) return op == Op::iand ? b : a;
  if (b.bits == low_bits(type.bits)) return op == Op::iand ? a : op == Op::ior ? b : alu(Op::inot, a);
  if (b.bits && op == Op::iand) {
    // `andi.` would write a CR field for each lane. A run of ones is a rotation's mask instead.
    if (is_one_run(bits) && bits <= UINT32_MAX) return rotate(a, 0, bits, type);
    if (is_one_run(bits) && bits % 2 != 0) return compute(Opcode::rldicl, type, {a, 0, std::countl_zero(bits)});
  }
  const bool is_immediate = b.bits && op != Op::iand && bits <= UINT16_MAX;
  Value result = is_immediate ? compute(op == Op::ior ? Opcode::ori : Opcode::xori, type, {a, bits})
                              : compute(op == Op::iand  ? Opcode::and_
                                        : op == Op::ior ? Opcode::or_
                                                        : Opcode::xor_,
                                        type, {a, b});
  result.is_extended = op == Op::iand ? a.is_extended || b.is_extended : a.is_extended && b.is_extended;
  return result;
}

Value Builder::shift(Op op, const Value& a, const Value& count) {
  const ir::Type type = a.type;
  const bool is_wide = type.bits == 64;
  Value result;
  if (!count.bits) {
    const Value places = alu(Op::iand, count, type.bits - 1);
    const Opcode word = op == Op::ishl ? Opcode::slw : op == Op::ushr ? Opcode::srw : Opcode::sraw;
    const Opcode wide = op == Op::ishl ? Opcode::sld : op == Op::ushr ? Opcode::srd : Opcode::srad;
    result = compute(is_wide ? wide : word, type, {op == Op::ishl ? a : widen(a, op == Op::ishr), places});
  } else if (const int places = static_cast<int>(*count.bits % type.bits); places == 0) {
    return a;
  } else if (op == Op::ishr) {
    result = compute(is_wide ? Opcode::sradi : Opcode::srawi, type, {widen(a, true), places});
  } else if (op == Op::ishl) {
    result = is_wide ? compute(Opcode::rldicr, type, {a, places, 63 - places})
                     : rotate(a, places, UINT32_MAX << places, type);
  } else {
    result = is_wide ? compute(Opcode::rldicl, type, {a, 64 - places, places})
                     : rotate(a, 32 - places, low_bits(type.bits - places), type);
  }
  result.is_extended = op == Op::ushr || (op == Op::ishl && type.bits == 32);
  return result;
}

// Power leaves the results of the two bad divisors undefined, and does not trap on them.
Value Builder::divide(Op op, const Value& a, const Value& b) {
  constexpr Opcode kOpcodes[2][2][2] = {{{Opcode::divwu, Opcode::divdu}, {Opcode::divw, Opcode::divd}},
                                        {{Opcode::moduw, Opcode::modud}, {Opcode::modsw, Opcode::modsd}}};
  const ir::Type type = a.type;
  const bool is_signed = op == Op::idiv || op == Op::irem;
  const bool is_remainder = op == Op::urem || op == Op::irem;
  const Value ones = constant(type, ~uint64_t{0});
  const Value zero = constant(type, 0);
  Value result =
      compute(kOpcodes[is_remainder][is_signed][type.bits == 64], type, {widen(a, is_signed), widen(b, is_signed)});
  if (is_signed && (!b.bits || b.bits == ones.bits)) {
    const Value by_minus_one = is_remainder ? zero : alu(Op::ineg, a);
    result = select(compare(Op::ieq, b, ones), by_minus_one, result);
  }
  return b.bits.value_or(0) != 0 ? result : select(compare(Op::ieq, b, zero), ones, result);
}

Value Builder::reverse_bits(const Value& source) {
  Value result = source;
  for (unsigned width = 1; width < source.type.bits; width *= 2) {
    const uint64_t lower_parts = ~uint64_t{0} / ((uint64_t{1} << width) + 1);
    const Value raised = alu(Op::ishl, alu(Op::iand, result, lower_parts), width);
    result = alu(Op::ior, raised, alu(Op::iand, alu(Op::ushr, result, width), lower_parts));
  }
  return result;
}

Value Builder::halves_alu(Op op, const Value& a, const Value& b) {
  const auto upper = [&](const Value& source) { return alu(Op::ushr, source, 16); };
  // The lower half is `lower` rotated left.
  const auto join = [&](const Value& upper_half, const Value& lower, int rotation) {
    const Value result = new_value(kU32, upper_half.varies || lower.varies);
    assign(result, upper_half);
    add(Kind::pure, Opcode::rlwimi,
        {machine::update(result.reg), machine::use(lower.reg), literal(rotation), literal(16), literal(31)},
        result.varies ? arithmetic_lanes : Predicate{});
    return result;
  };
  switch (op) {
    case Op::iadd_2x16:
    case Op::isub_2x16: {
      const Op whole = op == Op::iadd_2x16 ? Op::iadd : Op::isub;
      const Value upper_half = alu(whole, a, alu(Op::iand, b, 0xffff0000));
      return join(upper_half, alu(whole, a, b), 0);
    }
    case Op::imul_2x16: {
      const Value x = alu(Op::iand, a, 0xffff0000);
      const Value upper_half = alu(Op::imul, x, upper(b));
      return join(upper_half, alu(Op::imul, a, b), 0);
    }
    case Op::umul_high_2x16: {
      const Value x = upper(a);
      const Value upper_half = alu(Op::imul, x, upper(b));
      const Value y = alu(Op::iand, a, 0xffff);
      return join(upper_half, alu(Op::imul, y, alu(Op::iand, b, 0xffff)), 16);
    }
    case Op::idot_2x16: {
      const Value x = alu(Op::ishr, a, 16);
      const Value uppers = alu(Op::imul, x, alu(Op::ishr, b, 16));
      return compute(Opcode::maddld, kU32, {sign_extend(as(a, ir::kU16)), sign_extend(as(b, ir::kU16)), uppers});
    }
    default: fail("the Libre-SOC back end has no code for {}", ir::name_of(op));
  }
}

}  // namespace tachylite::libresoc::backend
