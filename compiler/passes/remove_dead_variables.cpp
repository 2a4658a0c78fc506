#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;
using ir::Storage;

/// Whether a write to it can be seen only by reading this same variable. Laid-out variables may overlap.
bool is_private(const ir::Variable& variable) {
  constexpr StorageSet kPrivate = {Storage::function, Storage::global, Storage::shared};
  return kPrivate.has(variable.storage) && !variable.attributes.has(ir::Attribute::offset);
}

bool remove_unread_stores(ir::Shader& shader) {
  const Places places(shader);
  std::unordered_set<const ir::Variable*> read;
  std::vector<ir::Instruction*> writes;
  ir::for_each_instruction(shader, [&](ir::Instruction& instruction) {
    const Op op = instruction.op();
    if (op == Op::load_deref || op == Op::copy_deref) read.insert(places.of(instruction.operands().back()).variable);
    if (op == Op::store_deref || op == Op::copy_deref) writes.push_back(&instruction);
  });
  bool progress = false;
  for (ir::Instruction* write : writes) {
    const ir::Variable* variable = places.of(write->operand(0)).variable;
    if (variable == nullptr || !is_private(*variable) || places.escapes(variable) || read.contains(variable)) continue;
    write->remove();
    progress = true;
  }
  return progress;
}

}  // namespace

bool remove_dead_variables(ir::Shader& shader) {
  if (shader.variables.empty()) return false;
  bool progress = remove_unread_stores(shader);
  progress |= remove_unused_derefs(shader);
  progress |= remove_unnamed_variables(shader, StorageSet::all());
  return progress;
}

}  // namespace tachylite::passes
