// Control flow. A jump that the wave takes as one is a branch. Otherwise the lanes that jump are switched off, and
// dropped from the masks of the constructs that they leave; the wave goes on wherever other lanes may be waiting.
//
// Each block has two lists of successors: the wave's, and a lane's. Blocks that only the wave passes through change
// exec.
#include <algorithm>

#include "base/error.h"
#include "compiler/backends/amd/selector.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;
using ir::Op;
using machine::BlockId;

bool only_exits(const ir::Region& side) { return side.first() == side.last() && side.last()->target() == side.owner(); }

}  // namespace

void Selector::go_on_in(BlockId block) {
  b_.block().successors = b_.block().lane_successors = {block};
  b_.start(block);
}

BlockId Selector::next_waiting(const ir::Instruction* construct) const {
  if (construct == nullptr) return end_;
  const std::optional<BlockId> waiting = constructs_.at(construct).waiting;
  return waiting ? *waiting : next_waiting(construct->parent());
}

Value Selector::save_exec() {
  const Value mask = b_.new_value(ir::kBool, Bank::scalar);
  b_.add(Builder::Kind::pure, {b_.for_masks(s_mov_b32, s_mov_b64), machine::definition(mask.low.reg), {fixed(kExec)}});
  return mask;
}

/// Of a divergent `if` that only one side can come out of, and only at its end: that side. The other runs first, and
/// after it exec is all that there is to know.
const ir::Region* Selector::staying_side(const ir::Instruction& construct) const {
  if (construct.op() != Op::if_ || !varies(construct.operand(0)) || construct.jumps().size() > 1) return nullptr;
  if (construct.jumps().empty()) return &construct.body(construct.body(0).last()->op() == Op::continue_ ? 0 : 1);
  const ir::Instruction* exit = construct.jumps().front();
  return exit->parent() == &construct ? exit->region() : nullptr;
}

bool Selector::leaves_none_waiting(const ir::Instruction& jump) const {
  for (const ir::Region* region = jump.region(); region->owner() != jump.target(); region = region->owner()->region()) {
    if (divergence_.parks_lanes(*region->owner()) && staying_side(*region->owner()) != region) return false;
  }
  return true;
}

Selector::Values Selector::declare(const ir::Values& values) {
  Values variables;
  for (const ir::Value* value : values) {
    const ir::Type type = value->type().scalar();
    const Bank bank = !type.is_bool() && (varies(value) || type.is_float()) ? Bank::vector : Bank::scalar;
    for (unsigned component = 0; component < value->type().components; ++component) {
      Value variable = b_.new_value(type == ir::kU64 ? ir::kU32 : type, bank);
      if (type == ir::kU64) variable = join(variable, b_.new_value(ir::kU32, bank));
      variables.push_back(held(value, component) = variable);
    }
  }
  return variables;
}

void Selector::pass(const ir::Values& given, const Values& variables, bool mixes, bool start_false) {
  size_t next = 0;
  for (const ir::Value* value : given) {
    for (unsigned component = 0; component < value->type().components; ++component) {
      const Value& variable = variables[next++];
      const Value source = held(value, component);
      if (!variable.type.is_bool() || !mixes) {
        b_.assign(variable, source);
        continue;
      }
      const auto change = [&](Opcode opcode, const machine::Operand& lanes) {
        const machine::Reg reg = variable.low.reg;
        b_.change_state({opcode, machine::definition(reg), {machine::use(reg), lanes}}, Builder::Kind::pure);
      };
      if (!start_false && (!source.is_constant() || source.is(0)))
        change(b_.for_masks(s_andn2_b32, s_andn2_b64), fixed(kExec));
      if (source.is(0)) continue;
      change(b_.for_masks(s_or_b32, s_or_b64),
             source.is_constant() ? fixed(kExec) : b_.held_in(b_.among_active(source), Bank::scalar));
    }
  }
}

void Selector::select_region(const ir::Region& region) {
  for (const ir::Instruction& instruction : region) {
    if (instruction.has(ir::Property::Terminator)) return select_jump(instruction);
    if (!instruction.has(ir::Property::Construct)) {
      select(instruction);
    } else if (!select_construct(instruction)) {
      return;
    }
  }
}

void Selector::select_jump(const ir::Instruction& jump) {
  if (jump.op() == Op::terminate) fail("terminate reached the back end");
  const auto drop_from = [&](const std::optional<Value>& mask) {
    if (!mask) return;
    const machine::Reg reg = mask->low.reg;
    b_.change_state(
        {b_.for_masks(s_andn2_b32, s_andn2_b64), machine::definition(reg), {machine::use(reg), fixed(kExec)}},
        Builder::Kind::pure);
  };
  for (const ir::Instruction* left = jump.parent(); left != jump.target(); left = left->parent()) {
    drop_from(constructs_.at(left).present);
    drop_from(constructs_.at(left).in_round);
  }
  BlockId next = next_waiting(jump.parent());
  if (jump.target() != nullptr) {
    Construct& target = constructs_.at(jump.target());
    if (jump.op() == Op::exit) {
      drop_from(target.in_round);
      pass(jump.operands(), target.results, target.gathers_masks, true);
      target.is_reached = true;
      if (!target.waiting) next = target.rejoin;
    } else {
      pass(jump.operands(), target.next_parameters, divergence_.mixes_lanes(jump), false);
      if (!target.in_round) next = target.header;
    }
    b_.block().lane_successors = {jump.op() == Op::exit ? target.merge : target.header};
  }
  b_.block().successors = {next};
}

void Selector::select_uniform_if(const ir::Instruction& instruction) {
  const std::array sides = {b_.new_block(), b_.new_block()};
  b_.branch(s_cbranch_scc0, sides[1], sides[0], b_.to_flag(held(instruction.operand(0))));
  b_.block().lane_successors = {sides[0], sides[1]};
  const bool was_whole = is_whole_;
  for (const size_t side : {0, 1}) {
    b_.start(sides[side]);
    is_whole_ = was_whole;
    select_region(instruction.body(side));
  }
}

void Selector::select_divergent_if(const ir::Instruction& instruction, Construct& construct) {
  const ir::Region* staying = staying_side(instruction);
  const bool is_swapped = staying != nullptr ? staying == &instruction.body(0) : only_exits(instruction.body(0));
  const ir::Region& first = instruction.body(is_swapped ? 1 : 0);
  const ir::Region& second = instruction.body(is_swapped ? 0 : 1);
  // Lanes with nothing to do but bring values leave them now. Since their path comes last, the allocator has no moves
  // to put on it, and it needs no exec of its own.
  const bool is_second_empty =
      staying == nullptr && only_exits(second) && std::ranges::all_of(construct.results, [](const Value& result) {
        return result.is_vector() || result.type.is_bool();
      });
  if (is_second_empty) {
    pass(second.last()->operands(), construct.results, false, false);
    construct.is_reached = true;
    for (const Value& result : construct.results) {
      if (!result.type.is_bool()) continue;
      const Value condition = held(instruction.operand(0));
      b_.assign(result,
                is_swapped ? b_.alu(Op::iand, result, condition) : b_.with_inverse(Op::iand, result, condition));
    }
  }

  const machine::Operand condition = b_.held_in(held(instruction.operand(0)), Bank::scalar);
  const Value saved = b_.new_value(ir::kBool, Bank::scalar);
  const Opcode enter = is_swapped ? b_.for_masks(s_andn1_saveexec_b32, s_andn1_saveexec_b64)
                                  : b_.for_masks(s_and_saveexec_b32, s_and_saveexec_b64);
  b_.change_state({enter, machine::definition(saved.low.reg), {condition}});
  if (staying == nullptr) construct.present = saved;
  const std::array sides = {b_.new_block(), b_.new_block()};
  const BlockId between = is_second_empty ? sides[1] : b_.new_block();
  b_.branch(s_cbranch_execz, between, sides[0]);
  b_.block().lane_successors = {sides[0], sides[1]};
  b_.start(sides[0]);
  construct.waiting = between;
  is_whole_ = false;
  select_region(first);
  if (is_second_empty) {
    b_.start(sides[1]);
    b_.block().successors = {construct.rejoin};
    b_.block().lane_successors = {construct.merge};
    return;
  }

  b_.start(between);
  const Opcode other = is_swapped ? b_.for_masks(s_and_b32, s_and_b64) : b_.for_masks(s_andn2_b32, s_andn2_b64);
  b_.change_state({.opcode = other,
                   .destination = fixed(kExec),
                   .sources = {machine::use(saved.low.reg), condition},
                   .modifiers = {.ends_saved_mask = staying != nullptr ? 1u : 0u}});
  construct.waiting = staying == nullptr ? std::optional(construct.rejoin) : std::nullopt;
  b_.branch(s_cbranch_execz, next_waiting(&instruction), sides[1]);
  b_.start(sides[1]);
  select_region(second);
}

void Selector::select_loop(const ir::Instruction& instruction, Construct& construct) {
  const ir::Region& body = instruction.body();
  construct.next_parameters = declare(body.parameters());
  pass(instruction.operands(), construct.next_parameters, false, false);
  construct.header = b_.new_block();
  go_on_in(construct.header);
  if (divergence_.parks_lanes(instruction) || divergence_.loses_lanes(instruction)) is_whole_ = false;

  // A round reads copies, since its lanes may write the next round's values at any time. Most of them cost nothing.
  for (const ir::Value* parameter : body.parameters()) {
    for (unsigned component = 0; component < parameter->type().components; ++component) {
      held(parameter, component) = b_.copy(held(parameter, component));
    }
    defined(parameter);
  }
  const bool continues_early = std::ranges::any_of(instruction.jumps(), [&](const ir::Instruction* jump) {
    return jump->op() == Op::continue_ && !leaves_none_waiting(*jump);
  });
  if (!continues_early) return select_region(body);

  const BlockId round_end = b_.new_block();
  construct.waiting = round_end;
  construct.in_round = save_exec();
  select_region(body);
  b_.start(round_end);
  b_.set_exec(*construct.in_round);
  b_.branch(s_cbranch_execnz, construct.header, construct.rejoin);
}

/// False if no lane can come out of it.
bool Selector::select_construct(const ir::Instruction& instruction) {
  const bool parks = divergence_.parks_lanes(instruction);
  const bool loses = divergence_.loses_lanes(instruction);
  const bool is_divergent_if = instruction.op() == Op::if_ && varies(instruction.operand(0));
  const bool ends_whole = is_whole_ && !loses;
  Construct& construct = constructs_[&instruction];
  construct.rejoin = b_.new_block();
  construct.merge = b_.new_block();
  construct.results = declare(instruction.results());
  construct.gathers_masks = std::ranges::any_of(instruction.jumps(), [&](const ir::Instruction* jump) {
    return jump->op() == Op::exit && divergence_.mixes_lanes(*jump);
  });
  for (const Value& result : construct.results) {
    if (result.type.is_bool() && construct.gathers_masks) {
      b_.assign(result, b_.constant(ir::kBool, 0));
    } else if (parks && !result.is_vector()) {
      b_.undefine(result);
    }
  }
  if (parks && !is_divergent_if) {
    construct.waiting = construct.rejoin;
    if (!ends_whole) construct.present = save_exec();
  }

  if (instruction.op() == Op::if_) {
    is_divergent_if ? select_divergent_if(instruction, construct) : select_uniform_if(instruction);
  } else {
    instruction.op() == Op::loop ? select_loop(instruction, construct) : select_region(instruction.body());
  }

  const Construct done = std::move(constructs_.extract(&instruction).mapped());
  b_.start(done.rejoin);
  if (!done.is_reached) {
    b_.block().successors = {next_waiting(instruction.parent())};
    return false;
  }
  if (done.waiting) b_.set_exec(done.present.value_or(b_.constant(ir::kBool, 1)));
  if (done.waiting && loses) {
    b_.branch(s_cbranch_execz, next_waiting(instruction.parent()), done.merge);
  } else {
    b_.block().successors = {done.merge};
  }
  b_.start(done.merge);
  is_whole_ = ends_whole;
  for (const ir::Value* result : instruction.results()) defined(result);
  return true;
}

}  // namespace tachylite::amd::backend
