// Merges instructions that compute the same value. Dominance is scope, so the table forgets a region as it is left.
#include <algorithm>
#include <bit>

#include "base/hash.h"
#include "compiler/ir/ir.h"
#include "compiler/library/call_data.h"
#include "compiler/passes/optimize.h"

namespace tachylite::passes {
namespace {

using ir::Op;
using ir::Property;

/// The order of a sum's sources decides which product is fused with it, and that must not depend on other sums.
bool commutes(const ir::Instruction& instruction) {
  return instruction.has(Property::Commutes) && instruction.op() != Op::fadd;
}

uint64_t hash_of(const ir::Instruction& instruction) {
  uint64_t hash = hash_combine(static_cast<uint64_t>(instruction.op()), instruction.type().bits);
  uint64_t operands = 0;
  for (const ir::Value* operand : instruction.operands()) {
    operands = (commutes(instruction) ? operands : operands * 31) + hash_combine(1, operand->id());
  }
  for (const auto& entry : instruction.attributes.entries()) hash = hash_combine(hash, entry.value);
  if (instruction.op() == Op::const_) {
    for (const uint64_t bits : instruction.bits) hash = hash_combine(hash, bits ^ bits >> 32);
  }
  return hash_combine(hash_combine(hash, operands), reinterpret_cast<uintptr_t>(instruction.variable));
}

bool are_equal(const ir::Instruction& a, const ir::Instruction& b) {
  if (a.op() != b.op() || a.type() != b.type() || a.bits != b.bits || a.variable != b.variable) return false;
  const bool is_swapped = commutes(a) && a.operand(0) == b.operand(1) && a.operand(1) == b.operand(0);
  return (is_swapped || a.operands() == b.operands()) && a.attributes == b.attributes;
}

/// A hash table whose entries are a stack.
class Table {
 public:
  explicit Table(size_t capacity) : heads_(std::bit_ceil(capacity)) {}

  /// The equal instruction with the same tag, after adding this one if there was none.
  ir::Instruction& find_or_add(ir::Instruction& instruction, uint32_t tag) {
    const uint64_t hash = hash_combine(hash_of(instruction), tag);
    uint32_t& head = heads_[hash & (heads_.size() - 1)];
    for (uint32_t link = head; link != 0; link = entries_[link - 1].next) {
      const Entry& entry = entries_[link - 1];
      if (entry.hash == hash && entry.tag == tag && are_equal(*entry.instruction, instruction))
        return *entry.instruction;
    }
    entries_.push_back({&instruction, hash, tag, head});
    head = static_cast<uint32_t>(entries_.size());
    return instruction;
  }

  size_t size() const { return entries_.size(); }
  void shrink_to(size_t size) {
    for (; entries_.size() > size; entries_.pop_back()) {
      heads_[entries_.back().hash & (heads_.size() - 1)] = entries_.back().next;
    }
  }

 private:
  struct Entry {
    ir::Instruction* instruction;
    uint64_t hash;
    uint32_t tag;
    uint32_t next;
  };

  std::vector<uint32_t> heads_;  // One more than an index into the entries, as is each `next`.
  std::vector<Entry> entries_;
};

class Numbering {
 public:
  explicit Numbering(const ir::Shader& shader)
      : values_(shader.instruction_count()), constants_(shader.instruction_count() / 2) {}

  bool run(const ir::Function& function) {
    constants_.shrink_to(0);
    visit(*function.body);
    return progress_;
  }

 private:
  void visit(const ir::Region& region) {
    const size_t outer_size = values_.size();
    ++epoch_;
    for (ir::Instruction& instruction : region) {
      if (region.owner() == nullptr) outermost_ = &instruction;
      for (const ir::Region* inner : instruction.regions()) visit(*inner);
      // A shader call may bring an invocation back among other lanes.
      const bool is_call = instruction.op() == Op::call || library::is_shader_call(instruction.op());
      if (instruction.has(Property::Construct) || is_call) ++epoch_;
      if (instruction.op() == Op::const_) {
        number_constant(instruction);
      } else if (ir::is_reorderable(instruction) && instruction.results().size() == 1) {
        merge(instruction, values_.find_or_add(instruction, 0));
      } else if (instruction.has(Property::Pure)) {
        merge(instruction, values_.find_or_add(instruction, epoch_));
      }
    }
    values_.shrink_to(outer_size);
  }

  /// Constants move to the function's top level, so that equal ones are one value wherever they are used.
  void number_constant(ir::Instruction& constant) {
    if (merge(constant, constants_.find_or_add(constant, 0)) || &constant == outermost_) return;
    outermost_->region()->insert(outermost_, constant);
    progress_ = true;
  }

  bool merge(ir::Instruction& instruction, const ir::Instruction& first) {
    if (&first == &instruction) return false;
    instruction.result()->replace_uses_with(first.result());
    instruction.remove();
    progress_ = true;
    return true;
  }

  Table values_;
  Table constants_;
  ir::Instruction* outermost_ = nullptr;
  uint32_t epoch_ = 0;  // Changes wherever the active lanes may.
  bool progress_ = false;
};

}  // namespace

bool opt_value_numbering(ir::Shader& shader) {
  Numbering numbering(shader);
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= numbering.run(*function);
  return progress;
}

}  // namespace tachylite::passes
