// Only rules that hold for signed zeros, infinities, NaNs and denormals too. So x + 0 and x * 0 stay.
#include <cmath>

#include "compiler/ir/alu.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;

bool is(const ir::Value* value, double number) { return value->constant() == ir::float_to_bits(number, value->type()); }

/// Negating costs nothing where it undoes a negation or meets a constant.
ir::Value* free_negation(ir::Builder& b, ir::Value* value) {
  return value->constant() ? b.fneg(value) : source_of(value, Op::fneg);
}

/// -a * -b = a * b, for a product or the one in an ffma.
ir::Value* cancel_signs(const Expression& e) {
  ir::Value* x = source_of(e.x, Op::fneg);
  ir::Value* y = x != nullptr ? free_negation(e.b, e.y) : nullptr;
  if (y == nullptr) return nullptr;
  return e.z != nullptr ? e.b.ffma(x, y, e.z) : e.b.alu(e.op, {x, y});
}

/// Dividing by a power of two is multiplying by its reciprocal, if the type has that.
ir::Value* multiply_by_reciprocal(const Expression& e) {
  const double divisor = ir::float_from_bits(*e.k, e.type);
  int exponent = 0;
  if (!std::isfinite(divisor) || std::fabs(std::frexp(divisor, &exponent)) != 0.5) return nullptr;
  const double reciprocal = ir::float_from_bits(ir::float_to_bits(1 / divisor, e.type), e.type);
  return reciprocal * divisor == 1 ? e.b.fmul(e.x, reciprocal) : nullptr;
}

bool is_whole(const ir::Value* value) {
  if (value->definition() == nullptr) return false;
  const Op op = value->definition()->op();
  return op == Op::ffloor || op == Op::fceil || op == Op::ftrunc || op == Op::fround_even || op == Op::i2f ||
         op == Op::u2f;
}

/// Whether x has been limited by the same constant already: just now, or before a limit on the other side that cannot
/// have undone it.
bool is_limited(const Expression& e) {
  const WithConstant other = with_constant(e.x, e.op == Op::fmin ? Op::fmax : Op::fmin);
  const WithConstant same = with_constant(other ? other.x : e.x, e.op);
  if (!same || same.k != e.k) return false;
  const double limit = ir::float_from_bits(same.k, e.type);
  const double other_limit = ir::float_from_bits(other.k, e.type);
  return !other || (e.op == Op::fmin ? other_limit < limit : other_limit > limit);
}

}  // namespace

ir::Value* simplify_float(const Expression& e) {
  if (!e.type.is_float()) return nullptr;
  ir::Builder& b = e.b;
  ir::Value* negated_x = source_of(e.x, Op::fneg);
  ir::Value* negated_y = e.y != nullptr ? source_of(e.y, Op::fneg) : nullptr;
  switch (e.op) {
    case Op::fadd:
      if (is(e.y, -0.0)) return e.x;
      if (negated_y != nullptr) return b.fsub(e.x, negated_y);
      return negated_x != nullptr ? b.fsub(e.y, negated_x) : nullptr;
    case Op::fsub:
      if (is(e.y, 0)) return e.x;
      return negated_y != nullptr ? b.fadd(e.x, negated_y) : nullptr;
    case Op::fmul:
      if (is(e.y, 1)) return e.x;
      return is(e.y, -1) ? b.fneg(e.x) : cancel_signs(e);
    case Op::ffma:
      if (is(e.y, 1)) return b.fadd(e.x, e.z);
      if (is(e.y, -1)) return b.fsub(e.z, e.x);
      return is(e.z, -0.0) ? b.fmul(e.x, e.y) : cancel_signs(e);
    case Op::fdiv: return e.k ? multiply_by_reciprocal(e) : cancel_signs(e);
    case Op::fneg: return negated_x;
    case Op::fabs:
      if (negated_x != nullptr) return b.fabs(negated_x);
      return e.x->defined_by(Op::fabs) != nullptr ? e.x : nullptr;
    case Op::fmin:
    case Op::fmax: return e.x == e.y || is_limited(e) ? e.x : nullptr;
    case Op::ffloor:
    case Op::fceil:
    case Op::ftrunc:
    case Op::fround_even: return is_whole(e.x) ? e.x : nullptr;
    default: return nullptr;
  }
}

}  // namespace tachylite::passes
