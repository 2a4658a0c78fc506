#include "compiler/passes/constructs.h"

#include <algorithm>
#include <utility>

namespace tachylite::passes {
namespace {

using ir::Op;

void remove_from(ir::Instruction* first) {
  while (first != nullptr) std::exchange(first, first->next())->remove();
}

ir::Instruction& keep_one_side(ir::Instruction& branch, bool condition) {
  ir::Instruction& block = make_successor_block(branch);
  move_from(branch.body(condition ? 0 : 1).first(), block.body());
  remove_from(branch.body(condition ? 1 : 0).first());
  while (!branch.jumps().empty()) branch.jumps().back()->set_target(&block);
  branch.remove();
  return block;
}

void run_once(ir::Instruction& loop) {
  replace_all(loop.body().parameters(), loop.operands());
  loop.erase_parameters(std::vector<bool>(loop.operands().size(), true));
  loop.set_op(Op::block);
}

/// At a function's top level the rest stays, as later passes build on the `return` there.
bool ends_its_region(const ir::Instruction& construct) {
  return construct.parent() != nullptr && count_jumps(construct, Op::exit) == 0;
}

bool flatten(ir::Instruction& block) {
  ir::Region& body = block.body();
  if (ends_its_region(block)) {
    remove_from(block.next());
    move_from(body.first(), *block.region());
  } else if (block.jumps().size() == 1 && ends_in_own_exit(body)) {
    replace_all(block.results(), body.last()->operands());
    move_contents(body, block);
  } else {
    return false;
  }
  block.remove();
  return true;
}

}  // namespace

size_t count_jumps(const ir::Instruction& construct, Op jump) {
  return std::ranges::count(construct.jumps(), jump, &ir::Instruction::op);
}

ir::Values merged_values(const ir::Value& value) {
  const bool is_parameter = value.definition() == nullptr;
  const ir::Instruction* construct = is_parameter ? value.region()->owner() : value.definition();
  ir::Values sources;
  if (construct == nullptr) return sources;
  if (is_parameter) sources.push_back(construct->operand(value.position()));
  for (const ir::Instruction* jump : construct->jumps()) {
    if ((jump->op() == ir::Op::continue_) == is_parameter) sources.push_back(jump->operand(value.position()));
  }
  return sources;
}

bool ends_in_own_exit(const ir::Region& region) {
  return region.last()->op() == Op::exit && region.last()->target() == region.owner();
}

void move_from(ir::Instruction* first, ir::Region& to, ir::Instruction* position) {
  while (first != nullptr) to.insert(position, *std::exchange(first, first->next()));
}

void move_contents(ir::Region& region, ir::Instruction& position) {
  while (region.first() != region.last()) position.region()->insert(&position, *region.first());
}

void replace_all(const ir::Values& values, const ir::Values& replacements) {
  for (size_t index = 0; index < values.size(); ++index) values[index]->replace_uses_with(replacements[index]);
}

ir::Instruction& make_successor_block(ir::Instruction& construct) {
  ir::Instruction& block = ir::Builder::before(construct).instruction(Op::block);
  for (ir::Value* result : construct.results()) result->replace_uses_with(block.add_result(result->type()));
  return block;
}

bool dissolve(ir::Instruction& construct) {
  if (construct.op() == Op::if_ && construct.operand(0)->constant()) {
    dissolve(keep_one_side(construct, construct.operand(0)->constant() != 0));
    return true;
  }
  const bool runs_once = construct.op() == Op::loop && count_jumps(construct, Op::continue_) == 0;
  if (runs_once) run_once(construct);
  if (construct.op() == Op::block) return flatten(construct) || runs_once;
  if (construct.next()->op() == Op::unreachable || !ends_its_region(construct)) return false;
  remove_from(construct.next());
  ir::Builder::after(construct).instruction(Op::unreachable);
  return true;
}

}  // namespace tachylite::passes
