// Turns jumps over several levels into nested branches where it can, so that blocks vanish, a loop has one `continue`
// at its end, and a branch that leaves is a bare test. Every instruction keeps the set of lanes that it runs with.
#include <algorithm>

#include "compiler/passes/constructs.h"
#include "compiler/passes/optimize.h"

namespace tachylite::passes {
namespace {

using ir::Op;

// Each jump that is removed nests the code after it one level deeper, and costs a walk for each level.
constexpr unsigned kMaxDepth = 24;
constexpr size_t kMaxJumps = 24;

/// The instruction of `region` that holds `inner`, or null.
ir::Instruction* holder_in(const ir::Region& region, ir::Instruction* inner) {
  while (inner != nullptr && inner->region() != &region) inner = inner->parent();
  return inner;
}

/// Moves all that follows a construct to the place of its only exit. Lanes leave a loop at different times, so the
/// exit must not be in one.
bool sink_rest_into(ir::Instruction& construct) {
  if (construct.jumps().size() != 1) return false;
  ir::Instruction& exit = *construct.jumps().front();
  for (const ir::Instruction* around = exit.parent(); around != construct.parent(); around = around->parent()) {
    if (around->op() == Op::loop) return false;
  }
  replace_all(construct.results(), exit.operands());
  move_from(construct.next(), *exit.region());
  exit.remove();
  ir::Builder::after(construct).instruction(Op::unreachable);
  return true;
}

/// For a construct that nothing but a jump to its parent can follow: makes `jumps`, which go the same way from inside
/// it, into its exits.
void take_over(ir::Instruction& construct, const std::vector<ir::Instruction*>& jumps) {
  ir::Instruction& old_end = *construct.next();
  for (ir::Instruction* exit : construct.jumps()) {
    if (exit->op() != Op::exit) continue;
    ir::Values values = old_end.operands();
    for (ir::Value*& value : values) {
      if (value->definition() == &construct) value = exit->operand(value->position());
    }
    for (ir::Value* value : values) exit->add_operand(value);
  }
  old_end.remove();

  std::vector<bool> old_results(construct.results().size(), true);
  for (const ir::Value* value : jumps.front()->operands()) construct.add_result(value->type());
  old_results.resize(construct.results().size());
  construct.erase_results(old_results);

  ir::Builder::after(construct).instruction(jumps.front()->op(), construct.results()).set_target(construct.parent());
  for (ir::Instruction* jump : jumps) {
    jump->set_op(Op::exit);
    jump->set_target(&construct);
  }
}

/// Reduces the jumps that end a region's run, exits of a branch or block and continues of a loop, to its terminator.
bool gather_jumps(ir::Region& region, unsigned depth) {
  ir::Instruction& owner = *region.owner();
  if (depth > kMaxDepth || owner.jumps().size() > kMaxJumps) return false;
  const Op kind = owner.op() == Op::loop ? Op::continue_ : Op::exit;
  std::vector<const ir::Instruction*> holders;
  for (ir::Instruction* jump : owner.jumps()) {
    const ir::Instruction* holder = jump->op() == kind ? holder_in(region, jump) : nullptr;
    if (holder != nullptr && holder != jump) holders.push_back(holder);
  }
  bool progress = false;
  for (ir::Instruction* at = region.last(); at != nullptr && !holders.empty(); at = at->previous()) {
    if (std::erase(holders, at) == 0) continue;
    const ir::Instruction& next = *at->next();
    const bool is_last = (next.op() == kind && next.target() == &owner) ||
                         (next.op() == Op::unreachable && count_jumps(*at, Op::exit) == 0);
    if (!is_last && !sink_rest_into(*at)) break;
    std::vector<ir::Instruction*> jumps(owner.jumps().begin(), owner.jumps().end());
    std::erase_if(jumps, [&](ir::Instruction* jump) { return jump->op() != kind || holder_in(region, jump) != at; });
    take_over(*at, jumps);
    for (ir::Region* inner : at->regions()) gather_jumps(*inner, depth + 1);
    progress = true;
  }
  return progress;
}

/// Where one side never comes back, the other's code can follow the branch.
bool hoist_surviving_side(ir::Instruction& branch) {
  if (branch.jumps().size() != 1) return false;
  ir::Instruction& exit = *branch.jumps().front();
  if (exit.parent() != &branch || (exit.previous() == nullptr && branch.results().empty())) return false;
  replace_all(branch.results(), exit.operands());
  branch.erase_results(std::vector<bool>(branch.results().size(), true));
  move_contents(*exit.region(), *branch.next());
  return true;
}

bool remove_negation(ir::Instruction& branch) {
  const ir::Instruction* negation = branch.operand(0)->defined_by(Op::inot);
  if (negation == nullptr) return false;
  branch.set_operand(0, negation->operand(0));
  ir::Instruction* first_on_false = branch.body(1).first();
  move_from(branch.body(0).first(), branch.body(1), first_on_false);
  move_from(first_on_false, branch.body(0));
  return true;
}

bool simplify(ir::Region& region, unsigned depth) {
  bool progress = false;
  // What is hoisted or inlined has been visited already. The rest of the region may be removed on the way.
  for (ir::Instruction* next = region.first(); next != nullptr && next->region() == &region;) {
    ir::Instruction& instruction = *next;
    next = next->next();
    if (!instruction.has(ir::Property::Construct)) continue;
    for (ir::Region* inner : instruction.regions()) progress |= simplify(*inner, depth + 1);
    if (instruction.op() == Op::if_) {
      progress |= remove_negation(instruction);
      progress |= hoist_surviving_side(instruction);
    }
    progress |= dissolve(instruction);
  }
  if (region.owner() != nullptr) progress |= gather_jumps(region, depth);
  return progress;
}

}  // namespace

bool opt_control_flow(ir::Shader& shader) {
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= simplify(*function->body, 0);
  return progress;
}

}  // namespace tachylite::passes
