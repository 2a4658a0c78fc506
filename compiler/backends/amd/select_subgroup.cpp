// Subgroup operations. DPP moves values within rows of 16 lanes, `v_permlanex16_b32` between two rows, and SGPRs
// between the halves of a wave64. A scan's order is the hardware's: within rows first.
#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/amd/selector.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;
using ir::Attribute;
using ir::kU32;
using ir::Op;

constexpr uint32_t kRowLanes = 16;
constexpr uint64_t kOddRows = 0xffff0000ffff0000;

/// Applies it to each word, and to the same word of a second value.
template <typename Function>
Value by_words(const Value& value, const Value& other, const Function& function) {
  const Value low = function(value.low_half(), other.low_half());
  return join(low, value.type.bits == 64 ? function(value.high_half(), other.high_half()) : Value{}, value.type);
}

}  // namespace

Value Selector::lanes_mask(uint64_t bits) {
  Value mask = b_.constant(ir::kU64, bits & low_bits(code_.lanes));
  return {ir::kBool, mask.low, mask.high};
}

Value Selector::read_lane(const Value& source, const Value& lane) {
  if (!source.is_vector()) return source;
  const Value index = b_.to_scalar(lane.is_constant() ? u32(lane.low.bits % code_.lanes) : lane);
  return by_words(b_.to_vector(b_.plain(source)), {}, [&](const Value& word, const Value& /*other*/) {
    return b_.compute(kU32, Bank::scalar, b_.vector_parts(v_readlane_b32, {word, index}));
  });
}

/// Lanes that have no such neighbour get `otherwise`, or zero.
Value Selector::from_neighbour(const Value& source, uint32_t control, const std::optional<Value>& otherwise) {
  return by_words(b_.plain(source), otherwise.value_or(Value{}), [&](const Value& word, const Value& old) {
    Parts parts{.opcode = v_mov_b32,
                .sources = {b_.held_in(word, Bank::vector)},
                .modifiers = {.has_dpp = 1, .dpp_control = control}};
    if (old.is(0)) {
      parts.modifiers.dpp_zeroes = 1;
      return b_.compute(kU32, Bank::vector, parts);
    }
    const Value result = b_.new_value(kU32, Bank::vector);
    b_.assign(result, old);
    parts.destination = machine::update(result.low.reg);
    b_.add(Builder::Kind::pure, parts);
    return result;
  });
}

/// The last lane of the other row in its half of the wave.
Value Selector::from_other_row(const Value& source) {
  return by_words(source, {}, [&](const Value& word, const Value& /*other*/) {
    return b_.vector(v_permlanex16_b32, kU32, {b_.to_vector(word), u32(UINT32_MAX), u32(UINT32_MAX)});
  });
}

Value Selector::combine(Op op, const Value& a, const Value& b) {
  return op == Op::fmin || op == Op::fmax ? b_.approximate(op, a, b) : b_.alu(op, a, b);
}

/// `identity` is for a control that leaves some lanes without a neighbour.
Value Selector::combine_with_neighbour(Op op, const Value& total, uint32_t control,
                                       const std::optional<Value>& identity) {
  const std::optional<Opcode> opcode = total.type.bits == 32 ? vector_opcode(op) : std::nullopt;
  if (!opcode) return combine(op, from_neighbour(total, control, identity), total);
  const machine::Operand own = b_.held_in(total, Bank::vector);
  Parts parts{.opcode = *opcode, .sources = {own, own}, .modifiers = {.has_dpp = 1, .dpp_control = control}};
  if (!identity || identity->is(0)) {
    parts.modifiers.dpp_zeroes = 1;
    return b_.compute(total.type, Bank::vector, parts);
  }
  const Value result = b_.copy(b_.to_vector(total));
  parts.destination = machine::update(result.low.reg);
  parts.sources = {machine::use(result.low.reg), machine::use(result.low.reg)};
  b_.add(Builder::Kind::pure, parts);
  return result;
}

Value Selector::reduce(Op op, Value total, uint32_t cluster) {
  for (uint32_t distance = 1; distance < std::min(cluster, kRowLanes); distance *= 2) {
    total = combine_with_neighbour(op, total, Dpp::kRowXmask + distance, {});
  }
  if (cluster > kRowLanes) total = combine(op, total, from_other_row(total));
  if (cluster < code_.lanes) return total;
  if (cluster == 64) total = combine(op, total, read_lane(total, u32(32)));
  return read_lane(total, u32(0));
}

Value Selector::scan(Op op, Value total, const Value& identity) {
  for (uint32_t distance = 1; distance < kRowLanes; distance *= 2) {
    total = combine_with_neighbour(op, total, Dpp::kRowShr + distance, identity);
  }
  const auto add_in = [&](uint64_t lanes, const Value& earlier) {
    total = b_.select(lanes_mask(lanes), combine(op, earlier, total), total);
  };
  add_in(kOddRows, from_other_row(total));
  if (code_.lanes == 64) add_in(~low_bits(32), read_lane(total, u32(31)));
  return total;
}

Value Selector::shift_up(const Value& source, const Value& identity) {
  Value row_starts = b_.select(lanes_mask(kOddRows), from_other_row(source), identity);
  if (code_.lanes == 64) row_starts = b_.select(lanes_mask(uint64_t{1} << 32), read_lane(source, u32(31)), row_starts);
  return from_neighbour(source, Dpp::kRowShr + 1, row_starts);
}

Value Selector::combine_lanes(const ir::Instruction& instruction, const Value& source) {
  const auto op = instruction.attributes.get<Op>(Attribute::operation);
  const Value identity = b_.constant(source.type, ir::identity_bits(op, source.type));
  // The limit of a NaN and the identity is the identity.
  Value total = b_.to_vector(op == Op::fmin || op == Op::fmax ? combine(op, source, identity) : b_.plain(source));

  // Inactive lanes take part, holding the identity, in registers that no lane's own values are in.
  Value saved;
  const auto move_in_active_lanes = [&](const Value& to, const Value& from) {
    b_.set_exec(saved);
    return by_words(to, from, [&](const Value& word, const Value& other) {
      const machine::Operand destination =
          b_.is_in_whole_wave ? machine::update(word.low.reg) : machine::definition(word.low.reg);
      b_.add(Builder::Kind::pure, {v_mov_b32, destination, {b_.source(other, Type::U32)}});
      return word;
    });
  };
  const auto new_words = [&] {
    return by_words(total, {},
                    [&](const Value& /*word*/, const Value& /*other*/) { return b_.new_value(kU32, Bank::vector); });
  };
  if (!is_whole_) {
    const Value all = b_.constant(ir::kBool, 1);
    saved = b_.new_value(ir::kBool, Bank::scalar);
    Parts everyone = b_.scalar_parts(b_.for_masks(s_or_saveexec_b32, s_or_saveexec_b64), {all});
    everyone.destination = machine::definition(saved.low.reg);
    b_.change_state(everyone);
    b_.is_in_whole_wave = true;
    const Value padded = new_words();
    b_.assign(padded, identity);
    total = move_in_active_lanes(padded, total);
    b_.set_exec(all);
  }

  if (instruction.op() == Op::reduce) {
    const uint32_t cluster = instruction.attributes.get(Attribute::cluster);
    total = reduce(op, total, cluster != 0 ? cluster : code_.lanes);
  } else {
    const Value inclusive = scan(op, total, identity);
    const bool can_undo = op == Op::iadd || op == Op::ixor;
    total = instruction.op() == Op::inclusive_scan ? inclusive
            : can_undo                             ? b_.alu(op == Op::iadd ? Op::isub : op, inclusive, total)
                                                   : shift_up(inclusive, identity);
  }
  if (is_whole_) return total;
  b_.is_in_whole_wave = false;
  if (total.is_vector()) return move_in_active_lanes(new_words(), total);
  b_.set_exec(saved);
  return total;
}

Value Selector::select_cross_lane(const ir::Instruction& instruction, unsigned component) {
  if (instruction.operands().empty()) fail("{} reached the back end", ir::name_of(instruction.op()));
  const Value source = held(instruction.operand(0), component);
  const auto ballot = [&](const Value& condition) {
    const Value votes = b_.among_active(condition);
    return Value{ir::kU64, votes.low, votes.high};
  };
  switch (instruction.op()) {
    case Op::ballot: return ballot(source);
    case Op::vote_any:
    case Op::any_in_batch: return b_.compare(Op::ine, ballot(source), b_.constant(ir::kU64, 0));
    case Op::vote_all: return b_.compare(Op::ieq, ballot(b_.alu(Op::inot, source)), b_.constant(ir::kU64, 0));
    case Op::read_first: return b_.to_scalar(source);
    case Op::shuffle: {
      if (!varies(instruction.operand(1)) || !source.is_vector())
        return read_lane(source, held(instruction.operand(1)));
      const machine::Operand address = b_.held_in(b_.alu(Op::ishl, held(instruction.operand(1)), u32(2)), Bank::vector);
      return by_words(b_.plain(source), {}, [&](const Value& word, const Value& /*other*/) {
        return b_.compute(kU32, Bank::vector,
                          {.opcode = ds_bpermute_b32,
                           .sources = {address, b_.held_in(word, Bank::vector)},
                           .modifiers = {.reorderable = 1}});
      });
    }
    case Op::quad_swizzle:
      return source.is_vector() ? from_neighbour(source, instruction.attributes.get(Attribute::pattern)) : source;
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return combine_lanes(instruction, source);
    default: fail("{} reached the back end", ir::name_of(instruction.op()));
  }
}

}  // namespace tachylite::amd::backend
