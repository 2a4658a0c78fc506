#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

void make_local(ir::Value& value) {
  if (value.type().storage != ir::Storage::global) return;
  value.set_type(ir::ref_type(ir::Storage::function, value.type().pointee));
}

}  // namespace

bool lower_global_vars_to_local(ir::Shader& shader) {
  if (shader.functions.size() != 1) return false;
  bool progress = false;
  for (ir::Variable* variable : shader.variables) {
    if (variable->storage != ir::Storage::global) continue;
    variable->storage = ir::Storage::function;
    progress = true;
  }
  if (!progress) return false;
  ir::for_each_instruction(shader, [](ir::Instruction& instruction) {
    for (ir::Value* result : instruction.results()) make_local(*result);
    if (instruction.op() != ir::Op::loop) return;
    for (ir::Value* parameter : instruction.body().parameters()) make_local(*parameter);
  });
  return true;
}

}  // namespace tachylite::passes
