#include "compiler/passes/rules.h"

namespace tachylite::passes {

ir::Value* simplify_conversion(const Expression& e) {
  using ir::Op;
  if (!ir::op_info(e.op).has(ir::Property::Conversion)) return nullptr;
  if (e.type == e.result) return e.x;
  const bool narrows = e.result.bits < e.type.bits;
  // A first conversion of the same kind that loses nothing, or only what the second would.
  if (ir::Value* first = source_of(e.x, e.op)) {
    if (first->type().bits <= e.type.bits || (narrows && e.type.is_uint())) return e.b.convert(e.op, first, e.result);
  }
  switch (e.op) {
    case Op::i2i: return narrows || is_non_negative(e.x) ? e.b.u2u(e.x, e.result) : nullptr;
    case Op::u2u: {
      ir::Value* first = source_of(e.x, Op::i2i);
      return first != nullptr && narrows ? e.b.i2i(first, e.result) : nullptr;
    }
    // Many CPUs convert only signed integers in one instruction.
    case Op::u2f: return is_non_negative(e.x) ? e.b.i2f(e.x, e.result) : nullptr;
    default: return nullptr;
  }
}

}  // namespace tachylite::passes
