// Shaders often sample after a discard, and expect the derivatives that they would get if the discarded lanes went on
// as helpers. Let them go on, wherever nothing else could tell.
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;

bool takes_derivatives(const ir::Instruction& instruction) {
  const Op op = instruction.op();
  return op == Op::ddx || op == Op::ddy || op == Op::image_sample || op == Op::image_lod;
}

/// A helper could keep a loop going for ever, follow a wild pointer, or be counted by its subgroup.
bool tells_helpers_apart(const ir::Instruction& instruction) {
  const Op op = instruction.op();
  if (op == Op::loop || op == Op::load_physical || op == Op::deref_cast) return true;
  const bool interpolates = op == Op::load_interpolated || op == Op::interpolate_deref;
  return instruction.has(ir::Property::CrossLane) && !takes_derivatives(instruction) && !interpolates;
}

bool is_in_loop(const ir::Instruction& instruction) {
  const ir::Instruction* outer = instruction.parent();
  while (outer != nullptr && outer->op() != Op::loop) outer = outer->parent();
  return outer != nullptr;
}

}  // namespace

bool lower_discard_to_demote(ir::Shader& shader) {
  if (shader.info.stage != ir::Stage::fragment || shader.functions.size() != 1) return false;
  std::vector<ir::Instruction*> candidates;
  size_t before_derivatives = 0;
  ir::for_each_instruction(shader, [&](ir::Instruction& instruction) {
    if (tells_helpers_apart(instruction)) {
      candidates.clear();
      before_derivatives = 0;
    }
    if (takes_derivatives(instruction)) before_derivatives = candidates.size();
    const bool is_nested_discard = instruction.op() == Op::terminate && instruction.parent() != nullptr;
    if (is_nested_discard && !is_in_loop(instruction)) candidates.push_back(&instruction);
  });

  for (ir::Instruction* discard : std::span(candidates).first(before_derivatives)) {
    ir::Builder b = ir::Builder::before(*discard);
    ir::Instruction& construct = *discard->parent();
    b.instruction(Op::demote);
    ir::Values results;
    for (const ir::Value* result : construct.results()) results.push_back(b.undef(result->type()));
    b.exit(construct, results);
    discard->remove();
  }
  return before_derivatives != 0;
}

}  // namespace tachylite::passes
