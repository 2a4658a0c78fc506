// Integer sums and products. Constant addends move outwards, where they merge and end as an address's displacement.
#include <bit>

#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;

/// `a + k`, where nothing else needs that sum.
WithConstant private_sum(const ir::Value* value) {
  return is_used_once(value) ? with_constant(value, Op::iadd) : WithConstant{};
}

ir::Value* simplify_iadd(const Expression& e) {
  ir::Builder& b = e.b;
  if (e.k == 0) return e.x;
  for (const auto& [first, second] : {std::pair{e.x, e.y}, std::pair{e.y, e.x}}) {
    if (ir::Value* negated = source_of(first, Op::ineg)) return b.isub(second, negated);
    if (const ir::Instruction* difference = first->defined_by(Op::isub)) {
      const auto [minuend, subtrahend] = difference->sources<2>();
      if (subtrahend == second) return minuend;
      if (e.k && minuend->constant()) return b.isub(b.iadd(minuend, second), subtrahend);
    }
    if (const WithConstant sum = private_sum(first); sum && !e.k) return b.iadd(b.iadd(sum.x, second), sum.k);
  }
  return nullptr;
}

ir::Value* simplify_isub(const Expression& e) {
  ir::Builder& b = e.b;
  if (e.k) return b.iadd(e.x, 0 - *e.k);
  if (e.x == e.y) return e.constant(0);
  if (e.x->constant() == 0) return b.ineg(e.y);
  if (ir::Value* negated = source_of(e.y, Op::ineg)) return b.iadd(e.x, negated);
  if (const ir::Instruction* sum = e.x->defined_by(Op::iadd)) {
    if (sum->operand(0) == e.y) return sum->operand(1);
    if (sum->operand(1) == e.y) return sum->operand(0);
  }
  if (source_of(e.y, Op::isub) == e.x) return e.y->definition()->operand(1);
  if (const WithConstant sum = private_sum(e.x)) return b.iadd(b.isub(sum.x, e.y), sum.k);
  if (const WithConstant sum = private_sum(e.y)) return b.iadd(b.isub(e.x, sum.x), 0 - sum.k);
  return nullptr;
}

/// x * factor, written as a product or as a shift.
ir::Value* simplify_scaling(const Expression& e, uint64_t factor) {
  ir::Builder& b = e.b;
  if (factor == 0) return e.constant(0);
  if (factor == 1) return e.x;
  if (const WithConstant product = with_constant(e.x, Op::imul)) return b.imul(product.x, product.k * factor);
  if (const WithConstant shift = with_constant(e.x, Op::ishl)) return b.imul(shift.x, factor << shift.k % e.type.bits);
  // Neighbouring indices then share one product. A large addend is rather part of a hash, which would only grow.
  constexpr int64_t kLargestIndexStep = 1 << 16;
  const WithConstant sum = with_constant(e.x, Op::iadd);
  const int64_t step = sign_extend(sum.k, e.type.bits);
  if (sum && (is_used_once(e.x) || (step > -kLargestIndexStep && step < kLargestIndexStep))) {
    return b.iadd(b.imul(sum.x, factor), sum.k * factor);
  }
  if (e.op == Op::ishl) return nullptr;
  if (std::has_single_bit(factor)) return b.ishl(e.x, std::countr_zero(factor));
  return factor == e.ones() ? b.ineg(e.x) : nullptr;
}

}  // namespace

ir::Value* simplify_sum_or_product(const Expression& e) {
  switch (e.op) {
    case Op::iadd: return simplify_iadd(e);
    case Op::isub: return simplify_isub(e);
    case Op::imul: return e.k ? simplify_scaling(e, *e.k) : nullptr;
    case Op::ishl: return e.k ? simplify_scaling(e, uint64_t{1} << *e.k % e.type.bits) : nullptr;
    case Op::ineg: return source_of(e.x, Op::ineg);
    case Op::iabs: return is_non_negative(e.x) ? e.x : nullptr;
    default: return nullptr;
  }
}

}  // namespace tachylite::passes
