// A function's blocks, and how they nest.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "compiler/spirv/module.h"

namespace tachylite::spirv {

class Reader;

/// Grows from its root, node 0, downwards. Each query takes logarithmic time, through skew-binary jump pointers.
class DominatorTree {
 public:
  void add(uint32_t parent);
  uint32_t common_ancestor(uint32_t first, uint32_t second) const;
  bool dominates(uint32_t ancestor, uint32_t node) const { return lift(node, nodes_[ancestor].depth) == ancestor; }

 private:
  struct Node {
    uint32_t parent = 0;
    uint32_t jump = 0;
    uint32_t depth = 0;
  };

  uint32_t lift(uint32_t node, uint32_t depth) const;

  std::vector<Node> nodes_{1};
};

struct SwitchCase {
  uint64_t literal;
  Id target;
};

/// The width of an OpSwitch's literals follows from its selector's type.
std::vector<SwitchCase> switch_cases(const Reader& r, const Instruction& instruction);

/// Blocks refer to each other by their numbers in the graph's order.
struct Block {
  Id label = 0;
  /// Without its label and its terminator.
  std::span<const Instruction> body;
  const Instruction* terminator = nullptr;
  std::vector<const Instruction*> phis;

  /// Without repeats, but for a dispatcher.
  std::vector<uint32_t> successors;
  /// Its merge block and its continue target, in that order, as far as it has them and they can be reached.
  std::vector<uint32_t> declared;
  /// Of a loop header: the first of its joins to lie after the loop.
  std::optional<uint32_t> loop_merge;
  /// A later block branches back to it.
  bool is_loop = false;
  /// Paths meet here, so it follows a construct that they exit.
  bool is_join = false;
  /// The joins that it immediately dominates, in order.
  std::vector<uint32_t> joins;

  // In a kernel.
  /// The header of the innermost loop that it is in; and of a header, that of the next loop out.
  std::optional<uint32_t> loop;
  std::optional<uint32_t> outer_loop;
  /// Of one of a loop's several entries: the added block that all branches to them go through. That has no label and
  /// no instructions, and they are its successors.
  std::optional<uint32_t> dispatcher;

  bool is_dispatcher() const { return terminator == nullptr; }
};

/// Holds the blocks that can be reached, in an order where only a loop's back edge leads to an earlier one, and a
/// construct comes before its merge block. Throws an Error for a loop with two entries, unless it is a kernel's.
class FlowGraph {
 public:
  FlowGraph(Reader& r, std::span<const Instruction> function);

  const std::vector<Block>& blocks() const { return blocks_; }
  /// Of a label that a reachable block branches to.
  uint32_t number_of(Id label) const { return numbers_.at(label); }
  bool dominates(uint32_t first, uint32_t second) const { return first == second || tree_.dominates(first, second); }
  /// What the phis of `to` take when it is entered from `from`.
  std::span<const Id> phi_operands(const Block& from, const Block& to) const;

 private:
  void split(std::span<const Instruction> function);
  void link(Reader& r);
  void drop_unreachable_declarations();
  void sort();
  void find_joins(Reader& r);
  void find_dominators();
  void gather_phi_operands(Reader& r);

  // loops.cpp
  /// False if it has added a dispatcher instead, after which the blocks need sorting.
  bool mark_loops(Reader& r);
  void add_dispatcher(const std::vector<uint32_t>& entries);
  std::optional<uint32_t> outermost_loop_left(uint32_t from, uint32_t to) const;
  void move_exits_after_loops(const std::vector<uint32_t>& dominators);

  std::vector<Block> blocks_;
  std::unordered_map<Id, uint32_t> numbers_;
  DominatorTree tree_;
  std::map<uint64_t, std::vector<Id>> phi_operands_;
};

}  // namespace tachylite::spirv
