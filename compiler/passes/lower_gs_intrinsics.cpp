// Counts each stream's vertices, so that a stage knows where each goes. Every stream's last primitive is ended, which
// also gives the stream's total.
#include <map>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {

bool lower_gs_intrinsics(ir::Shader& shader) {
  using ir::Op;
  std::map<uint32_t, ir::Variable*> counters;
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    const bool is_counted = instruction.op() == Op::emit_vertex || instruction.op() == Op::end_primitive;
    if (!is_counted || !instruction.operands().empty()) return nullptr;
    ir::Variable*& counter = counters[instruction.attributes.get(ir::Attribute::stream)];
    if (counter == nullptr) counter = &b.local(ir::kU32, "vertex_count");
    ir::Value* count = b.load(*counter);
    instruction.add_operand(count);
    if (instruction.op() == Op::emit_vertex) b.store(*counter, b.iadd(count, 1));
    return ir::Rewritten::changed();
  });

  ir::Builder start = ir::Builder::at_start(*shader.entry().body);
  ir::Builder end = ir::Builder::before(*shader.entry().body->last());
  for (const auto& [stream, counter] : counters) {
    start.store(*counter, start.u32(0));
    end.instruction(Op::end_primitive, {end.load(*counter)}, {{ir::Attribute::stream, stream}});
  }
  return !counters.empty();
}

}  // namespace tachylite::passes
