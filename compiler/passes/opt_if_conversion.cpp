// Runs both sides of a small branch and selects between their results.
#include <algorithm>

#include "compiler/ir/memory_access.h"
#include "compiler/passes/constructs.h"
#include "compiler/passes/costs.h"
#include "compiler/passes/optimize.h"

namespace tachylite::passes {
namespace {

using ir::Op;

// About what a branch on a vector of conditions costs: the masks, their tests, and a share of a misprediction.
constexpr unsigned kMaxCost = 16;

bool is_worth_converting(const ir::Instruction& branch) {
  if (std::ranges::any_of(branch.results(), [](const ir::Value* result) { return result->type().is_ref(); })) {
    return false;
  }
  unsigned cost = 0;
  for (const ir::Region* side : branch.regions()) {
    if (!ends_in_own_exit(*side)) return false;
    for (const ir::Instruction* at = side->first(); at != side->last(); at = at->next()) {
      // A load from a computed address may be a gather, which the branch would often have skipped.
      const std::optional<ir::MemoryAccess> load = ir::memory_access(*at);
      cost += cost_of(*at);
      if (!ir::is_speculatable(*at) || (load && !load->offset->constant()) || cost > kMaxCost) return false;
    }
  }
  return true;
}

void convert(ir::Instruction& branch) {
  for (ir::Region* side : branch.regions()) move_contents(*side, branch);
  ir::Builder b = ir::Builder::before(branch);
  for (ir::Value* result : branch.results()) {
    const auto given = [&](size_t side) { return branch.body(side).last()->operand(result->position()); };
    result->replace_uses_with(b.select(branch.operand(0), given(0), given(1)));
  }
  branch.remove();
}

bool convert_within(const ir::Region& region) {
  bool progress = false;
  for (ir::Instruction& instruction : region) {
    for (const ir::Region* inner : instruction.regions()) progress |= convert_within(*inner);
    if (instruction.op() != Op::if_ || !is_worth_converting(instruction)) continue;
    convert(instruction);
    progress = true;
  }
  return progress;
}

}  // namespace

bool opt_if_conversion(ir::Shader& shader) {
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= convert_within(*function->body);
  return progress;
}

}  // namespace tachylite::passes
