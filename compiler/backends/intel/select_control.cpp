// Control flow. A jump that the subgroup takes as one is a `jmpi`. Otherwise the hardware parks the channels that jump
// at their target, and when none is left the thread goes on at the next place where some may be waiting.
#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "compiler/backends/intel/selector.h"

namespace tachylite::intel::backend {
namespace {

using ir::Op;
using machine::BlockId;

/// Null unless the region is nothing but its terminator and constants.
const ir::Instruction* lone_jump(const ir::Region& region) {
  for (const ir::Instruction& instruction : region) {
    if (instruction.op() != Op::const_ && instruction.op() != Op::undef && &instruction != region.last())
      return nullptr;
  }
  return region.last();
}

Value side_taken(const Value& condition, size_t side) { return side == 0 ? condition : negated(condition); }

}  // namespace

// A mask cannot be written under the execution mask, so a boolean that varies is handed over as a dword in each lane.
Selector::Values Selector::declare(const ir::Values& values) {
  Values variables;
  for (const ir::Value* value : values) {
    const ir::Type type = value->type().is_bool() && varies(value) ? ir::kU32 : value->type();
    for (unsigned component = 0; component < value->type().components; ++component) {
      variables.push_back(b_.new_variable(type, varies(value)));
    }
  }
  return variables;
}

void Selector::receive(const ir::Values& values, const Values& variables, bool copies) {
  size_t next = 0;
  for (const ir::Value* value : values) {
    for (unsigned component = 0; component < value->type().components; ++component) {
      Value received = variables[next++];
      if (received.type != value->type().scalar()) {
        received = b_.alu(Op::ine, received, 0);
      } else if (copies) {
        const Value variable = std::exchange(received, b_.new_variable(received.type, received.varies));
        b_.assign(received, variable);
      }
      define(value, component, received);
    }
  }
}

void Selector::pass(const ir::Values& given, const Values& variables, bool keeps_other_lanes,
                    const std::optional<Value>& predicate) {
  Values sources;
  for (const ir::Value* value : given) {
    for (unsigned component = 0; component < value->type().components; ++component) {
      const Value& source = held(value, component);
      sources.push_back(source.type.is_bool() ? b_.convert(Op::u2u, source, variables[sources.size()].type) : source);
    }
  }
  size_t next = 0;
  for (const ir::Value* value : given) {
    for (unsigned component = 0; component < value->type().components; ++component) {
      const Value& variable = variables[next];
      const Value& source = sources[next++];
      if (!keeps_other_lanes) {
        b_.assign(variable, source);
      } else if (!value->defined_by(Op::undef) &&
                 (predicate || std::ranges::count(sources, source.reg, &Value::reg) > 1 ||
                  !b_.retarget(variable, source))) {
        b_.assign_masked(variable, source, predicate);
      }
    }
  }
}

void Selector::hand_over(const ir::Instruction& jump, const std::optional<Value>& predicate) {
  if (jump.target() == nullptr) return;
  Construct& target = constructs_.at(jump.target());
  if (jump.op() != Op::exit)
    return pass(jump.operands(), target.next_parameters, divergence_.mixes_lanes(jump), predicate);
  // The first lanes to arrive have no others' results to keep. Before an `else` they keep them all the same, so that
  // the results are where the edge that skips to it has them.
  const bool is_first = std::exchange(target.is_untouched, false) && jump.parent() == jump.target() &&
                        jump.target()->op() != Op::loop && !target.turn;
  pass(jump.operands(), target.results, divergence_.mixes_lanes(jump) && !is_first, predicate);
}

BlockId Selector::next_waiting(const ir::Instruction* construct) const {
  if (construct == nullptr) return end_;
  const Construct& state = constructs_.at(construct);
  if (state.turn) return *state.turn;
  return state.waiting ? *state.waiting : next_waiting(construct->parent());
}

void Selector::select_region(const ir::Region& region) {
  for (const ir::Instruction& instruction : region) select(instruction);
}

void Selector::park(const ir::Instruction& jump, std::vector<BlockId> successors,
                    const std::optional<Value>& predicate) {
  if (jump.target() == nullptr) return b_.branch(Opcode::goto_, std::move(successors), predicate, end_);
  Construct& target = constructs_.at(jump.target());
  const ir::Instruction* loop = jump.parent();
  while (loop != nullptr && loop->op() != Op::loop) loop = loop->parent();
  const bool is_exit = jump.op() == Op::exit;
  target.waits_for_round |= !is_exit;
  // A `break` names its loop's `while`.
  b_.branch(is_exit && loop == jump.target() ? Opcode::break_ : Opcode::goto_, std::move(successors), predicate,
            is_exit && loop != jump.target() ? target.merge : target.next_round);
}

void Selector::select_jump(const ir::Instruction& jump) {
  if (jump.op() == Op::terminate) fail("terminate reached the back end");
  hand_over(jump);
  const BlockId waiting = next_waiting(jump.parent());
  BlockId wanted = end_;
  bool others_wait = divergence_.is_partial(jump);
  if (jump.target() != nullptr) {
    const Construct& target = constructs_.at(jump.target());
    wanted = jump.op() == Op::exit ? target.merge : target.next_round;
    // The `else` itself takes the channels that reach it to the `endif`.
    if (target.turn == waiting) wanted = waiting;
    others_wait &= target.waiting.has_value() && (jump.op() == Op::exit || target.waiting != waiting);
  }
  others_wait&& wanted != waiting ? park(jump, {waiting}, {}) : b_.finish({wanted});
}

void Selector::select_uniform_if(const ir::Instruction& instruction) {
  const BlockId first = b_.new_block();
  const BlockId second = b_.new_block();
  b_.branch(Opcode::jmpi, {second, first}, negated(held(instruction.operand(0))));
  b_.start(first);
  select_region(instruction.body(0));
  b_.start(second);
  select_region(instruction.body(1));
}

/// A side that only leaves for an outer construct is a predicated jump, and the other side then needs no `if`.
bool Selector::select_conditional_jump(const ir::Instruction& instruction, Construct& construct) {
  for (const size_t side : {1, 0}) {
    const ir::Instruction* jump = lone_jump(instruction.body(side));
    if (jump == nullptr || jump->target() == &instruction) continue;
    for (const ir::Instruction& constant : instruction.body(side)) {
      if (&constant != jump) select(constant);
    }
    const Value taken = side_taken(held(instruction.operand(0)), side);
    hand_over(*jump, taken);
    const BlockId rest = b_.new_block();
    park(*jump, {next_waiting(instruction.parent()), rest}, taken);
    b_.start(rest);

    const ir::Region& other = instruction.body(1 - side);
    if (std::ranges::count(instruction.jumps(), other.last()) == std::ssize(instruction.jumps())) {
      construct.waiting.reset();
    }
    select_region(other);
    return true;
  }
  return false;
}

void Selector::select_divergent_if(const ir::Instruction& instruction, Construct& construct) {
  if (select_conditional_jump(instruction, construct)) return;
  code_.endifs.push_back(construct.merge);
  const Value condition = held(instruction.operand(0));
  const BlockId first = b_.new_block();
  // A side that only gives results does so beforehand, for all lanes.
  for (const size_t side : {1, 0}) {
    if (lone_jump(instruction.body(side)) == nullptr) continue;
    for (const ir::Instruction& each : instruction.body(side)) {
      each.has(ir::Property::Terminator) ? hand_over(each) : select(each);
    }
    b_.branch(Opcode::if_, {construct.merge, first}, side_taken(condition, 1 - side), construct.merge);
    b_.start(first);
    return select_region(instruction.body(1 - side));
  }

  const BlockId second = b_.new_block();
  b_.branch(Opcode::if_, {second, first}, condition, construct.merge);
  construct.turn = b_.new_block();
  b_.start(first);
  select_region(instruction.body(0));
  b_.start(*std::exchange(construct.turn, std::nullopt));
  b_.branch(Opcode::else_, {construct.merge, second}, {}, construct.merge);
  b_.start(second);
  select_region(instruction.body(1));
}

void Selector::select_loop(const ir::Instruction& instruction, Construct& construct) {
  const ir::Region& body = instruction.body();
  const bool parks = divergence_.parks_lanes(instruction);
  construct.next_parameters = declare(body.parameters());
  pass(instruction.operands(), construct.next_parameters, false);
  const BlockId header = b_.new_block();
  construct.next_round = header;
  b_.finish({header});
  b_.start(header);
  const size_t first_block = code_.function.order.size();
  const BlockId round = b_.new_block();
  b_.finish({round});
  b_.start(round);
  if (parks) {
    construct.next_round = b_.new_block();
    construct.waiting = b_.new_block();
  }

  // A round reads copies, since its lanes may write the next round's values at any time. Most of them cost nothing.
  stretch_ = stretches_[body.first()->id()];
  receive(body.parameters(), construct.next_parameters, true);
  select_region(body);
  if (!parks) return;
  b_.start(construct.next_round);
  b_.branch(Opcode::while_, {header});

  // No code can go on either edge of a `while`. So the allocator is told that it always leads to the header, and
  // whatever the next round needs is done before it. The loop is then left from where its last channel leaves; or, if
  // others may be waiting for the next round, from the header.
  std::vector<machine::Block>& blocks = code_.function.blocks;
  const BlockId when_empty = construct.waits_for_round ? construct.next_round : construct.merge;
  for (const BlockId block : std::span(code_.function.order).subspan(first_block)) {
    std::ranges::replace(blocks[block].successors, *construct.waiting, when_empty);
  }
  if (construct.waits_for_round) blocks[header].successors = {construct.merge, round};
  code_.whiles.push_back({construct.next_round, construct.merge});
}

void Selector::select_construct(const ir::Instruction& instruction) {
  Construct& construct = constructs_[&instruction];
  construct.merge = b_.new_block();
  construct.results = declare(instruction.results());
  if (divergence_.parks_lanes(instruction)) {
    construct.waiting = construct.merge;
    for (const Value& result : construct.results) b_.undefine(result);
  }

  if (instruction.op() == Op::loop) {
    select_loop(instruction, construct);
  } else if (instruction.op() == Op::block) {
    select_region(instruction.body());
  } else if (varies(instruction.operand(0))) {
    select_divergent_if(instruction, construct);
  } else {
    select_uniform_if(instruction);
  }

  b_.start(construct.merge);
  if (construct.waiting && divergence_.loses_lanes(instruction)) {
    const BlockId waiting = next_waiting(instruction.parent());
    const BlockId rest = b_.new_block();
    const bool has_exit = std::ranges::count(instruction.jumps(), Op::exit, &ir::Instruction::op) != 0;
    has_exit ? b_.branch(Opcode::join, {waiting, rest}) : b_.finish({waiting});
    b_.start(rest);
  }
  stretch_ = stretches_[instruction.next()->id()];
  receive(instruction.results(), construct.results, false);
  constructs_.erase(&instruction);
}

}  // namespace tachylite::intel::backend
