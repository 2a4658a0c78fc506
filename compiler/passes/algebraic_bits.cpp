// Logic and shifts.
#include <algorithm>
#include <bit>

#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;

bool are_complements(const Expression& e) { return source_of(e.x, Op::inot) == e.y || source_of(e.y, Op::inot) == e.x; }

ir::Value* simplify_iand(const Expression& e) {
  if (e.x == e.y) return e.x;
  if (are_complements(e)) return e.constant(0);
  if (!e.k) return nullptr;
  const uint64_t possible = low_bits(std::bit_width(upper_bound(e.x)));
  if ((possible & *e.k) == 0) return e.constant(0);
  return (possible & ~*e.k) == 0 ? e.x : nullptr;
}

ir::Value* simplify_ixor(const Expression& e) {
  if (e.k == 0) return e.x;
  if (e.k == e.ones()) return e.b.inot(e.x);
  return e.x == e.y ? e.constant(0) : nullptr;
}

/// Only integers have an order without gaps: with a NaN, neither a < b nor b <= a.
ir::Value* simplify_inot(const Expression& e) {
  const ir::Instruction* inner = e.x->definition();
  if (inner == nullptr) return nullptr;
  const auto compare_swapped = [&](Op op) { return e.b.alu(op, {inner->operand(1), inner->operand(0)}); };
  const auto compare = [&](Op op) { return e.b.alu(op, {inner->operand(0), inner->operand(1)}); };
  switch (inner->op()) {
    case Op::inot: return inner->operand(0);
    case Op::ieq: return compare(Op::ine);
    case Op::ine: return compare(Op::ieq);
    case Op::feq: return compare(Op::fne);
    case Op::fne: return compare(Op::feq);
    case Op::ult: return compare_swapped(Op::ule);
    case Op::ule: return compare_swapped(Op::ult);
    case Op::ilt: return compare_swapped(Op::ile);
    case Op::ile: return compare_swapped(Op::ilt);
    default: return nullptr;
  }
}

ir::Value* simplify_shift(const Expression& e) {
  ir::Builder& b = e.b;
  const unsigned bits = e.type.bits;
  if (e.x->constant() == 0 || e.k == 0) return e.x;
  if (e.k >= bits) return b.alu(e.op, {e.x, *e.k % bits});
  // The shift masks its count itself.
  const WithConstant masked = with_constant(e.y, Op::iand);
  if (masked && masked.k % bits == bits - 1) return b.alu(e.op, {e.x, masked.x});
  if (e.op == Op::ishr && is_non_negative(e.x)) return b.ushr(e.x, e.y);
  if (!e.k || e.op == Op::ishl) return nullptr;
  if (e.op == Op::ushr && upper_bound(e.x) >> *e.k == 0) return e.constant(0);
  if (const WithConstant inner = with_constant(e.x, e.op)) {
    const uint64_t total = inner.k % bits + *e.k;
    if (e.op == Op::ushr && total >= bits) return e.constant(0);
    return b.alu(e.op, {inner.x, std::min<uint64_t>(total, bits - 1)});
  }
  const WithConstant raised = with_constant(e.x, Op::ishl);
  return raised && raised.k == e.k && e.op == Op::ushr ? b.iand(raised.x, e.ones() >> *e.k) : nullptr;
}

}  // namespace

ir::Value* simplify_bits(const Expression& e) {
  switch (e.op) {
    case Op::iand: return simplify_iand(e);
    case Op::ior:
      if (e.k == 0 || e.x == e.y) return e.x;
      return e.k == e.ones() || are_complements(e) ? e.constant(e.ones()) : nullptr;
    case Op::ixor: return simplify_ixor(e);
    case Op::inot: return simplify_inot(e);
    case Op::ishl:
    case Op::ushr:
    case Op::ishr: return simplify_shift(e);
    default: return nullptr;
  }
}

}  // namespace tachylite::passes
