// Integer comparisons, minima and maxima, and `select`.
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;

/// Whether a <= b, or a < b where `strictly`, is certain. False where it is not known.
bool is_below(const ir::Value* a, const ir::Value* b, bool is_signed, bool strictly) {
  if (a == b) return !strictly;
  if (!a->constant() && !b->constant()) return false;
  const unsigned bits = a->type().bits;
  const auto range = [&](const ir::Value* value) -> std::pair<__int128_t, __int128_t> {
    const std::optional<uint64_t> k = value->constant();
    if (k && is_signed) return {sign_extend(*k, bits), sign_extend(*k, bits)};
    const uint64_t bound = upper_bound(value);
    const __int128_t largest = low_bits(bits - 1);
    if (is_signed && bound > largest) return {-largest - 1, largest};
    return {k.value_or(0), bound};
  };
  return range(a).second + (strictly ? 1 : 0) <= range(b).first;
}

ir::Value* simplify_order(const Expression& e, bool is_signed, bool strictly) {
  if (is_below(e.x, e.y, is_signed, strictly)) return e.constant(1);
  return is_below(e.y, e.x, is_signed, !strictly) ? e.constant(0) : nullptr;
}

ir::Value* simplify_extreme(const Expression& e, bool is_signed, bool is_minimum) {
  if (is_below(e.x, e.y, is_signed, false)) return is_minimum ? e.x : e.y;
  if (is_below(e.y, e.x, is_signed, false)) return is_minimum ? e.y : e.x;
  return nullptr;
}

ir::Value* simplify_equality(const Expression& e) {
  const bool asks_equal = e.op == Op::ieq;
  if (e.x == e.y) return e.constant(asks_equal ? 1 : 0);
  if (!e.k) return nullptr;
  if (*e.k > upper_bound(e.x)) return e.constant(asks_equal ? 0 : 1);
  ir::Value* widened = source_of(e.x, Op::u2u);
  ir::Value* truth = widened != nullptr ? widened : e.x;
  if (truth->type().is_bool()) return (e.k == 1) == asks_equal ? truth : e.b.inot(truth);
  const WithConstant sum = with_constant(e.x, Op::iadd);
  return sum && is_used_once(e.x) ? e.b.alu(e.op, {sum.x, *e.k - sum.k}) : nullptr;
}

/// a < b ? a : b, and a < b ? b : a.
ir::Value* find_extreme(const Expression& e) {
  struct Order {
    Op less, minimum, maximum;
  };
  constexpr Order kOrders[] = {{Op::ult, Op::umin, Op::umax},
                               {Op::ule, Op::umin, Op::umax},
                               {Op::ilt, Op::imin, Op::imax},
                               {Op::ile, Op::imin, Op::imax},
                               {Op::flt, Op::fmin, Op::fmax}};
  for (const Order& order : kOrders) {
    const ir::Instruction* test = e.x->defined_by(order.less);
    if (test == nullptr) continue;
    const auto [a, b] = test->sources<2>();
    if (are_same(a, e.y) && are_same(b, e.z)) return e.b.alu(order.minimum, {e.y, e.z});
    if (are_same(b, e.y) && are_same(a, e.z)) return e.b.alu(order.maximum, {e.y, e.z});
  }
  return nullptr;
}

ir::Value* simplify_select(const Expression& e) {
  ir::Builder& b = e.b;
  if (e.x->constant()) return e.x->constant() != 0 ? e.y : e.z;
  if (are_same(e.y, e.z)) return e.y;
  if (ir::Value* opposite = source_of(e.x, Op::inot)) return b.select(opposite, e.z, e.y);
  if (source_of(e.y, Op::select) == e.x) return b.select(e.x, e.y->definition()->operand(1), e.z);
  if (source_of(e.z, Op::select) == e.x) return b.select(e.x, e.y, e.z->definition()->operand(2));
  if (!e.type.is_bool()) return find_extreme(e);
  if (e.k == 1 || e.y == e.x) return b.ior(e.x, e.z);
  if (e.z->constant() == 0 || e.z == e.x) return b.iand(e.x, e.y);
  if (e.k == 0) return b.iand(b.inot(e.x), e.z);
  return e.z->constant() == 1 ? b.ior(b.inot(e.x), e.y) : nullptr;
}

}  // namespace

ir::Value* simplify_choice(const Expression& e) {
  switch (e.op) {
    case Op::select: return simplify_select(e);
    case Op::ieq:
    case Op::ine: return simplify_equality(e);
    case Op::ult:
    case Op::ule: return simplify_order(e, false, e.op == Op::ult);
    case Op::ilt:
    case Op::ile: return simplify_order(e, true, e.op == Op::ilt);
    case Op::umin:
    case Op::umax: return simplify_extreme(e, false, e.op == Op::umin);
    case Op::imin:
    case Op::imax: return simplify_extreme(e, true, e.op == Op::imin);
    default: return nullptr;
  }
}

}  // namespace tachylite::passes
