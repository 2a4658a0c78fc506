// Comparisons, the masks made of them, and choices.
#include "base/bits.h"
#include "compiler/backends/libresoc/builder.h"

namespace tachylite::libresoc::backend {
namespace {

using ir::Op;
using machine::literal;
using machine::use;

machine::Operand with_role(const Condition& condition, machine::Operand::Role role, ConditionBit bit) {
  machine::Operand operand = Condition{condition.reg, bit, false, condition.varies}.operand();
  operand.role = role;
  return operand;
}

}  // namespace

// The table lists them together.
bool is_comparison(Op op) { return op >= Op::ieq && op <= Op::fle; }

Condition Builder::compare(Op op, const Value& a, const Value& b) {
  using Role = machine::Operand::Role;
  if (a.type == ir::kF16) {
    const Value x = from_half(a);
    return compare(op, x, from_half(b));
  }
  Condition result = new_condition(a.varies || b.varies);
  const machine::Operand field = with_role(result, Role::definition, less);
  if (a.type.is_float()) {
    add(Kind::pure, Opcode::fcmpu, {field, use(a.reg), use(b.reg)});
    // Not being greater is not enough: it is true of a NaN as well.
    if (op == Op::fle) {
      add(Kind::pure, Opcode::cror,
          {with_role(result, Role::update, equal), with_role(result, Role::use, less), result.operand()});
    }
    result.bit = op == Op::flt ? less : equal;
    result.is_negated = op == Op::fne;
    return result;
  }

  const bool swaps = a.bits && !b.bits;
  const Value& second = swaps ? a : b;
  const bool is_equality = op == Op::ieq || op == Op::ine;
  const int64_t as_signed = second.bits ? tachylite::sign_extend(*second.bits, a.type.bits) : 0;
  const bool is_signed = op == Op::ilt || op == Op::ile || (is_equality && a.type.bits >= 32 && as_signed < 0);
  const Value x = widen(swaps ? b : a, is_signed);
  const machine::Operand is_wide = literal(a.type.bits == 64 ? 1 : 0);
  if (second.bits && (is_signed ? as_signed == static_cast<int16_t>(as_signed) : *second.bits <= UINT16_MAX)) {
    add(Kind::pure, is_signed ? Opcode::cmpi : Opcode::cmpli,
        {field, is_wide, use(x.reg), literal(is_signed ? as_signed : static_cast<int64_t>(*second.bits))});
  } else {
    const Value y = widen(second, is_signed);
    add(Kind::pure, is_signed ? Opcode::cmp : Opcode::cmpl, {field, is_wide, use(x.reg), use(y.reg)});
  }
  const bool is_strict = op == Op::ult || op == Op::ilt;
  result.bit = is_equality ? equal : is_strict != swaps ? less : greater;
  result.is_negated = !is_strict && op != Op::ieq;
  return result;
}

Condition Builder::any(const Value& mask) { return compare(Op::ine, {mask.reg, ir::kU64}, u64(0)); }

// A vector comparison fills CR0 to CR7, which `mfcr` reads whole; `bpermd` then picks one bit of each field.
Value Builder::to_boolean(const Condition& condition) {
  if (!condition.varies)
    return compute(condition.is_negated ? Opcode::setnbcr : Opcode::setnbc, ir::kBool, {condition});
  constexpr uint64_t kFirstBitOfCr = 32;
  constexpr uint64_t kNoBit = 64;
  uint64_t positions = 0;
  for (uint32_t lane = 0; lane < 8; ++lane) {
    positions |= (lane < lanes() ? kFirstBitOfCr + 4 * lane + condition.bit : kNoBit) << 8 * lane;
  }
  const Value fields = compute(Opcode::mfcr, ir::kBool, {condition});
  const Value mask = compute(Opcode::bpermd, ir::kBool, {u64(positions), fields});
  return condition.is_negated ? alu(Op::inot, mask) : mask;
}

Value Builder::select(const Condition& condition, const Value& a, const Value& b) {
  if (condition.is_negated) return select(!condition, b, a);
  if (a.is_in_fpr() || (a.type.is_bool() && condition.varies)) return select(to_boolean(condition), a, b);
  Value result = compute(Opcode::isel, a.type, {a.bits == 0 ? Source(0) : a, b, condition});
  result.is_extended = a.is_extended && b.is_extended;
  return result;
}

Value Builder::select(const Value& boolean, const Value& a, const Value& b) {
  if (boolean.bits) return *boolean.bits != 0 ? a : b;
  if (a.type.is_bool()) {
    const Value chosen = alu(Op::iand, a, boolean);
    return alu(Op::ior, chosen, compute(Opcode::andc, ir::kBool, {b, boolean}));
  }
  if (!boolean.varies && !a.is_in_fpr()) return select(any(boolean), a, b);

  // The copy is free if its source dies here, which the younger vector is likelier to do.
  const bool starts_from_a = a.varies != b.varies ? a.varies : a.reg > b.reg;
  Value result = new_value(a.type, boolean.varies || a.varies || b.varies);
  assign(result, starts_from_a ? a : b);
  assign_in(result, starts_from_a ? b : a, boolean, starts_from_a);
  result.is_extended = a.is_extended && b.is_extended;
  return result;
}

}  // namespace tachylite::libresoc::backend
