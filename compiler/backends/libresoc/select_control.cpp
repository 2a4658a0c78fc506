// Control flow. A jump that the subgroup takes as one is a branch. Otherwise the lanes that jump are noted in a mask,
// leave their values by predicated moves, and the code goes on wherever other lanes may be waiting.
#include <algorithm>

#include "base/error.h"
#include "compiler/backends/libresoc/selector.h"

namespace tachylite::libresoc::backend {
namespace {

using ir::Op;
using machine::BlockId;

/// Such a region only notes its lanes somewhere, which is as quick as finding that it has none.
bool is_bare_jump(const ir::Region& region) {
  return region.first() == region.last() && region.last()->operands().empty();
}

/// Whether it is the first to give values to an `if` that is left only from the ends of its sides.
bool is_first_to_arrive(const ir::Instruction& exit) {
  const ir::Instruction& target = *exit.target();
  return target.op() == Op::if_ && &exit == target.body(0).last() &&
         std::ranges::all_of(target.jumps(), [&](const ir::Instruction* other) {
           return other == &exit || other == target.body(1).last();
         });
}

}  // namespace

Value Selector::new_mask(const Value& initial) {
  const Value mask = b_.new_value(ir::kBool, true);
  b_.assign(mask, initial);
  return mask;
}

Selector::Values Selector::declare(const ir::Values& values) {
  Values variables;
  for (const ir::Value* value : values) {
    for (unsigned component = 0; component < value->type().components; ++component) {
      variables.push_back(held(value, component) = b_.new_value(value->type(), varies(value)));
    }
  }
  return variables;
}

void Selector::pass(const ir::Values& given, const Values& variables, bool keeps_other_lanes) {
  size_t next = 0;
  for (const ir::Value* value : given) {
    for (unsigned component = 0; component < value->type().components; ++component) {
      const Value& variable = variables[next++];
      const Value source = variable.varies ? whole(value, component) : held(value, component);
      if (keeps_other_lanes && active_) {
        b_.assign_in(variable, source, *active_);
      } else {
        b_.assign(variable, source);
      }
    }
  }
}

BlockId Selector::next_waiting(const ir::Instruction* construct) const {
  if (construct == nullptr) return end_;
  const std::optional<BlockId> waiting = constructs_.at(construct).waiting;
  return waiting ? *waiting : next_waiting(construct->parent());
}

void Selector::select_region(const ir::Region& region, const Predicate& lanes) {
  set_active(lanes);
  for (const ir::Instruction& instruction : region) select(instruction);
}

void Selector::select_jump(const ir::Instruction& jump) {
  if (jump.op() == Op::terminate) fail("terminate reached the back end");
  BlockId next = next_waiting(jump.parent());
  if (jump.target() != nullptr) {
    const Construct& target = constructs_.at(jump.target());
    const bool is_exit = jump.op() == Op::exit;
    pass(jump.operands(), is_exit ? target.results : target.next_parameters,
         divergence_.mixes_lanes(jump) && !is_first_to_arrive(jump));
    if (const Predicate& noted = is_exit ? target.arrived : target.continuing) {
      b_.assign(*noted, b_.alu(Op::ior, *noted, active_lanes()));
    }
    if (is_exit && !divergence_.is_partial(jump)) next = target.merge;
    if (!is_exit && !target.continuing) {
      if (target.next_round) b_.assign(*target.next_round, active_lanes());
      next = target.header;
    }
  }
  b_.jump(next);
}

void Selector::select_if(const ir::Instruction& instruction, Construct& construct) {
  const ir::Value* condition = instruction.operand(0);
  const BlockId second = b_.new_block();
  if (!divergence_.is_divergent(*condition)) {
    const Predicate lanes = active_;
    const std::optional<Condition> fused = fused_comparison(condition);
    b_.branch_if(!(fused ? *fused : b_.any(held(condition))), second);
    select_region(instruction.body(0), lanes);
    b_.start(second);
    return select_region(instruction.body(1), lanes);
  }

  const Value lanes = active_lanes();
  const Value taking = b_.compute(Opcode::and_, ir::kBool, {lanes, held(condition)});
  const auto select_side = [&](const ir::Region& region, const Value& mask, BlockId after) {
    construct.waiting = after;
    if (!is_bare_jump(region)) b_.branch_if(!b_.any(mask), after);
    select_region(region, mask);
  };
  select_side(instruction.body(0), taking, second);
  b_.start(second);
  select_side(instruction.body(1), b_.compute(Opcode::andc, ir::kBool, {lanes, taking}), construct.merge);
}

void Selector::select_loop(const ir::Instruction& instruction, Construct& construct) {
  const ir::Region& body = instruction.body();
  const bool parks = divergence_.parks_lanes(instruction);
  construct.next_parameters = declare(body.parameters());
  pass(instruction.operands(), construct.next_parameters, false);
  if (parks || divergence_.loses_lanes(instruction)) construct.next_round = new_mask(active_lanes());
  construct.header = b_.new_block();
  b_.jump(construct.header);

  // A round reads copies, since its lanes may write the next round's values at any time. Most of them cost nothing.
  b_.start(construct.header);
  for (const ir::Value* parameter : body.parameters()) {
    for (unsigned component = 0; component < parameter->type().components; ++component) {
      held(parameter, component) = b_.copy(held(parameter, component));
    }
  }
  const Predicate lanes = construct.next_round ? b_.copy(*construct.next_round) : active_;
  const bool continues_early = std::ranges::any_of(instruction.jumps(), [&](const ir::Instruction* jump) {
    return jump->op() == Op::continue_ && jump != body.last();
  });
  if (!parks || !continues_early) return select_region(body, lanes);

  const BlockId round_end = b_.new_block();
  construct.waiting = round_end;
  construct.continuing = new_mask(b_.constant(ir::kBool, 0));
  select_region(body, lanes);
  b_.start(round_end);
  b_.assign(*construct.next_round, *construct.continuing);
  b_.branch(b_.any(*construct.next_round), construct.header, construct.merge);
}

void Selector::select_construct(const ir::Instruction& instruction) {
  const Predicate entering = active_;
  const bool parks = divergence_.parks_lanes(instruction);
  Construct& construct = constructs_[&instruction];
  construct.merge = b_.new_block();
  construct.results = declare(instruction.results());
  if (divergence_.loses_lanes(instruction)) construct.arrived = new_mask(b_.constant(ir::kBool, 0));
  if (parks) {
    construct.waiting = construct.merge;
    for (const Value& result : construct.results) b_.undefine(result);
  }

  switch (instruction.op()) {
    case Op::if_: select_if(instruction, construct); break;
    case Op::loop: select_loop(instruction, construct); break;
    default: select_region(instruction.body(), entering); break;
  }

  b_.start(construct.merge);
  set_active(construct.arrived ? construct.arrived : entering);
  if (parks && construct.arrived) b_.branch_if(!b_.any(*construct.arrived), next_waiting(instruction.parent()));
  constructs_.erase(&instruction);
}

}  // namespace tachylite::libresoc::backend
