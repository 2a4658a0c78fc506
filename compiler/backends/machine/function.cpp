#include "compiler/backends/machine/function.h"

#include <algorithm>

namespace tachylite::machine {
namespace {

void remove_unreached_blocks(Function& function) {
  std::vector<bool> reached(function.blocks.size());
  reached[function.order.front()] = true;
  for (const BlockId block : function.order) {
    if (!reached[block]) continue;
    for (const BlockId successor : function.blocks[block].successors) reached[successor] = true;
  }
  std::erase_if(function.order, [&](BlockId block) { return !reached[block]; });
}

}  // namespace

void remove_dead_code(Function& function) {
  remove_unreached_blocks(function);
  std::vector<bool> needed(function.registers.size());
  const auto is_needed = [&](const Instruction& instruction) {
    return instruction.kind == Instruction::Kind::effect || instruction.kind == Instruction::Kind::call ||
           std::ranges::any_of(instruction.operands(), [&](const Operand& operand) {
             return operand.writes() && needed[index_of(operand.reg)];
           });
  };
  const auto mark_sources = [&](const Instruction& instruction) {
    bool changed = false;
    for (const Operand& operand : instruction.operands()) {
      if (!operand.reads() || needed[index_of(operand.reg)]) continue;
      needed[index_of(operand.reg)] = true;
      changed = true;
    }
    return changed;
  };
  // Going backwards, only values that are carried round a loop need a further round.
  for (bool changed = true; changed;) {
    changed = false;
    for (auto block = function.order.rbegin(); block != function.order.rend(); ++block) {
      const std::vector<Instruction>& instructions = function.blocks[*block].instructions;
      for (auto instruction = instructions.rbegin(); instruction != instructions.rend(); ++instruction) {
        if (is_needed(*instruction)) changed |= mark_sources(*instruction);
      }
    }
  }
  for (const BlockId block : function.order) {
    std::erase_if(function.blocks[block].instructions,
                  [&](const Instruction& instruction) { return !is_needed(instruction); });
  }
}

}  // namespace tachylite::machine
