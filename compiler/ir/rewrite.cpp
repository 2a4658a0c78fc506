#include "compiler/ir/rewrite.h"

namespace tachylite::ir {

void for_each_instruction(const Region& region, const std::function<void(Instruction&)>& visit) {
  for (Instruction& instruction : region) {
    visit(instruction);
    if (instruction.region() == nullptr) continue;
    for (const Region* inner : instruction.regions()) for_each_instruction(*inner, visit);
  }
}

void for_each_instruction(const Shader& shader, const std::function<void(Instruction&)>& visit) {
  for (const Function* function : shader.functions) for_each_instruction(*function->body, visit);
}

bool Rewritten::apply_to(Instruction& instruction) const {
  if (replacement_ != nullptr) instruction.result()->replace_uses_with(replacement_);
  if (remove_) instruction.remove();
  return progress_;
}

bool rewrite(Shader& shader, const std::function<Rewritten(Builder&, Instruction&)>& lower) {
  bool progress = false;
  for_each_instruction(shader, [&](Instruction& instruction) {
    Builder b = Builder::before(instruction);
    progress |= lower(b, instruction).apply_to(instruction);
  });
  return progress;
}

}  // namespace tachylite::ir
