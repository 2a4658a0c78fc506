// Marks what side effects need and removes the rest, so a cycle through loop parameters or a whole construct can die.
#include <algorithm>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/constructs.h"
#include "compiler/passes/optimize.h"

namespace tachylite::passes {
namespace {

using ir::Op;

bool is_root(const ir::Instruction& instruction) {
  // Without it, what follows an endless loop would run.
  if (instruction.op() == Op::loop) return count_jumps(instruction, Op::exit) == 0;
  return instruction.target() == nullptr && ir::has_side_effects(instruction);
}

class Liveness {
 public:
  explicit Liveness(const ir::Shader& shader)
      : instructions_(shader.instruction_count()), values_(shader.value_count()) {
    ir::for_each_instruction(shader, [this](const ir::Instruction& instruction) {
      if (is_root(instruction)) keep(instruction);
    });
    while (!pending_.empty()) {
      const ir::Value& value = *pending_.back();
      pending_.pop_back();
      keep_sources(value);
    }
  }

  bool is_live(const ir::Instruction& instruction) const { return instructions_[instruction.id()]; }

  /// Empty if none is dead.
  std::vector<bool> find_dead(const ir::Values& values) const {
    std::vector<bool> dead;
    for (const ir::Value* value : values) {
      if (values_[value->id()]) continue;
      dead.resize(values.size());
      dead[value->position()] = true;
    }
    return dead;
  }

 private:
  void keep(const ir::Value* value) {
    if (values_[value->id()]) return;
    values_[value->id()] = true;
    pending_.push_back(value);
  }

  /// What a jump or a loop hands on lives only if the result or parameter that it goes to does.
  void keep(const ir::Instruction& instruction) {
    if (is_live(instruction)) return;
    instructions_[instruction.id()] = true;
    if (instruction.parent() != nullptr) keep(*instruction.parent());
    for (const ir::Instruction* jump : instruction.jumps()) keep(*jump);
    if (instruction.op() == Op::loop || instruction.target() != nullptr) return;
    for (const ir::Value* operand : instruction.operands()) keep(operand);
  }

  void keep_sources(const ir::Value& value) {
    const bool is_parameter = value.definition() == nullptr;
    const ir::Instruction* owner = is_parameter ? value.region()->owner() : value.definition();
    if (owner == nullptr) return;
    keep(*owner);
    if (is_parameter) keep(owner->operand(value.position()));
    for (const ir::Instruction* jump : owner->jumps()) {
      if (jump->op() == (is_parameter ? Op::continue_ : Op::exit)) keep(jump->operand(value.position()));
    }
  }

  std::vector<bool> instructions_;
  std::vector<bool> values_;
  std::vector<const ir::Value*> pending_;
};

/// Drops a load's unused last components. Not of buffers, where the whole access decides what is out of bounds.
bool shrink_load(ir::Instruction& load) {
  constexpr std::array kShrinkable = {Op::load_memory,   Op::load_shared, Op::load_scratch,
                                      Op::load_constant, Op::load_input,  Op::load_interpolated};
  if (std::ranges::count(kShrinkable, load.op()) == 0 || ir::has_side_effects(load)) return false;
  unsigned needed = 1;
  for (const ir::Use& use : load.result()->uses()) {
    if (use.user->op() != Op::extract) return false;
    needed = std::max(needed, use.user->attributes.get(ir::Attribute::index) + 1);
  }
  if (needed == load.type().components) return false;
  load.result()->set_type(load.type().vector(needed));
  return true;
}

bool sweep(const Liveness& liveness, ir::Instruction& instruction) {
  if (!liveness.is_live(instruction)) {
    instruction.remove();
    return true;
  }
  if (!instruction.has(ir::Property::Construct)) return shrink_load(instruction);
  const std::vector<bool> results = liveness.find_dead(instruction.results());
  if (!results.empty()) instruction.erase_results(results);
  const std::vector<bool> parameters = liveness.find_dead(instruction.body().parameters());
  if (!parameters.empty()) instruction.erase_parameters(parameters);
  return !results.empty() || !parameters.empty();
}

}  // namespace

bool opt_dead_code(ir::Shader& shader) {
  const Liveness liveness(shader);
  bool progress = false;
  ir::for_each_instruction(shader, [&](ir::Instruction& instruction) { progress |= sweep(liveness, instruction); });
  return progress;
}

}  // namespace tachylite::passes
