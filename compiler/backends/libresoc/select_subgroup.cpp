// Subgroup operations. Votes are arithmetic on masks. No instruction indexes registers, so lanes change places by a
// store to the frame and a gather from it.
#include "base/error.h"
#include "compiler/backends/libresoc/selector.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::libresoc::backend {
namespace {

using ir::Attribute;
using ir::kBool;
using ir::Op;

constexpr uint32_t kRegisterBytes = 8;

Value as_whole_register(const Value& value) {
  return {value.reg, value.is_in_fpr() ? ir::kF64 : ir::kU64, value.varies};
}

}  // namespace

void Selector::stage(const Value& source, uint32_t area) {
  transfer({.is_store = true, .kind = Builder::Kind::effect, .data = {as_whole_register(source)}},
           {.base = kFrameRegister, .displacement = area * kStagingBytes, .stride = kRegisterBytes});
}

Value Selector::unstage(ir::Type type, bool varies, const Address& address) {
  const Value result = b_.new_value(type, varies);
  Address strided = address;
  strided.stride = kRegisterBytes;
  transfer({.data = {as_whole_register(result)}}, strided);
  return result;
}

Value Selector::read_lanes(const Value& source, const Value& byte_offsets) {
  if (!source.varies) return source;
  if (source.type.is_bool()) {
    return b_.alu(Op::ine, read_lanes(b_.convert(Op::u2u, source, ir::kU32), byte_offsets), 0);
  }
  stage(source, 0);
  return unstage(source.type, byte_offsets.varies,
                 {.base = kFrameRegister, .index = b_.zero_extend(byte_offsets), .lanes = b_.arithmetic_lanes});
}

Value Selector::permute(const Value& source, const std::function<uint32_t(uint32_t lane)>& source_lane) {
  return read_lanes(source,
                    b_.lane_constants([&](uint32_t lane) { return source_lane(lane) % lanes_ * kRegisterBytes; }));
}

// SVP64's reduce mode adds from the first element to the last. The IR fixes another order, which floats can tell.
Value Selector::combine_lanes(const ir::Instruction& instruction, const Value& source) {
  const auto op = instruction.attributes.get<Op>(Attribute::operation);
  const Value identity = b_.constant(source.type, ir::identity_bits(op, source.type));
  const Predicate lanes = active_;
  set_active({});
  Value counted = lanes ? *lanes : b_.constant(kBool, 1);
  if (op == Op::fmin || op == Op::fmax) counted = b_.alu(Op::iand, counted, b_.alu(Op::feq, source, source));
  Value total = b_.select(counted, source, identity);

  const auto from_below = [&](uint32_t distance) {
    const Value moved = permute(total, [&](uint32_t lane) { return lane - distance; });
    return b_.select(b_.lanes_where([&](uint32_t lane) { return lane >= distance; }), moved, identity);
  };
  const bool is_scan = instruction.op() != Op::reduce;
  const uint32_t cluster = instruction.attributes.get(Attribute::cluster);
  for (uint32_t distance = 1; distance < lanes_ && distance != cluster; distance *= 2) {
    total = is_scan ? b_.alu(op, from_below(distance), total)
                    : b_.alu(op, total, permute(total, [&](uint32_t lane) { return lane ^ distance; }));
  }
  if (instruction.op() == Op::exclusive_scan) total = from_below(1);
  if (!is_scan && cluster == 0) total = read_lanes(total, b_.u32(0));
  set_active(lanes);
  return total;
}

Value Selector::select_cross_lane(const ir::Instruction& instruction, unsigned component) {
  if (instruction.operands().empty()) fail("{} reached the back end", ir::name_of(instruction.op()));
  const Value source = whole(instruction.operand(0), component);
  const auto offset_of = [&](const Value& lane) {
    return b_.alu(Op::imul, b_.alu(Op::iand, lane, lanes_ - 1), kRegisterBytes);
  };
  const auto votes = [&](Opcode opcode) { return b_.compute(opcode, kBool, {active_lanes(), source}); };
  switch (instruction.op()) {
    case Op::ballot: return {votes(Opcode::and_).reg, ir::kU64};
    case Op::vote_any:
    case Op::any_in_batch: return b_.to_boolean(b_.any(votes(Opcode::and_)));
    case Op::vote_all: return b_.to_boolean(!b_.any(votes(Opcode::andc)));
    case Op::read_first: {
      const Value first = active_ ? b_.compute(Opcode::cnttzd, ir::kU32, {Value{active_->reg, ir::kU64}}) : b_.u32(0);
      return read_lanes(source, offset_of(first));
    }
    case Op::shuffle: return read_lanes(source, offset_of(whole(instruction.operand(1))));
    case Op::quad_swizzle: {
      const uint32_t pattern = instruction.attributes.get(Attribute::pattern);
      return permute(source, [&](uint32_t lane) { return lane / 4 * 4 + (pattern >> 2 * (lane % 4)) % 4; });
    }
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return combine_lanes(instruction, source);
    default: fail("{} reached the back end", ir::name_of(instruction.op()));
  }
}

}  // namespace tachylite::libresoc::backend
