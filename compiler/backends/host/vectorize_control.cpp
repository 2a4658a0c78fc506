// Control flow. What all lanes agree on stays a branch. Elsewhere the regions run one after another under masks: lanes
// that jump are noted at their target, and control passes to the nearest place where others may be waiting.
#include <algorithm>

#include "base/error.h"
#include "compiler/backends/host/vectorizer.h"

namespace tachylite::host {
namespace {

using ir::Op;

/// Whether running it with no lane active is harmless, and costs less than a branch that is hard to predict.
bool is_cheaper_than_a_test(const ir::Region& region) {
  constexpr size_t kMaxCost = 8;
  size_t cost = 0;
  for (const ir::Instruction& instruction : region) {
    if (instruction.has(ir::Property::Terminator)) {
      cost += instruction.operands().size();
    } else if (instruction.has(ir::Property::Alu)) {
      ++cost;
    } else if (instruction.op() != Op::const_) {
      return false;
    }
    if (cost > kMaxCost) return false;
  }
  return true;
}

/// Most such regions report a fault. Calling them rare moves the saving of registers into them.
bool ends_in_probe(const ir::Region& region) {
  const ir::Instruction* last = region.last()->previous();
  return last != nullptr && last->op() == Op::call_unit &&
         last->attributes.get<abi::Unit>(ir::Attribute::unit) == abi::Unit::probe;
}

/// Whether the loop goes round only from its very end, where no lane can be waiting anywhere within it.
bool continues_only_at_end(const ir::Instruction& loop) {
  return std::ranges::all_of(
      loop.jumps(), [&](const ir::Instruction* jump) { return jump->op() == Op::exit || jump == loop.body().last(); });
}

}  // namespace

Reg Vectorizer::mask_or_all(uint32_t group) {
  return mask_[group] != Reg::none ? mask_[group] : b_.spread(b_.constant(ir::kBool, 1));
}

Reg Vectorizer::active(Reg condition, uint32_t group) {
  return mask_[group] != Reg::none ? b_.alu(Op::iand, mask_[group], condition) : b_.spread(condition);
}

Batch Vectorizer::no_lanes() {
  Batch mask{};
  mask.fill(b_.spread(b_.constant(ir::kBool, 0)));
  return mask;
}

Reg Vectorizer::any_of(const Batch& mask) {
  Reg merged = mask[0];
  for (uint32_t group = 1; group < groups_; ++group) merged = b_.alu(Op::ior, merged, mask[group]);
  return b_.any(merged);
}

void Vectorizer::skip_unless_any(BlockId target, bool is_rare) {
  const BlockId some = b_.new_block();
  b_.branch(any_of(mask_), some, target, is_rare);
  b_.move_to(some);
}

Batch Vectorizer::new_mask(const Batch& initial) {
  Batch variable{};
  for (uint32_t group = 0; group < groups_; ++group) variable[group] = b_.new_variable(ir::kBool, true);
  assign_mask(variable, initial);
  return variable;
}

void Vectorizer::assign_mask(const Batch& variable, const Batch& mask) {
  for (uint32_t group = 0; group < groups_; ++group) {
    b_.assign(variable[group], mask[group] != Reg::none ? mask[group] : b_.constant(ir::kBool, 1));
  }
}

void Vectorizer::add_lanes(const Batch& variable) {
  if (variable[0] == Reg::none) return;
  for (uint32_t group = 0; group < groups_; ++group) {
    b_.assign(variable[group], b_.alu(Op::ior, variable[group], mask_or_all(group)));
  }
}

/// One Batch for each component of each value.
std::vector<Batch> Vectorizer::new_variables(const ir::Values& values, bool clear) {
  std::vector<Batch> variables;
  for (const ir::Value* value : values) {
    for (unsigned component = 0; component < value->type().components; ++component) {
      define(*value, component, [&](uint32_t /*group*/) {
        const Reg variable = b_.new_variable(value->type(), is_vector(*value));
        if (clear) b_.assign(variable, b_.constant(value->type(), 0));
        return variable;
      });
      variables.push_back(slot(*value, component));
    }
  }
  return variables;
}

void Vectorizer::pass_values(const ir::Values& given, const std::vector<Batch>& variables, bool blend) {
  auto variable = variables.begin();
  for (const ir::Value* value : given) {
    for (unsigned component = 0; component < value->type().components; ++component, ++variable) {
      for (uint32_t group = 0; group < groups_; ++group) {
        const Reg to = (*variable)[group];
        if (group > 0 && to == (*variable)[0]) break;
        Reg from = b_[to].is_vector ? lanes(value, group, component) : held(value, group, component);
        if (blend && mask_[group] != Reg::none) from = b_.alu(Op::select, mask_[group], from, to);
        b_.assign(to, from);
      }
    }
  }
}

BlockId Vectorizer::hand_over_block(const ir::Instruction* innermost) const {
  for (const ir::Instruction* construct = innermost; construct != nullptr; construct = construct->parent()) {
    if (const std::optional<BlockId> block = constructs_.at(construct).hand_over) return *block;
  }
  return batch_end_;
}

void Vectorizer::emit_region(const ir::Region& region) {
  const size_t scope = b_.open_scope();
  for (const ir::Instruction& instruction : region) emit(instruction);
  b_.close_scope(scope);
}

void Vectorizer::emit_jump(const ir::Instruction& jump) {
  if (jump.op() == Op::terminate) fail("terminate reached the back end");
  const ir::Instruction* target = jump.target();
  if (target == nullptr) return b_.jump(hand_over_block(jump.parent()));

  const Construct& construct = constructs_.at(target);
  const bool partial = divergence_.is_partial(jump);
  if (jump.op() == Op::exit) {
    std::vector<Batch> results;
    for (const ir::Value* result : target->results()) {
      for (unsigned component = 0; component < result->type().components; ++component) {
        results.push_back(slot(*result, component));
      }
    }
    // The first side of an `if` has nobody's values to keep, unless lanes left earlier from within it.
    const bool is_first = target->op() == Op::if_ && target->jumps().size() == 2 && &jump == target->body(0).last() &&
                          target->body(1).last()->target() == target;
    pass_values(jump.operands(), results, divergence_.mixes_lanes(jump) && !is_first);
    add_lanes(construct.arrived);
    return b_.jump(partial ? hand_over_block(jump.parent()) : construct.merge);
  }

  pass_values(jump.operands(), construct.next_parameters, divergence_.mixes_lanes(jump));
  if (construct.continuing[0] != Reg::none) {
    add_lanes(construct.continuing);
    return b_.jump(hand_over_block(jump.parent()));
  }
  if (construct.next_mask[0] != Reg::none) assign_mask(construct.next_mask, mask_);
  b_.jump(construct.header);
}

void Vectorizer::emit_uniform_if(const ir::Instruction& instruction) {
  const Batch entry_mask = mask_;
  const std::array<BlockId, 2> sides = {b_.new_block(), b_.new_block()};
  b_.branch(held(instruction.operand(0), 0), sides[0], sides[1], ends_in_probe(instruction.body(0)));
  for (size_t side = 0; side < sides.size(); ++side) {
    b_.move_to(sides[side]);
    mask_ = entry_mask;
    emit_region(instruction.body(side));
  }
}

void Vectorizer::emit_divergent_if(const ir::Instruction& instruction, Construct& construct) {
  std::array<Batch, 2> masks{};
  for (uint32_t group = 0; group < groups_; ++group) {
    const Reg condition = vector(instruction.operand(0), group);
    masks[0][group] = active(condition, group);
    masks[1][group] = active(b_.alu(Op::inot, condition), group);
  }
  for (size_t side = 0; side < masks.size(); ++side) {
    const BlockId after = side == 0 ? b_.new_block() : construct.merge;
    construct.hand_over = after;
    mask_ = masks[side];
    if (!is_cheaper_than_a_test(instruction.body(side))) skip_unless_any(after, ends_in_probe(instruction.body(side)));
    emit_region(instruction.body(side));
    b_.move_to(after);
  }
}

void Vectorizer::emit_loop(const ir::Instruction& instruction, Construct& construct) {
  const ir::Values& parameters = instruction.body().parameters();
  const bool parks = divergence_.parks_lanes(instruction);
  kernel_.has_loops = true;
  construct.next_parameters = new_variables(parameters, false);
  pass_values(instruction.operands(), construct.next_parameters, false);
  if (parks || divergence_.loses_lanes(instruction)) construct.next_mask = new_mask(mask_);
  construct.header = b_.new_block();
  b_.jump(construct.header);

  // Lanes that continue write the variables while others may still read this round's values.
  b_.move_to(construct.header);
  for (const ir::Value* parameter : parameters) {
    for (unsigned component = 0; component < parameter->type().components; ++component) {
      define(*parameter, component, [&](uint32_t group) { return b_.snapshot(held(parameter, group, component)); });
    }
  }
  for (uint32_t group = 0; group < groups_ && construct.next_mask[0] != Reg::none; ++group) {
    mask_[group] = b_.snapshot(construct.next_mask[group]);
  }
  const Reg cancelled = b_.load(ir::kU32, call_field(offsetof(Call, cancelled)), 0, true);
  finish_if(b_.alu(Op::ine, cancelled, b_.u32(0)), Status::cancelled);
  if (!parks || continues_only_at_end(instruction)) return emit_region(instruction.body());

  construct.continuing = new_mask(no_lanes());
  construct.hand_over = b_.new_block();
  emit_region(instruction.body());
  b_.move_to(*construct.hand_over);
  assign_mask(construct.next_mask, construct.continuing);
  b_.branch(any_of(construct.continuing), construct.header, construct.merge);
}

void Vectorizer::emit_construct(const ir::Instruction& instruction) {
  const Batch entry_mask = mask_;
  const bool parks = divergence_.parks_lanes(instruction);
  const bool loses = divergence_.loses_lanes(instruction);
  Construct& construct = constructs_[&instruction];
  construct.merge = b_.new_block();
  if (parks) construct.hand_over = construct.merge;
  if (loses) construct.arrived = new_mask(no_lanes());
  new_variables(instruction.results(), parks || instruction.jumps().empty());

  if (instruction.op() == Op::loop) {
    emit_loop(instruction, construct);
  } else if (instruction.op() == Op::block) {
    emit_region(instruction.body());
  } else if (divergence_.is_divergent(*instruction.operand(0))) {
    emit_divergent_if(instruction, construct);
  } else {
    emit_uniform_if(instruction);
  }

  b_.move_to(construct.merge);
  mask_ = loses ? construct.arrived : entry_mask;
  if (loses && parks) skip_unless_any(hand_over_block(instruction.parent()));
  constructs_.erase(&instruction);
}

}  // namespace tachylite::host
