// Replaces a value that only passes another on with that other.
#include <algorithm>

#include "compiler/passes/optimize.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;

/// Replaces the parameters that keep their first value.
bool forward_parameters(ir::Instruction& loop) {
  std::vector<bool> forwarded(loop.operands().size());
  for (ir::Value* parameter : loop.body().parameters()) {
    const uint32_t position = parameter->position();
    ir::Value* first = loop.operand(position);
    forwarded[position] = std::ranges::all_of(loop.jumps(), [&](const ir::Instruction* jump) {
      return jump->op() != Op::continue_ || jump->operand(position) == parameter ||
             are_same(jump->operand(position), first);
    });
    if (forwarded[position]) parameter->replace_uses_with(first);
  }
  if (std::ranges::count(forwarded, true) == 0) return false;
  loop.erase_parameters(forwarded);
  return true;
}

/// What every exit gives for a result, as a value that is visible after the construct; null if there is none.
ir::Value* common_value(ir::Builder& b, const ir::Instruction& construct, uint32_t position) {
  ir::Value* common = nullptr;
  for (const ir::Instruction* jump : construct.jumps()) {
    if (jump->op() != Op::exit) continue;
    if (common != nullptr && !are_same(common, jump->operand(position))) return nullptr;
    common = jump->operand(position);
  }
  if (common == nullptr || common->region()->encloses(*construct.region())) return common;
  return common->constant() ? b.constant_bits(common->type(), common->definition()->bits) : nullptr;
}

bool forward_results(ir::Builder& b, ir::Instruction& construct) {
  std::vector<bool> forwarded(construct.results().size());
  for (ir::Value* result : construct.results()) {
    ir::Value* common = common_value(b, construct, result->position());
    forwarded[result->position()] = common != nullptr;
    if (common != nullptr) result->replace_uses_with(common);
  }
  if (std::ranges::count(forwarded, true) == 0) return false;
  construct.erase_results(forwarded);
  return true;
}

}  // namespace

ir::Rewritten propagate_copy(ir::Builder& b, ir::Instruction& instruction) {
  if (instruction.op() == Op::mov) return instruction.operand(0);
  if (instruction.op() == Op::extract) {
    ir::Value* vector = instruction.operand(0);
    const bool is_known = vector->type().components == 1 || vector->defined_by(Op::vec) != nullptr ||
                          vector->defined_by(Op::const_) != nullptr;
    return is_known ? b.extract(vector, instruction.attributes.get(ir::Attribute::index)) : nullptr;
  }
  if (!instruction.has(ir::Property::Construct)) return nullptr;
  const bool parameters_changed = instruction.op() == Op::loop && forward_parameters(instruction);
  if (forward_results(b, instruction) || parameters_changed) return ir::Rewritten::changed();
  return nullptr;
}

bool copy_prop(ir::Shader& shader) { return apply_rules(shader, std::array{propagate_copy}); }

}  // namespace tachylite::passes
