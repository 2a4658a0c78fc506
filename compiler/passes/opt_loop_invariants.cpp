// Moves each instruction out of every loop that none of its operands is defined in.
#include <algorithm>

#include "compiler/passes/clobbers.h"
#include "compiler/passes/optimize.h"

namespace tachylite::passes {
namespace {

using ir::Op;

class Hoister {
 public:
  explicit Hoister(const ir::Shader& shader) : clobbers_(shader), depths_(shader.value_count()) {}

  bool visit(const ir::Region& region) {
    set_depth(region.parameters(), loops_.size());
    bool progress = false;
    bool always_runs = region.owner() != nullptr && region.owner()->op() == Op::loop;
    for (ir::Instruction& instruction : region) {
      if (instruction.op() == Op::loop) loops_.push_back(&instruction);
      for (const ir::Region* inner : instruction.regions()) progress |= visit(*inner);
      if (instruction.op() == Op::loop) loops_.pop_back();
      always_runs &= !instruction.has(ir::Property::Construct) && instruction.op() != Op::call;

      const size_t depth = least_depth(instruction, always_runs);
      set_depth(instruction.results(), depth);
      if (depth == loops_.size()) continue;
      loops_[depth]->region()->insert(loops_[depth], instruction);
      progress = true;
    }
    return progress;
  }

 private:
  void set_depth(const ir::Values& values, size_t depth) {
    for (const ir::Value* value : values) depths_[value->id()] = static_cast<uint32_t>(depth);
  }

  /// How many loops must stay around it.
  size_t least_depth(const ir::Instruction& instruction, bool always_runs) const {
    size_t depth = 0;
    for (const ir::Value* operand : instruction.operands()) depth = std::max<size_t>(depth, depths_[operand->id()]);
    if (depth == loops_.size() || ir::is_speculatable(instruction)) return depth;
    return may_leave_its_loop(instruction, always_runs) ? loops_.size() - 1 : loops_.size();
  }

  bool may_leave_its_loop(const ir::Instruction& instruction, bool always_runs) const {
    if (instruction.parent() != loops_.back() || ir::has_side_effects(instruction)) return false;
    const std::optional<ir::MemoryAccess> load = ir::memory_access(instruction);
    const bool is_constant =
        ir::is_reorderable(instruction) || (load && !clobbers_.may_change(*loops_.back(), load->space));
    const bool cannot_fault = load && load->space != ir::Space::memory && load->space != ir::Space::physical;
    return is_constant && (always_runs || cannot_fault);
  }

  Clobbers clobbers_;
  std::vector<uint32_t> depths_;  // For each value, the loops around its definition.
  std::vector<ir::Instruction*> loops_;
};

}  // namespace

bool opt_loop_invariants(ir::Shader& shader) {
  Hoister hoister(shader);
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= hoister.visit(*function->body);
  return progress;
}

}  // namespace tachylite::passes
