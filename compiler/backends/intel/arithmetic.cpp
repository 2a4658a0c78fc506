// Integers and booleans. The EU widens each source by its type, so narrow values are seldom extended beforehand.
#include <algorithm>
#include <array>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/intel/builder.h"
#include "compiler/ir/names.h"

namespace tachylite::intel::backend {
namespace {

using ir::kBool;
using ir::kU16;
using ir::kU32;
using ir::kU64;
using ir::Op;

/// For an operation whose low bits depend only on its sources' low bits.
Source whole(const Value& value, bool is_signed = false) {
  return signed_if(is_signed, value.type.bits < 32 ? as(value, kU32) : value);
}

Condition mirrored(Condition condition) {
  switch (condition) {
    case Condition::lt: return Condition::gt;
    case Condition::le: return Condition::ge;
    case Condition::gt: return Condition::lt;
    case Condition::ge: return Condition::le;
    default: return condition;
  }
}

}  // namespace

Value Builder::alu(Op op, const Value& a, uint64_t b) {
  return alu(op, a, constant(ir::op_info(op).source_classes[1] == ir::TypeClass::U32 ? kU32 : a.type, b));
}

Value Builder::alu(Op op, const Value& a, const Value& b, const Value& c) {
  if (op == Op::mov) return a;
  if (op == Op::select) return select(a, b, c);
  if (a.bits && !b.bits && ir::op_info(op).has(ir::Property::Commutes)) return alu(op, b, a);
  if (a.type.is_bool()) return boolean_alu(op, a, b);
  return a.type.is_float() ? float_alu(op, a, b, c) : integer_alu(op, a, b);
}

Value Builder::compare(Condition condition, Source a, Source b) {
  if (a.value.bits && !b.value.bits) return compare(mirrored(condition), b, a);
  return compute({.opcode = Opcode::cmp, .condition = condition}, kBool, {a, b});
}

std::optional<Value> Builder::chain_comparison(Op op, const Value& boolean, const Value& comparison) {
  const Computed* found = comparison.negate ? nullptr : made(comparison);
  if (found == nullptr || found->instruction.opcode != Opcode::cmp) return std::nullopt;
  const Computed again = *found;
  const Value result = new_value(kBool, boolean.varies || comparison.varies);
  assign(result, boolean);
  add(again.instruction, {.sources = again.sources,
                          .predicate = op == Op::iand ? result : negated(result),
                          .flag = result,
                          .keeps = true});
  return result;
}

Value Builder::select(const Value& boolean, const Value& a, const Value& b) {
  if (boolean.bits) return *boolean.bits != 0 ? a : b;
  if (a.type.is_bool()) {
    const Value taken = alu(Op::iand, boolean, a);
    return alu(Op::ior, taken, alu(Op::iand, negated(boolean), b));
  }
  if (a.bits && !b.bits) return select(negated(boolean), b, a);
  if (a.has_modifier() || b.has_modifier()) return compute({.opcode = Opcode::sel}, a.type, {a, b}, boolean);
  const ir::Type bits = a.type.as_uint();
  return as(compute({.opcode = Opcode::sel}, bits, {whole(as(a, bits)), whole(as(b, bits))}, boolean), a.type);
}

Value Builder::boolean_alu(Op op, const Value& a, const Value& b) {
  if (op == Op::inot) return negated(a);
  if (op == Op::ieq) return negated(boolean_alu(Op::ine, a, b));
  if (b.bits && (op == Op::iand || op == Op::ior)) return (*b.bits != 0) == (op == Op::iand) ? a : b;
  const Opcode opcode = op == Op::iand ? Opcode::and_ : op == Op::ior ? Opcode::or_ : Opcode::xor_;
  // Only the first source can be a flag register.
  if (!b.bits && bank_of(b) == flags && bank_of(a) != flags) return compute(opcode, kBool, {b, a});
  return compute(opcode, kBool, {a, b});
}

Value Builder::extend(const Value& source, bool is_signed) {
  if (source.type.bits >= 32) return source;
  if (source.bits) return constant(kU32, is_signed ? sign_extend(*source.bits, source.type.bits) : *source.bits);
  return compute({.opcode = Opcode::mov}, kU32, {signed_if(is_signed, source)}, {}, is_signed);
}

Value Builder::min_max(bool is_min, const Source& a, const Source& b) {
  return compute({.opcode = Opcode::sel, .condition = is_min ? Condition::lt : Condition::ge}, a.value.type, {a, b}, {},
                 is_signed(a.type));
}

Value Builder::multiply(const Value& a, const Value& b) {
  if (a.type.bits <= 32) return compute(Opcode::mul, a.type, {whole(a), whole(b)});
  // The multiplier takes dwords, and the product of the high ones is out of range.
  const Value low = compute(Opcode::mul, kU64, {as(a, kU32), as(b, kU32)});
  Value high = alu(Op::iadd, as(low, kU32, 4), alu(Op::imul, as(a, kU32, 4), as(b, kU32)));
  if (as(b, kU32, 4).bits != 0) high = alu(Op::iadd, high, alu(Op::imul, as(a, kU32), as(b, kU32, 4)));
  const Value product = new_value(kU64, low.varies);
  assign(product, low);
  add(form(Opcode::mov, low.varies), {.destination = as(product, kU32, 4), .sources = {high}, .keeps = true});
  return product;
}

Value Builder::join(std::span<const Value> parts) {
  if (parts.size() == 1) return parts[0];
  const ir::Type type = parts[0].type.as_uint();
  const ir::Type wide = type == kU32 ? kU64 : kU32;
  if (std::ranges::all_of(parts, [](const Value& part) { return part.bits.has_value(); })) {
    uint64_t bits = 0;
    for (unsigned index = 0; index < parts.size(); ++index) bits |= parts[index].bits.value_or(0) << index * type.bits;
    return constant(wide, bits);
  }
  const Value joined = new_value(wide, std::ranges::any_of(parts, &Value::varies));
  for (unsigned index = 0; index < parts.size(); ++index) {
    const Value part = as(without_modifiers(parts[index]), type);
    // There are no immediates as narrow as the part.
    add(form(Opcode::mov, joined.varies), {.destination = as(joined, type, index * type.bytes()),
                                           .sources = {part.bits ? constant_in_register(part) : part},
                                           .keeps = index != 0});
  }
  return joined;
}

Value Builder::multiply_high(bool is_signed, const Value& a, const Value& b) {
  const Value x = extend(a, is_signed);
  const Value y = extend(b, is_signed);
  if (a.type.bits < 32) return as(alu(Op::ushr, multiply(x, y), a.type.bits), a.type);
  return as(compute({.opcode = Opcode::mul}, kU64, {signed_if(is_signed, x), signed_if(is_signed, y)}, {}, is_signed),
            kU32, 4);
}

Value Builder::clamp_to(ir::Type type, bool is_signed, const Value& dword) {
  if (!is_signed) return as(alu(Op::umin, dword, low_bits(type.bits)), type);
  return as(alu(Op::imax, alu(Op::imin, dword, low_bits(type.bits - 1)), ~low_bits(type.bits - 1)), type);
}

Value Builder::add_saturating(bool is_signed, const Value& a, const Value& b) {
  if (a.type.bits <= 32) {
    const Value sum = compute({.opcode = Opcode::add, .saturate = true}, kU32,
                              {signed_if(is_signed, a), signed_if(is_signed, b)}, {}, is_signed);
    return a.type.bits == 32 ? sum : clamp_to(a.type, is_signed, sum);
  }
  const Value sum = alu(Op::iadd, a, b);
  if (!is_signed) return select(alu(Op::ult, sum, a), constant(kU64, UINT64_MAX), sum);
  const Value limit = alu(Op::ixor, alu(Op::ishr, a, 63), INT64_MAX);
  const Value left_a = alu(Op::ixor, sum, a);
  return select(alu(Op::ilt, alu(Op::iand, left_a, alu(Op::ixor, sum, b)), 0), limit, sum);
}

Value Builder::divide(Op op, const Value& a, const Value& b) {
  const bool is_signed = op == Op::idiv || op == Op::irem;
  const bool is_quotient = op == Op::udiv || op == Op::idiv;
  const Value x = extend(a, is_signed);
  const Value y = extend(b, is_signed);
  Value result = math(is_quotient ? MathFunction::iqot : MathFunction::irem, kU32,
                      {signed_if(is_signed, x), signed_if(is_signed, y)}, is_signed);
  // The IR has its own results where the math unit saturates.
  if (is_signed && y.bits.value_or(UINT32_MAX) == UINT32_MAX) {
    const Value by_minus_one = is_quotient ? alu(Op::ineg, x) : u32(0);
    result = select(alu(Op::ieq, y, UINT32_MAX), by_minus_one, result);
  }
  if (y.bits.value_or(0) == 0) result = select(alu(Op::ieq, y, 0), u32(UINT32_MAX), result);
  return as(result, a.type);
}

Value Builder::halves_alu(Op op, const Value& a, const Value& b) {
  const bool is_signed = op == Op::idot_2x16;
  const auto product = [&](unsigned offset) {
    const Value y = as(b, kU16, offset);
    const Source second = signed_if(is_signed, y.bits ? constant_in_register(y) : y);
    return compute({.opcode = Opcode::mul}, kU32, {signed_if(is_signed, as(a, kU16, offset)), second}, {}, is_signed);
  };
  if (op == Op::idot_2x16) {
    const Value low = product(0);
    return alu(Op::iadd, low, product(2));
  }
  const Value result = new_value(kU32, a.varies || b.varies);
  for (const unsigned offset : {0u, 2u}) {
    Operands operands{.destination = as(result, kU16, offset), .keeps = offset != 0};
    Opcode opcode = op == Op::imul_2x16 ? Opcode::mul : Opcode::add;
    Value y = as(b, kU16, offset);
    if (y.bits) y = constant_in_register(y);
    operands.sources = {as(a, kU16, offset), op == Op::isub_2x16 ? Source(negated(y), Type::w) : y};
    if (op == Op::umul_high_2x16) {
      opcode = Opcode::mov;
      operands.sources = {as(product(offset), kU16, 2)};
    }
    add(form(opcode, result.varies), std::move(operands));
  }
  return result;
}

Value Builder::integer_alu(Op op, const Value& a, const Value& b) {
  const ir::Type type = a.type;
  const auto count = [&] {
    if (b.bits) return u32(*b.bits % type.bits);
    return type.bits < 32 ? alu(Op::iand, b, type.bits - 1) : b;
  };
  const auto with_sign = [&](Opcode opcode, std::vector<Source> sources) {
    return compute({.opcode = opcode}, type, std::move(sources), {}, true);
  };
  switch (op) {
    case Op::iadd: return with_sign(Opcode::add, {whole(a, true), whole(b, true)});
    case Op::isub:
      return a.bits ? with_sign(Opcode::add, {whole(negated(b), true), whole(a, true)})
                    : with_sign(Opcode::add, {whole(a, true), whole(negated(b), true)});
    case Op::ineg: return with_sign(Opcode::mov, {whole(negated(a), true)});
    case Op::iabs: {
      Value magnitude = a.bits ? constant_in_register(a) : a;
      magnitude.absolute = true;
      return with_sign(Opcode::mov, {signed_if(true, magnitude)});
    }
    case Op::imul: return multiply(a, b);
    case Op::umul_high:
    case Op::imul_high: return multiply_high(op == Op::imul_high, a, b);
    case Op::udiv:
    case Op::urem:
    case Op::idiv:
    case Op::irem: return divide(op, a, b);
    case Op::umin:
    case Op::umax: return min_max(op == Op::umin, a, b);
    case Op::imin:
    case Op::imax: return min_max(op == Op::imin, signed_if(true, a), signed_if(true, b));
    case Op::uadd_sat:
    case Op::iadd_sat: return add_saturating(op == Op::iadd_sat, a, b);
    case Op::iand: return compute(Opcode::and_, type, {whole(a), whole(b)});
    case Op::ior: return compute(Opcode::or_, type, {whole(a), whole(b)});
    case Op::ixor: return compute(Opcode::xor_, type, {whole(a), whole(b)});
    case Op::inot: return a.bits ? constant(type, ~*a.bits) : compute(Opcode::not_, type, {whole(a)});
    case Op::ishl: return compute(Opcode::shl, type, {whole(a), count()});
    case Op::ushr: return compute(Opcode::shr, type, {a, count()});
    case Op::ishr: return with_sign(Opcode::asr, {signed_if(true, a), count()});
    case Op::bit_count: return compute(Opcode::cbit, kU32, {extend(a, false)});
    case Op::find_lsb: return compute(Opcode::fbl, kU32, {extend(a, false)});
    case Op::ufind_msb: return alu(Op::isub, u32(31), compute(Opcode::lzd, kU32, {extend(a, false)}));
    case Op::bit_reverse: {
      const Value reversed = compute(Opcode::bfrev, kU32, {whole(a)});
      return type.bits == 32 ? reversed : as(alu(Op::ushr, reversed, 32 - type.bits), type);
    }
    case Op::iadd_2x16:
    case Op::isub_2x16:
    case Op::imul_2x16:
    case Op::umul_high_2x16:
    case Op::idot_2x16: return halves_alu(op, a, b);
    case Op::ieq: return compare(Condition::eq, a, b);
    case Op::ine: return compare(Condition::ne, a, b);
    case Op::ult: return compare(Condition::lt, a, b);
    case Op::ule: return compare(Condition::le, a, b);
    case Op::ilt: return compare(Condition::lt, signed_if(true, a), signed_if(true, b));
    case Op::ile: return compare(Condition::le, signed_if(true, a), signed_if(true, b));
    default: fail("the Gen9 back end has no code for {}", ir::name_of(op));
  }
}

}  // namespace tachylite::intel::backend
