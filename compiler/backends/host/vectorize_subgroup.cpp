// Subgroup operations. A subgroup is one register, so these are shuffles and tests of its lanes.
#include <algorithm>

#include "base/error.h"
#include "compiler/backends/host/vectorizer.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::host {

using ir::Attribute;
using ir::Op;

Reg Vectorizer::shift_lanes_up(Reg source, uint32_t distance, Reg filler) {
  const Reg from = b_.for_lanes(ir::kU32, [&](uint32_t lane) { return lane >= distance ? lane - distance : lane; });
  const Reg has_source = b_.for_lanes(ir::kBool, [&](uint32_t lane) { return lane >= distance; });
  return b_.alu(Op::select, has_source, b_.add(Opcode::shuffle, b_[source].type, true, source, from), filler);
}

Reg Vectorizer::combine_lanes(const ir::Instruction& instruction, uint32_t group, unsigned component) {
  const ir::Type type = instruction.type().scalar();
  const auto op = instruction.attributes.get<Op>(Attribute::operation);
  const Reg identity = b_.constant(type, ir::identity_bits(op, type));
  Reg total = vector(instruction.operand(0), group, component);
  if (op == Op::fmin || op == Op::fmax) total = b_.alu(Op::select, b_.alu(Op::feq, total, total), total, identity);
  if (mask_[group] != Reg::none) total = b_.alu(Op::select, mask_[group], total, identity);

  if (instruction.op() != Op::reduce) {
    for (uint32_t distance = 1; distance < lanes_; distance *= 2) {
      total = b_.alu(op, shift_lanes_up(total, distance, identity), total);
    }
    return instruction.op() == Op::exclusive_scan ? shift_lanes_up(total, 1, identity) : total;
  }
  const uint32_t cluster = instruction.attributes.get(Attribute::cluster);
  for (uint32_t distance = 1; distance < (cluster == 0 ? lanes_ : std::min(cluster, lanes_)); distance *= 2) {
    const Reg partners = b_.for_lanes(ir::kU32, [&](uint32_t lane) { return lane ^ distance; });
    total = b_.alu(op, total, b_.add(Opcode::shuffle, type, true, total, partners));
  }
  return cluster == 0 ? b_.add(Opcode::lane, type, false, total, b_.u32(0)) : total;
}

Reg Vectorizer::subgroup_operation(const ir::Instruction& instruction, uint32_t group, unsigned component) {
  const ir::Type type = instruction.type().scalar();
  const auto source = [&] { return lanes(instruction.operand(0), group, component); };
  const auto read = [&](Reg from, Reg lane) {
    if (!b_[from].is_vector) return from;
    return b_.add(b_[lane].is_vector ? Opcode::shuffle : Opcode::lane, type, b_[lane].is_vector, from, lane);
  };
  switch (instruction.op()) {
    case Op::ballot: return b_.mask_bits(active(source(), group));
    case Op::vote_any: return b_.any(active(source(), group));
    case Op::vote_all: return b_.alu(Op::inot, b_.any(active(b_.alu(Op::inot, source()), group)));
    case Op::any_in_batch: {
      Batch condition{};
      for (uint32_t each = 0; each < groups_; ++each)
        condition[each] = active(lanes(instruction.operand(0), each), each);
      return any_of(condition);
    }
    case Op::read_first: {
      const Reg from = source();
      return read(from, mask_[group] == Reg::none ? b_.u32(0) : b_.alu(Op::find_lsb, b_.mask_bits(mask_[group])));
    }
    case Op::shuffle: {
      const Reg from = source();
      return read(from, lanes(instruction.operand(1), group));
    }
    case Op::quad_swizzle: {
      const uint32_t pattern = instruction.attributes.get(Attribute::pattern);
      const Reg from = source();
      return read(from,
                  b_.for_lanes(ir::kU32, [&](uint32_t lane) { return (lane & ~3u) | (pattern >> lane % 4 * 2 & 3); }));
    }
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return combine_lanes(instruction, group, component);
    default: fail("{} reached the back end", ir::name_of(instruction.op()));
  }
}

}  // namespace tachylite::host
