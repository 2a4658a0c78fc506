#include "compiler/analysis/divergence.h"

#include <algorithm>

#include "compiler/ir/rewrite.h"

namespace tachylite::analysis {

using ir::Builtin;
using ir::Op;

bool is_subgroup_uniform(const ir::Instruction& instruction) {
  switch (instruction.op()) {
    case Op::ballot:
    case Op::vote_any:
    case Op::vote_all:
    case Op::vote_equal:
    case Op::read_first:
    case Op::read_lane:
    case Op::exchange_address: return true;
    case Op::reduce: return instruction.attributes.get(ir::Attribute::cluster) == 0;
    default: return false;
  }
}

Divergence::Divergence(const ir::Shader& shader, const compiler::CompilerOptions& options)
    : assumptions_(options.divergence),
      stage_(shader.info.stage),
      divergent_(shader.value_count()),
      facts_(shader.instruction_count()) {
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    if (instruction.op() == Op::exit) ++facts_[instruction.target()->id()].exit_count;
  });
  for (const ir::Function* function : shader.functions) {
    for (const ir::Value* parameter : function->body->parameters()) mark(*parameter);
    // Facts only ever turn true, so this ends; in practice after two or three rounds.
    do {
      changed_ = false;
      visit(*function->body);
    } while (changed_);
  }
}

void Divergence::mark(const ir::Value& value) {
  changed_ |= !divergent_[value.id()];
  divergent_[value.id()] = true;
}

void Divergence::raise(bool& fact) {
  changed_ |= !fact;
  fact = true;
}

void Divergence::flow(const ir::Values& from, const ir::Values& to, bool mixes) {
  for (size_t index = 0; index < to.size(); ++index) {
    if (mixes || is_divergent(*from[index])) mark(*to[index]);
  }
}

void Divergence::visit(const ir::Region& region) {
  for (const ir::Instruction& instruction : region) {
    if (instruction.has(ir::Property::Terminator)) {
      visit_jump(instruction);
    } else if (instruction.has(ir::Property::Construct)) {
      if (instruction.op() == Op::if_ && is_divergent(*instruction.operand(0))) raise(facts_[instruction.id()].parks);
      if (instruction.op() == Op::loop) flow(instruction.operands(), instruction.body().parameters(), false);
      for (const ir::Region* inner : instruction.regions()) visit(*inner);
    } else if (gives_divergent_result(instruction)) {
      for (const ir::Value* result : instruction.results()) mark(*result);
    }
  }
}

void Divergence::visit_jump(const ir::Instruction& jump) {
  const ir::Instruction* target = jump.target();
  bool partial = target != nullptr && parks_lanes(*target);
  bool repeats = jump.op() == Op::exit && target->op() == Op::loop;
  for (const ir::Instruction* construct = jump.parent(); construct != target; construct = construct->parent()) {
    partial |= parks_lanes(*construct);
    repeats |= construct->op() == Op::loop;
    if (partial) raise(facts_[construct->id()].loses);
  }
  Facts& facts = facts_[jump.id()];
  if (partial) raise(facts.partial);
  if (target == nullptr) return;

  if (partial) raise(facts_[target->id()].parks);
  const size_t exits = facts_[target->id()].exit_count;
  const size_t jumps_of_its_kind = jump.op() == Op::exit ? exits : target->jumps().size() - exits;
  if (partial && (repeats || jumps_of_its_kind > 1)) raise(facts.mixes);
  flow(jump.operands(), jump.op() == Op::exit ? target->results() : target->body().parameters(), facts.mixes);
}

bool Divergence::has_one_primitive() const {
  switch (stage_) {
    case ir::Stage::fragment: return assumptions_.one_primitive;
    case ir::Stage::tess_control: return assumptions_.one_patch_in_control;
    case ir::Stage::tess_evaluation: return assumptions_.one_patch_in_evaluation;
    default: return false;
  }
}

bool Divergence::is_uniform_builtin(Builtin builtin) const {
  switch (builtin) {
    case Builtin::base_vertex:
    case Builtin::base_instance:
    case Builtin::draw_index:
    case Builtin::device_index:
    case Builtin::patch_vertices:
    case Builtin::workgroup_count:
    case Builtin::workgroup_size:
    case Builtin::workgroup_id:
    case Builtin::subgroup_size:
    case Builtin::subgroup_count: return true;
    case Builtin::subgroup_id: return assumptions_.subgroups_run_alone;
    case Builtin::view_index: return assumptions_.view_index_uniform;
    case Builtin::primitive_id:
    case Builtin::front_facing:
    case Builtin::layer:
    case Builtin::viewport_index:
    case Builtin::tess_level_outer:
    case Builtin::tess_level_inner: return has_one_primitive();
    default: return false;
  }
}

bool Divergence::gives_divergent_result(const ir::Instruction& instruction) const {
  if (is_subgroup_uniform(instruction)) return !assumptions_.subgroups_run_alone;
  // Atomics and calls.
  if (instruction.has(ir::Property::Writes)) return true;
  switch (instruction.op()) {
    case Op::any_in_batch: return false;
    case Op::load_builtin: return !is_uniform_builtin(instruction.attributes.get<Builtin>(ir::Attribute::builtin));
    case Op::load_input: return !has_one_primitive();
    case Op::invocation_index:
    case Op::load_interpolated:
    case Op::interpolate_deref:
    case Op::is_helper:
    case Op::load_scratch:
    case Op::elect:
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return true;
    case Op::load_deref: {
      const ir::Storage storage = instruction.operand(0)->type().storage;
      // Each invocation has its own variable behind the same reference.
      if (storage <= ir::Storage::output) return true;
      break;
    }
    default: break;
  }
  return std::ranges::any_of(instruction.operands(), [&](const ir::Value* operand) { return is_divergent(*operand); });
}

}  // namespace tachylite::analysis
