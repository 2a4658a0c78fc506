// Subgroup operations. Votes are arithmetic on flags, and lanes change places by regions or by indirect moves.
#include <utility>

#include "base/error.h"
#include "compiler/backends/intel/selector.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::intel::backend {
namespace {

using ir::Attribute;
using ir::kU16;
using ir::kU32;
using ir::Op;

}  // namespace

Value Selector::ballot(const Value& boolean) {
  Value bits = as(b_.alu(Op::iand, b_.active_lanes(), boolean), kU16);
  if (bits.bits) return u32(0);
  bits.varies = false;
  return b_.extend(bits, false);
}

/// The numbers are below 16, so eight of them make an immediate.
Value Selector::lane_constants(const std::function<uint32_t(uint32_t lane)>& of_lane) {
  Value words = b_.new_run(1, kU16, true);
  words.stride_bytes = 2;
  for (unsigned first = 0; first < b_.lanes(); first += 8) {
    uint32_t nibbles = 0;
    for (unsigned lane = 0; lane < 8; ++lane) nibbles |= of_lane(first + lane) % b_.lanes() << 4 * lane;
    Instruction move = Builder::unmasked(Opcode::mov, 8);
    move.src[0] = immediate(Type::uv, nibbles);
    b_.add(move, {.destination = as(words, kU16, 2 * first), .keeps = first != 0});
  }
  return words;
}

/// `lane` is below the subgroup's size.
Value Selector::read_lanes(const Value& source, const Value& lane) {
  if (!source.varies) return source;
  if (source.type.is_bool()) return b_.alu(Op::ine, read_lanes(b_.convert(Op::u2u, source, kU32), lane), 0);
  const uint32_t shift = source.type.bits == 64 ? 3 : 2;
  return b_.gather_lanes(source,
                         lane.bits ? u32(*lane.bits << shift) : b_.compute(Opcode::shl, kU32, {lane, u32(shift)}));
}

Value Selector::swizzle_quads(const Value& source, uint32_t pattern) {
  const auto read_by = [&](uint32_t lane) { return lane / 4 * 4 + (pattern >> 2 * (lane % 4)) % 4; };
  if (!source.varies) return source;
  // Where runs of lanes read one lane, a region does it.
  const bool in_pairs = read_by(0) == read_by(1) && read_by(2) == read_by(3);
  const uint8_t run = !in_pairs ? 0 : read_by(2) == read_by(0) ? 4 : read_by(2) == read_by(0) + 2 ? 2 : 0;
  if (run == 0 || source.type.is_bool() || source.type.bits == 64) return read_lanes(source, lane_constants(read_by));
  return b_.repeat_lanes(source, read_by(0), run);
}

Value Selector::combine_lanes(const ir::Instruction& instruction, const Value& given) {
  const auto op = instruction.attributes.get<Op>(Attribute::operation);
  const bool was_masked = std::exchange(b_.masks_arithmetic, false);
  const Value source = given.type.is_bool() ? b_.convert(Op::u2u, given, kU32) : given;
  const Value identity = constant(source.type, ir::identity_bits(op, given.type));
  Value counted = b_.active_lanes();
  if (op == Op::fmin || op == Op::fmax) counted = b_.alu(Op::iand, counted, b_.alu(Op::feq, source, source));
  Value total = b_.select(counted, source, identity);

  const auto from_below = [&](uint32_t distance) {
    const Value moved = read_lanes(total, lane_constants([&](uint32_t lane) { return lane - distance; }));
    const Value lanes = lane_constants([](uint32_t lane) { return lane; });
    return b_.select(b_.compare(Condition::ge, lanes, u32(distance)), moved, identity);
  };
  const bool is_scan = instruction.op() != Op::reduce;
  const uint32_t cluster = instruction.attributes.get(Attribute::cluster);
  for (uint32_t distance = 1; distance < b_.lanes() && distance != cluster; distance *= 2) {
    const auto partner = [&](uint32_t lane) { return lane ^ distance; };
    total = is_scan ? b_.alu(op, from_below(distance), total)
                    : b_.alu(op, total, read_lanes(total, lane_constants(partner)));
  }
  if (instruction.op() == Op::exclusive_scan) total = from_below(1);
  if (!is_scan && cluster == 0) total = read_lanes(total, u32(0));
  b_.masks_arithmetic = was_masked;
  return given.type.is_bool() ? b_.alu(Op::ine, total, 0) : total;
}

Value Selector::select_cross_lane(const ir::Instruction& instruction, unsigned component) {
  if (instruction.operands().empty()) fail("{} reached the back end", ir::name_of(instruction.op()));
  const Value source = held(instruction.operand(0), component);
  switch (instruction.op()) {
    case Op::ballot: return b_.convert(Op::u2u, ballot(source), ir::kU64);
    case Op::vote_any:
    case Op::any_in_batch: return source.varies ? b_.alu(Op::ine, ballot(source), 0) : source;
    case Op::vote_all: return source.varies ? b_.alu(Op::ieq, ballot(negated(source)), 0) : source;
    case Op::read_first: return read_lanes(source, b_.alu(Op::find_lsb, ballot(constant(ir::kBool, 1))));
    case Op::shuffle: {
      const Value lane = held(instruction.operand(1));
      return read_lanes(source, lane.bits ? u32(*lane.bits % b_.lanes()) : b_.alu(Op::iand, lane, b_.lanes() - 1));
    }
    case Op::quad_swizzle: return swizzle_quads(source, instruction.attributes.get(Attribute::pattern));
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return combine_lanes(instruction, source);
    default: fail("{} reached the back end", ir::name_of(instruction.op()));
  }
}

}  // namespace tachylite::intel::backend
