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

std::vector<uint16_t> places_between(unsigned first, unsigned end, unsigned size, unsigned step) {
  std::vector<uint16_t> starts;
  for (unsigned start = first; start + size <= end; start += step) starts.push_back(static_cast<uint16_t>(start));
  return starts;
}

std::vector<Piece> pieces_of(const Function& function, const Instruction& instruction) {
  const std::span<const Operand> operands = instruction.operands();
  const auto last = static_cast<uint8_t>(operands.size() - 1);
  const bool collects = instruction.kind == Instruction::Kind::collect;
  std::vector<Piece> pieces;
  uint8_t part = collects ? 0 : operands[last].part;
  for (uint8_t index = 0; index < last; ++index) {
    const auto small = static_cast<uint8_t>(collects ? index + 1 : index);
    const uint8_t count = function.class_of(operands[small].reg).size;
    pieces.push_back(collects ? Piece{0, part, small, 0, count} : Piece{small, 0, last, part, count});
    part += count;
  }
  return pieces;
}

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

std::optional<BlockId> destination(const Function& function, BlockId block) {
  for (size_t steps = 0; steps < function.blocks.size() && function.blocks[block].instructions.empty(); ++steps) {
    const std::vector<BlockId>& successors = function.blocks[block].successors;
    if (successors.empty()) return std::nullopt;
    block = successors.front();
  }
  return block;
}

std::vector<BlockId> lay_out(const Function& function) {
  // An empty block stays only as the entry, or as part of an endless loop of such blocks.
  const auto is_bypassed = [&](BlockId block) {
    const std::optional<BlockId> target = destination(function, block);
    return target != block && (!target || !function.blocks[*target].instructions.empty());
  };
  std::vector<BlockId> layout;
  for (const bool is_cold : {false, true}) {
    for (const BlockId block : function.order) {
      if (function.blocks[block].is_cold == is_cold && (layout.empty() || !is_bypassed(block))) layout.push_back(block);
    }
  }
  return layout;
}

}  // namespace tachylite::machine
