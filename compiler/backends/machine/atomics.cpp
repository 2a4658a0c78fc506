#include "compiler/backends/machine/atomics.h"

#include "compiler/ir/memory_access.h"
#include "compiler/ir/names.h"

namespace tachylite::machine {

using ir::Attribute;
using ir::Op;
using ir::Value;
using ir::Values;

// The atomics that combine two values are named as the operations that do it.
std::optional<Op> combining_op(const ir::Instruction& atomic) {
  return ir::find_named<Op>(ir::spell_value(Attribute::atomic, atomic.attributes.get(Attribute::atomic)));
}

Value* updated_value(ir::Builder& b, const ir::Instruction& atomic, Value* old) {
  const ir::MemoryAccess access = *ir::memory_access(atomic);
  if (const std::optional<Op> op = combining_op(atomic)) {
    Value* combined = b.alu(*op, {access.value, old});
    return op == Op::fmin || op == Op::fmax ? b.select(b.feq(old, old), combined, access.value) : combined;
  }
  if (access.comparator == nullptr) return access.value;
  Value* found = b.bitcast(old, old->type().as_uint());
  return b.select(b.ieq(found, b.bitcast(access.comparator, found->type())), access.value, old);
}

Value* repeat_compare_exchange(ir::Builder& b, const ir::Instruction& atomic, Value* guess) {
  const ir::Type word = guess->type();
  ir::Attributes attributes = atomic.attributes;
  attributes.set(Attribute::atomic, ir::Atomic::compare_exchange);
  const Values old = b.loop({guess}, {word}, [&](ir::Instruction& label, const Values& expected) {
    Values operands = atomic.operands();
    operands.back() = b.bitcast(updated_value(b, atomic, b.bitcast(expected[0], atomic.type())), word);
    operands.push_back(expected[0]);
    Value* found = b.value(atomic.op(), word, operands, attributes);
    b.exit_if(b.ieq(found, expected[0]), label, {found});
    return Values{found};
  });
  return b.bitcast(old[0], atomic.type());
}

}  // namespace tachylite::machine
