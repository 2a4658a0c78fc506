// Atomics. A core holds one reservation, so the active lanes take turns, in a scalar loop over the staging areas.
#include <bit>

#include "compiler/backends/libresoc/selector.h"
#include "compiler/backends/machine/atomics.h"

namespace tachylite::libresoc::backend {
namespace {

using ir::kU64;
using ir::Op;
using machine::literal;
using machine::use;

constexpr uint32_t kPointers = 0;
/// Each lane's result replaces its operand.
constexpr uint32_t kOperands = 1;
constexpr uint32_t kComparators = 2;

}  // namespace

/// Works on integers, whatever the instruction's type, and gives the old value.
Value Selector::update_word(const ir::Instruction& instruction, bool is_contended, const Value& pointer,
                            const Value& operand, const Value& comparator) {
  constexpr Opcode kReserve[] = {Opcode::lbarx, Opcode::lharx, Opcode::lwarx, Opcode::ldarx};
  constexpr Opcode kStoreIfReserved[] = {Opcode::stbcx_, Opcode::sthcx_, Opcode::stwcx_, Opcode::stdcx_};
  const ir::Type type = instruction.type();
  const int size = std::countr_zero(type.bytes());
  const Value old = b_.new_value(operand.type, false);
  const machine::BlockId retry = b_.new_block();
  b_.jump(retry);
  b_.start(retry);
  if (is_contended) {
    b_.add(Builder::Kind::effect, kReserve[size], {machine::definition(old.reg), literal(0), use(pointer.reg)});
  } else {
    transfer({.data = {old}}, {.base = pointer});
  }

  Value updated = operand;
  if (const std::optional<Op> op = machine::combining_op(instruction)) {
    const Value found = b_.convert(Op::bitcast, old, type);
    updated = b_.convert(Op::bitcast, b_.alu(*op, b_.convert(Op::bitcast, operand, type), found), operand.type);
    if (op == Op::fmin || op == Op::fmax) updated = b_.select(b_.compare(Op::feq, found, found), updated, operand);
  } else if (instruction.attributes.get<ir::Atomic>(ir::Attribute::atomic) == ir::Atomic::compare_exchange) {
    updated = b_.select(b_.compare(Op::ieq, old, comparator), operand, old);
  }

  if (!is_contended) {
    transfer({.is_store = true, .kind = Builder::Kind::effect, .data = {updated}}, {.base = pointer});
    return old;
  }
  const Condition stored = b_.new_condition(false);
  b_.add(Builder::Kind::effect, kStoreIfReserved[size],
         {use(updated.reg), literal(0), use(pointer.reg), machine::definition(stored.reg)});
  b_.branch_if(!stored, retry);
  return old;
}

Value Selector::select_atomic(const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  const ir::Type word = instruction.type().as_uint();
  const Address address = scattered_address(access, word.bytes(), false);
  const Value mask = address.lanes ? b_.alu(Op::iand, *address.lanes, b_.all_lanes()) : b_.all_lanes();
  const auto prepare = [&](const Value& source, uint32_t area) {
    if (source.varies) stage(source, area);
    return source;
  };
  const auto bits_of = [&](const ir::Value* value) { return b_.convert(Op::bitcast, whole(value), word); };
  const Value pointers = prepare(pointer(address), kPointers);
  const Value operands = prepare(bits_of(access.value), kOperands);
  const Value comparators = access.comparator != nullptr ? prepare(bits_of(access.comparator), kComparators) : operands;

  const Value left = b_.new_value(kU64, false);
  const machine::BlockId next_lane = b_.new_block();
  const machine::BlockId done = b_.new_block();
  b_.assign(left, mask);
  if (address.zeroes) b_.branch_if(!b_.any(left), done);
  b_.jump(next_lane);

  b_.start(next_lane);
  const Value lane = b_.compute(Opcode::cnttzd, kU64, {left});
  const Value column = b_.compute(Opcode::add, kU64, {kFrameRegister, b_.alu(Op::ishl, lane, 3)});
  const auto of_lane = [&](const Value& source, uint32_t area) {
    return source.varies ? unstage(source.type, false, {.base = column, .displacement = area * kStagingBytes}) : source;
  };
  const Value where = of_lane(pointers, kPointers);
  const Value operand = of_lane(operands, kOperands);
  // Only this core can reach shared memory.
  const Value old =
      update_word(instruction, access.space != ir::Space::shared, where, operand, of_lane(comparators, kComparators));
  const bool is_used = !instruction.result()->uses().empty();
  if (is_used) {
    transfer({.is_store = true, .kind = Builder::Kind::effect, .data = {as(old, kU64)}},
             {.base = column, .displacement = kOperands * kStagingBytes});
  }
  b_.assign(left, b_.alu(Op::iand, left, b_.alu(Op::isub, left, 1)));
  b_.branch(b_.any(left), next_lane, done);

  b_.start(done);
  const Value results = unstage(word, true,
                                {.base = kFrameRegister,
                                 .displacement = kOperands * kStagingBytes,
                                 .lanes = address.zeroes ? Predicate(mask) : std::nullopt,
                                 .zeroes = address.zeroes});
  return b_.convert(Op::bitcast, results, instruction.type());
}

}  // namespace tachylite::libresoc::backend
