#include "compiler/library/exchange.h"

namespace tachylite::library {

using ir::kU32;
using ir::Value;

Exchange::Exchange(ir::Builder& b)
    : b_(b),
      address_(b.value(ir::Op::exchange_address, ir::kU64)),
      lane_(b.load_builtin(ir::Builtin::subgroup_invocation, kU32)),
      lanes_(b.load_builtin(ir::Builtin::subgroup_size, kU32)) {}

Value* Exchange::load(uint32_t word) const {
  return b_.load_memory(kU32, address_, offset(word), {{ir::Attribute::align, 4}});
}

void Exchange::store(uint32_t first_word, const ir::Values& words) const {
  for (Value* word : words) {
    Value* bits = b_.bitcast(word, kU32);
    b_.store_memory(address_, offset(first_word++), bits, {{ir::Attribute::align, 4}});
  }
}

void Exchange::call(abi::Unit unit) const { b_.instruction(ir::Op::call_unit, {}, {{ir::Attribute::unit, unit}}); }

Value* Exchange::offset(uint32_t word) const {
  Value* lane_offset = b_.imul(lane_, 4);
  return b_.iadd(lane_offset, b_.imul(lanes_, word * 4));
}

}  // namespace tachylite::library
