#include "compiler/backends/machine/liveness.h"

#include <algorithm>
#include <utility>

namespace tachylite::machine {

Liveness::Liveness(const Function& function, Flow flow)
    : flow_(flow),
      tracked_(function.registers.size()),
      blocks_(function.blocks.size()),
      reads_(function.registers.size()),
      writes_(function.registers.size()),
      extents_(function.registers.size()) {
  for (size_t index = 0; index < tracked_.size(); ++index)
    tracked_[index] = function.follows(static_cast<Reg>(index), flow);
  number_instructions(function);
  find_live_registers(function);
  find_last_uses(function);
  find_loops(function);
}

void Liveness::extend(Reg reg, Position position) {
  Interval& extent = extents_[index_of(reg)];
  extent = {std::min(extent.first, position), std::max(extent.last, position)};
}

void Liveness::number_instructions(const Function& function) {
  Position position = 0;
  for (const BlockId block : function.order) {
    blocks_[block].span.first = position;
    for (const Instruction& instruction : function.blocks[block].instructions) {
      for (const Operand& operand : instruction.operands()) {
        if (!tracks(operand.reg)) continue;
        extend(operand.reg, position);
        if (operand.reads()) reads_[index_of(operand.reg)].push_back(position);
        if (operand.writes()) writes_[index_of(operand.reg)].push_back(position);
      }
      ++position;
    }
    blocks_[block].span.last = position++;
    block_at_.resize(position, block);
    blocks_[block].successors = function.blocks[block].next(flow_);
    for (const BlockId successor : blocks_[block].successors) blocks_[successor].predecessors.push_back(block);
  }
}

// Each register is followed backwards from the blocks that read it before writing it, so the cost is that of the
// answer.
void Liveness::find_live_registers(const Function& function) {
  std::vector<std::vector<BlockId>> readers(function.registers.size());
  std::vector<std::vector<BlockId>> writers(function.registers.size());
  for (const BlockId block : function.order) {
    const auto has_written = [&](Reg reg) {
      return !writers[index_of(reg)].empty() && writers[index_of(reg)].back() == block;
    };
    for (const Instruction& instruction : function.blocks[block].instructions) {
      for (const Operand& operand : instruction.operands()) {
        if (operand.reads() && tracks(operand.reg) && !function[operand.reg].constant && !has_written(operand.reg)) {
          readers[index_of(operand.reg)].push_back(block);
        }
      }
      for (const Operand& operand : instruction.operands()) {
        if (operand.writes()) writers[index_of(operand.reg)].push_back(block);
      }
    }
  }

  std::vector<Reg> written(blocks_.size());
  for (size_t index = 1; index < readers.size(); ++index) {
    const auto reg = static_cast<Reg>(index);
    for (const BlockId block : writers[index]) written[block] = reg;
    std::vector<BlockId> pending = std::move(readers[index]);
    while (!pending.empty()) {
      BlockFacts& facts = blocks_[pending.back()];
      pending.pop_back();
      if (!facts.live_in.empty() && facts.live_in.back() == reg) continue;
      facts.live_in.push_back(reg);
      extend(reg, facts.span.first);
      for (const BlockId predecessor : facts.predecessors) {
        extend(reg, blocks_[predecessor].span.last);
        if (written[predecessor] != reg) pending.push_back(predecessor);
      }
    }
  }
}

void Liveness::find_last_uses(const Function& function) {
  std::vector<bool> live(function.registers.size());
  for (const BlockId block : function.order) {
    BlockFacts& facts = blocks_[block];
    std::vector<uint32_t> counts(function.files.size());
    facts.pressure = counts;
    const auto set_live = [&](Reg reg, bool is_live) {
      if (live[index_of(reg)] == is_live || !tracks(reg) || function[reg].constant) return;
      live[index_of(reg)] = is_live;
      const RegisterClass& kind = function.class_of(reg);
      counts[kind.file] += is_live ? kind.size : -kind.size;
      facts.pressure[kind.file] = std::max(facts.pressure[kind.file], counts[kind.file]);
    };
    for (const BlockId successor : blocks_[block].successors) {
      for (const Reg reg : blocks_[successor].live_in) set_live(reg, true);
    }

    const std::vector<Instruction>& instructions = function.blocks[block].instructions;
    facts.dying.resize(instructions.size());
    for (size_t index = instructions.size(); index-- > 0;) {
      const std::span<const Operand> operands = instructions[index].operands();
      for (size_t which = 0; which < operands.size(); ++which) {
        const Reg reg = operands[which].reg;
        if (tracks(reg) && !live[index_of(reg)] && !function[reg].constant) facts.dying[index] |= 1u << which;
      }
      for (const Operand& operand : operands) {
        if (operand.writes()) set_live(operand.reg, false);
      }
      for (const Operand& operand : operands) {
        if (operand.reads()) set_live(operand.reg, true);
      }
    }
    for (const Reg reg : facts.live_in) live[index_of(reg)] = false;
  }
}

void Liveness::find_loops(const Function& function) {
  std::vector<BlockId> open;
  for (const BlockId block : function.order) {
    BlockFacts& facts = blocks_[block];
    while (!open.empty() && *blocks_[open.back()].loop_end < facts.span.first) open.pop_back();
    if (!open.empty()) facts.outer_loop = open.back();
    if (!function.blocks[block].is_cold) {
      for (const BlockId header : open) {
        std::vector<uint32_t>& most = blocks_[header].pressure;
        for (size_t file = 0; file < most.size(); ++file) most[file] = std::max(most[file], facts.pressure[file]);
      }
    }
    // Predecessors are listed in the blocks' order.
    if (facts.predecessors.empty() || blocks_[facts.predecessors.back()].span.last < facts.span.first) continue;
    facts.loop_end = blocks_[facts.predecessors.back()].span.last;
    open.push_back(block);
  }
}

bool Liveness::is_live_in(Reg reg, BlockId block) const {
  return std::ranges::binary_search(blocks_[block].live_in, reg);
}

bool Liveness::is_live_after(Reg reg, Position position) const {
  const BlockFacts& block = blocks_[block_at_[position]];
  const uint64_t read = first_from(reads_[index_of(reg)], position + 1);
  const uint64_t written = first_from(writes(reg), position + 1);
  if (std::min(read, written) <= block.span.last) return read <= written;
  return std::ranges::any_of(block.successors, [&](BlockId successor) { return is_live_in(reg, successor); });
}

uint64_t Liveness::first_from(const std::vector<Position>& positions, Position from) {
  const auto next = std::ranges::lower_bound(positions, from);
  return next == positions.end() ? kNever : *next;
}

uint64_t Liveness::next_mention(Reg reg, Position from) const {
  return std::min(first_from(reads_[index_of(reg)], from), first_from(writes(reg), from));
}

uint64_t Liveness::distance(Reg reg, BlockId block, Position position) const {
  constexpr uint64_t kLeavingALoop = 1 << 16;
  const uint64_t next = next_mention(reg, position);
  uint64_t penalty = 0;
  std::optional<BlockId> header = blocks_[block].loop_end ? block : blocks_[block].outer_loop;
  for (; header && next > *blocks_[*header].loop_end; header = blocks_[*header].outer_loop) {
    const BlockFacts& loop = blocks_[*header];
    const uint64_t again = next_mention(reg, loop.span.first);
    if (again < position && *loop.loop_end >= position) {
      return penalty + (*loop.loop_end - position) + (again - loop.span.first);
    }
    penalty += kLeavingALoop;
  }
  return next == kNever ? kNever : penalty + next - position;
}

}  // namespace tachylite::machine
