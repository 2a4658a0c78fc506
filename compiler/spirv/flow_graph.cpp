#include "compiler/spirv/flow_graph.h"

#include <algorithm>

#include "base/bits.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

uint64_t edge_key(Id from, Id to) { return uint64_t{from} << 32 | to; }

std::vector<Id> targets_of(const Reader& r, const Instruction& terminator) {
  if (terminator.opcode == spv::OpBranch) return {terminator[0]};
  if (terminator.opcode == spv::OpBranchConditional) return {terminator[1], terminator[2]};
  if (terminator.opcode != spv::OpSwitch) return {};
  std::vector<Id> targets = {terminator[1]};
  for (const SwitchCase& each : switch_cases(r, terminator)) targets.push_back(each.target);
  return targets;
}

/// The blocks that a search from the first finds, each after all that it leads to. A header's merge block is searched
/// first, and so comes before all of its construct.
std::vector<uint32_t> post_order(const std::vector<Block>& blocks, bool through_declarations) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<uint32_t, size_t>> stack = {{0, 0}};
  seen[0] = true;
  while (!stack.empty()) {
    const Block& block = blocks[stack.back().first];
    const size_t declared_count = through_declarations ? block.declared.size() : 0;
    const size_t edge = stack.back().second++;
    if (edge == declared_count + block.successors.size()) {
      order.push_back(stack.back().first);
      stack.pop_back();
      continue;
    }
    const uint32_t next =
        edge < declared_count ? block.declared[edge] : block.successors.rbegin()[edge - declared_count];
    if (!seen[next]) stack.emplace_back(next, 0);
    seen[next] = true;
  }
  return order;
}

}  // namespace

void DominatorTree::add(uint32_t parent) {
  const Node above = nodes_[parent];
  const Node far = nodes_[above.jump];
  const bool jumps_are_equal = above.depth - far.depth == far.depth - nodes_[far.jump].depth;
  nodes_.push_back({parent, jumps_are_equal ? far.jump : parent, above.depth + 1});
}

uint32_t DominatorTree::lift(uint32_t node, uint32_t depth) const {
  while (nodes_[node].depth > depth) {
    node = nodes_[nodes_[node].jump].depth >= depth ? nodes_[node].jump : nodes_[node].parent;
  }
  return node;
}

uint32_t DominatorTree::common_ancestor(uint32_t first, uint32_t second) const {
  first = lift(first, nodes_[second].depth);
  second = lift(second, nodes_[first].depth);
  while (first != second) {
    const auto step = nodes_[first].jump != nodes_[second].jump ? &Node::jump : &Node::parent;
    first = nodes_[first].*step;
    second = nodes_[second].*step;
  }
  return first;
}

std::vector<SwitchCase> switch_cases(const Reader& r, const Instruction& instruction) {
  const ir::Type selector = r.types[r.module.definition(instruction[0]).type].leaf;
  if (!selector.is_uint() || selector.components != 1) fail("its selector is not a scalar integer");
  const size_t literal_words = selector.bits == 64 ? 2 : 1;
  std::vector<SwitchCase> cases;
  for (size_t index = 2; index < instruction.size(); index += literal_words + 1) {
    const uint64_t high = literal_words == 2 ? instruction[index + 1] : 0;
    cases.push_back({(high << 32 | instruction[index]) & low_bits(selector.bits), instruction[index + literal_words]});
  }
  return cases;
}

FlowGraph::FlowGraph(Reader& r, std::span<const Instruction> function) {
  split(function);
  link(r);
  drop_unreachable_declarations();
  sort();
  while (r.kernel != nullptr && !mark_loops(r)) sort();
  find_joins(r);
  find_dominators();
  gather_phi_operands(r);
}

void FlowGraph::split(std::span<const Instruction> function) {
  const Instruction* label = nullptr;
  for (const Instruction& instruction : function) {
    if (instruction.opcode == spv::OpLabel) {
      label = &instruction;
      numbers_[label->result] = static_cast<uint32_t>(blocks_.size());
      blocks_.push_back({.label = label->result});
    } else if (instruction.opcode == spv::OpPhi) {
      blocks_.back().phis.push_back(&instruction);
    } else if (is_terminator(instruction.opcode)) {
      blocks_.back().body = {label + 1, &instruction};
      blocks_.back().terminator = &instruction;
    }
  }
}

void FlowGraph::link(Reader& r) {
  const auto find = [&](Id label) {
    const auto found = numbers_.find(label);
    if (found == numbers_.end()) fail("%{} is not a block of this function", label);
    return found->second;
  };
  std::vector<const Block*> last_predecessor(blocks_.size());
  for (Block& block : blocks_) {
    for (const Instruction& instruction : block.body) {
      if (instruction.opcode != spv::OpSelectionMerge && instruction.opcode != spv::OpLoopMerge) continue;
      // In a kernel they only carry hints.
      if (r.kernel != nullptr) continue;
      r.begin(instruction);
      if (!block.declared.empty()) fail("its block already has a merge instruction");
      block.declared.push_back(find(instruction[0]));
      if (instruction.opcode != spv::OpLoopMerge) continue;
      block.loop_merge = block.declared.front();
      block.declared.push_back(find(instruction[1]));
    }
    r.begin(*block.terminator);
    for (const Id target : targets_of(r, *block.terminator)) {
      const uint32_t successor = find(target);
      if (std::exchange(last_predecessor[successor], &block) != &block) block.successors.push_back(successor);
    }
  }
}

void FlowGraph::drop_unreachable_declarations() {
  std::vector<bool> reached(blocks_.size());
  for (const uint32_t number : post_order(blocks_, false)) reached[number] = true;
  for (Block& block : blocks_) {
    std::erase_if(block.declared, [&](uint32_t number) { return !reached[number]; });
    if (block.loop_merge && !reached[*block.loop_merge]) block.loop_merge.reset();
  }
}

void FlowGraph::sort() {
  std::vector<uint32_t> order = post_order(blocks_, true);
  std::ranges::reverse(order);
  std::vector<uint32_t> renumbered(blocks_.size(), kNone);
  for (uint32_t number = 0; number < order.size(); ++number) renumbered[order[number]] = number;

  std::vector<Block> sorted;
  for (const uint32_t old_number : order) {
    Block& block = sorted.emplace_back(std::move(blocks_[old_number]));
    numbers_[block.label] = renumbered[old_number];
    for (uint32_t& number : block.successors) number = renumbered[number];
    for (uint32_t& number : block.declared) number = renumbered[number];
    if (block.loop_merge) block.loop_merge = renumbered[*block.loop_merge];
    if (block.dispatcher) block.dispatcher = renumbered[*block.dispatcher];
  }
  blocks_ = std::move(sorted);
}

// A header counts as branching to its merge block and its continue target. That makes each of them a join that the
// header dominates, so lanes meet there even if only one path leads to it.
void FlowGraph::find_joins(Reader& r) {
  DominatorTree structure;
  std::vector<uint32_t> dominators(blocks_.size(), kNone);
  for (uint32_t number = 0; number < blocks_.size(); ++number) {
    const Block& block = blocks_[number];
    if (number != 0) structure.add(dominators[number]);
    if (block.is_join) blocks_[dominators[number]].joins.push_back(number);

    const auto enter = [&](uint32_t target) {
      blocks_[target].is_join = dominators[target] != kNone;
      dominators[target] = blocks_[target].is_join ? structure.common_ancestor(dominators[target], number) : number;
    };
    for (const uint32_t target : block.declared) {
      if (target > number) enter(target);
    }
    for (const uint32_t target : block.successors) {
      if (target > number) {
        enter(target);
      } else if (structure.dominates(target, number)) {
        blocks_[target].is_loop = true;
      } else {
        if (!block.is_dispatcher()) r.begin(*block.terminator);
        fail("it branches back to %{}, which is not the header of a loop around it", blocks_[target].label);
      }
    }
  }
  if (r.kernel != nullptr) move_exits_after_loops(dominators);
}

void FlowGraph::find_dominators() {
  std::vector<uint32_t> dominators(blocks_.size(), kNone);
  for (uint32_t number = 0; number < blocks_.size(); ++number) {
    if (number != 0) tree_.add(dominators[number]);
    for (const uint32_t target : blocks_[number].successors) {
      if (target <= number) continue;
      dominators[target] = dominators[target] == kNone ? number : tree_.common_ancestor(dominators[target], number);
    }
  }
}

void FlowGraph::gather_phi_operands(Reader& r) {
  for (const Block& block : blocks_) {
    for (size_t index = 0; index < block.phis.size(); ++index) {
      const Instruction& phi = *block.phis[index];
      r.begin(phi);
      for (size_t pair = 0; pair < phi.size(); pair += 2) {
        std::vector<Id>& operands = phi_operands_[edge_key(phi[pair + 1], block.label)];
        if (operands.size() == index) operands.push_back(phi[pair]);
      }
    }
  }
}

std::span<const Id> FlowGraph::phi_operands(const Block& from, const Block& to) const {
  if (to.phis.empty()) return {};
  const auto found = phi_operands_.find(edge_key(from.label, to.label));
  if (found == phi_operands_.end() || found->second.size() != to.phis.size()) {
    fail("an OpPhi of %{} has no value for this block", to.label);
  }
  return found->second;
}

}  // namespace tachylite::spirv
