#include "compiler/library/call_data.h"

#include "compiler/ir/rewrite.h"

namespace tachylite::library {

using ir::Attribute;
using ir::kU32;
using ir::Op;
using ir::Value;

Value* load_call_data(ir::Builder& b, ir::Area area, uint32_t offset_bytes, ir::Type type) {
  const auto next_word = [&] {
    Value* word = b.value(Op::load_call_data, kU32, {}, {{Attribute::area, area}, {Attribute::offset, offset_bytes}});
    offset_bytes += kWordBytes;
    return word;
  };
  ir::Values scalars(type.components);
  for (Value*& scalar : scalars) {
    Value* word = next_word();
    if (type.is_bool()) {
      scalar = b.ine(word, 0);
    } else if (type.bits == 64) {
      scalar = b.reinterpret(b.vec({word, next_word()}), type.scalar());
    } else {
      scalar = b.bitcast(b.u2u(word, type.scalar().as_uint()), type.scalar());
    }
  }
  return b.vec(scalars);
}

void store_call_data(ir::Builder& b, ir::Area area, uint32_t offset_bytes, Value* value) {
  const ir::Type type = value->type().scalar();
  for (Value* scalar : b.components(value)) {
    Value* words = type.bits == 64  ? b.reinterpret(scalar, kU32.vector(2))
                   : type.is_bool() ? b.u2u(scalar, kU32)
                                    : b.u2u(b.bitcast(scalar, type.as_uint()), kU32);
    for (Value* word : b.components(words)) {
      b.instruction(Op::store_call_data, {word}, {{Attribute::area, area}, {Attribute::offset, offset_bytes}});
      offset_bytes += kWordBytes;
    }
  }
}

void move_scratch_memory(ir::Shader& shader, const std::function<std::array<Value*, 2>(ir::Builder&)>& place) {
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& access) -> ir::Rewritten {
    const bool is_load = access.op() == Op::load_scratch;
    if (!is_load && access.op() != Op::store_scratch) return nullptr;
    const auto [base, start] = place(b);
    Value* offset = b.iadd(start, access.operand(0));
    if (is_load) return b.load_memory(access.type(), base, offset, access.attributes);
    b.store_memory(base, offset, access.operand(1), access.attributes);
    return ir::Rewritten::removed();
  });
}

}  // namespace tachylite::library
