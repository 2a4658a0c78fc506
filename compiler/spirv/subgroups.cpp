// Subgroup operations. SPIR-V's ballots are four words; the IR's are a u64.
#include <bit>

#include "compiler/ir/alu.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using ir::Builtin;

constexpr unsigned kMaxLanes = 64;

std::optional<Op> combining_op(spv::Op opcode) {
  // clang-format off
  switch (opcode) {
    case spv::OpGroupNonUniformIAdd:        return Op::iadd;
    case spv::OpGroupNonUniformFAdd:        return Op::fadd;
    case spv::OpGroupNonUniformIMul:        return Op::imul;
    case spv::OpGroupNonUniformFMul:        return Op::fmul;
    case spv::OpGroupNonUniformSMin:        return Op::imin;
    case spv::OpGroupNonUniformUMin:        return Op::umin;
    case spv::OpGroupNonUniformFMin:        return Op::fmin;
    case spv::OpGroupNonUniformSMax:        return Op::imax;
    case spv::OpGroupNonUniformUMax:        return Op::umax;
    case spv::OpGroupNonUniformFMax:        return Op::fmax;
    case spv::OpGroupNonUniformBitwiseAnd:  return Op::iand;
    case spv::OpGroupNonUniformLogicalAnd:  return Op::iand;
    case spv::OpGroupNonUniformBitwiseOr:   return Op::ior;
    case spv::OpGroupNonUniformLogicalOr:   return Op::ior;
    case spv::OpGroupNonUniformBitwiseXor:  return Op::ixor;
    case spv::OpGroupNonUniformLogicalXor:  return Op::ixor;
    default:                                return std::nullopt;
  }
  // clang-format on
}

uint32_t cluster_size(const Reader& r, Id id) {
  const uint64_t size = r.constant(id);
  if (!std::has_single_bit(size)) fail("a cluster cannot have {} invocations", size);
  return static_cast<uint32_t>(std::min<uint64_t>(size, kMaxLanes));
}

Value* combine_lanes(Reader& r, std::span<const uint32_t> operands, Op operation) {
  Value* value = r.value(operands[1]);
  const ir::Type type = value->type();
  if (!ir::is_in_class(type, ir::op_info(operation).result_class)) fail("%{} is of the wrong type", operands[1]);
  if (operation == Op::fmin || operation == Op::fmax) {
    // A NaN must lose to any number.
    const uint64_t bits = ir::identity_bits(operation, type.scalar());
    Value* is_number = r.b.feq(value, value);
    value = r.b.select(is_number, value, r.b.constant_bits(type, {bits, bits, bits, bits}));
  }
  ir::Attributes attributes = {{Attribute::operation, operation}};
  switch (operands[0]) {
    case spv::GroupOperationClusteredReduce:
      attributes.set(Attribute::cluster, cluster_size(r, (*r.current)[3]));
      [[fallthrough]];
    case spv::GroupOperationReduce: return r.b.value(Op::reduce, type, {value}, std::move(attributes));
    case spv::GroupOperationInclusiveScan: return r.b.value(Op::inclusive_scan, type, {value}, std::move(attributes));
    case spv::GroupOperationExclusiveScan: return r.b.value(Op::exclusive_scan, type, {value}, std::move(attributes));
    default: fail("the group operation {} is not supported", operands[0]);
  }
}

Value* ballot(Reader& r, Id condition) {
  Value* lanes = r.b.value(Op::ballot, ir::kU64, {r.value(condition, ir::kBool)});
  Value* low = r.b.reinterpret(lanes, ir::kU32.vector(2));
  return r.b.vec({low, r.b.zero(low->type())});
}

Value* ballot_operand(Reader& r, Id id) {
  return r.b.reinterpret(r.b.slice(r.value(id, ir::kU32.vector(4)), 0, 2), ir::kU64);
}

Value* has_lane(Reader& r, Id ballot, Value* lane) {
  return r.b.ine(r.b.iand(r.b.ushr(ballot_operand(r, ballot), lane), 1), 0);
}

/// The bits of the lanes that a reduction or scan sees: those past the subgroup's end count for nothing.
Value* visible_lanes(Reader& r, Id ballot, uint32_t group_operation) {
  ir::Builder& b = r.b;
  Value* lanes = ballot_operand(r, ballot);
  Value* last = group_operation == spv::GroupOperationReduce ? b.isub(load_builtin_input(r, Builtin::subgroup_size), 1)
                                                             : load_builtin_input(r, Builtin::subgroup_invocation);
  Value* past_last = b.ishl(b.u64(group_operation == spv::GroupOperationExclusiveScan ? 1 : 2), last);
  return b.iand(lanes, b.isub(past_last, 1));
}

Value* all_equal(Reader& r, Id id) {
  Values votes = r.b.components(r.value(id));
  for (Value*& vote : votes) vote = r.b.value(Op::vote_equal, ir::kBool, {vote});
  return r.b.combine(Op::iand, r.b.vec(votes));
}

Value* quad_swap(Reader& r, Value* value, uint64_t direction) {
  if (direction > 2) fail("a quad has no direction {}", direction);
  uint32_t pattern = 0;
  for (uint32_t lane = 0; lane < 4; ++lane) pattern |= (lane ^ (direction + 1)) << (2 * lane);
  return r.b.value(Op::quad_swizzle, value->type(), {value}, {{Attribute::pattern, pattern}});
}

Value* rotate(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  Value* value = r.value(in[1]);
  Value* lane = load_builtin_input(r, Builtin::subgroup_invocation);
  const uint32_t within = (in.size() > 3 ? cluster_size(r, in[3]) : kMaxLanes) - 1;
  Value* turned = b.iand(b.iadd(lane, r.unsigned32(in[2])), within);
  return b.value(Op::shuffle, value->type(), {value, b.ior(turned, b.iand(lane, ~within))});
}

/// `operands` leaves out the scope, which the instructions of the older extensions lack. Null for other instructions.
Value* build_subgroup(Reader& r, const Instruction& in, std::span<const uint32_t> operands) {
  ir::Builder& b = r.b;
  const auto vote = [&](Op op) { return b.value(op, ir::kBool, {r.value(operands[0], ir::kBool)}); };
  const auto exchange = [&](Op op) {
    Values sources = {r.value(operands[0])};
    if (op != Op::read_first) sources.push_back(r.unsigned32(operands[1]));
    return b.value(op, sources.front()->type(), sources);
  };
  const auto as_result = [&](Value* count) { return b.u2u(count, r.result_value_type()); };
  if (const std::optional<Op> operation = combining_op(in.opcode)) return combine_lanes(r, operands, *operation);
  switch (in.opcode) {
    case spv::OpGroupNonUniformElect: return b.value(Op::elect, ir::kBool);
    case spv::OpGroupNonUniformAll:
    case spv::OpSubgroupAllKHR: return vote(Op::vote_all);
    case spv::OpGroupNonUniformAny:
    case spv::OpSubgroupAnyKHR: return vote(Op::vote_any);
    case spv::OpGroupNonUniformAllEqual:
    case spv::OpSubgroupAllEqualKHR: return all_equal(r, operands[0]);
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpSubgroupReadInvocationKHR: return exchange(Op::read_lane);
    case spv::OpGroupNonUniformBroadcastFirst:
    case spv::OpSubgroupFirstInvocationKHR: return exchange(Op::read_first);
    case spv::OpGroupNonUniformShuffle: return exchange(Op::shuffle);
    case spv::OpGroupNonUniformShuffleXor: return exchange(Op::shuffle_xor);
    case spv::OpGroupNonUniformShuffleUp: return exchange(Op::shuffle_up);
    case spv::OpGroupNonUniformShuffleDown: return exchange(Op::shuffle_down);
    case spv::OpGroupNonUniformQuadBroadcast: return exchange(Op::quad_broadcast);
    case spv::OpGroupNonUniformQuadSwap: return quad_swap(r, r.value(operands[0]), r.constant(operands[1]));
    case spv::OpGroupNonUniformRotateKHR: return rotate(r, in);
    case spv::OpGroupNonUniformBallot:
    case spv::OpSubgroupBallotKHR: return ballot(r, operands[0]);
    case spv::OpGroupNonUniformInverseBallot:
      return has_lane(r, operands[0], load_builtin_input(r, Builtin::subgroup_invocation));
    case spv::OpGroupNonUniformBallotBitExtract: return has_lane(r, operands[0], r.unsigned32(operands[1]));
    case spv::OpGroupNonUniformBallotBitCount:
      return as_result(b.bit_count(visible_lanes(r, operands[1], operands[0])));
    case spv::OpGroupNonUniformBallotFindLSB:
      return as_result(b.find_lsb(visible_lanes(r, operands[0], spv::GroupOperationReduce)));
    case spv::OpGroupNonUniformBallotFindMSB:
      return as_result(b.ufind_msb(visible_lanes(r, operands[0], spv::GroupOperationReduce)));
    default: return nullptr;
  }
}

}  // namespace

bool read_subgroup(Reader& r, const Instruction& in) {
  const bool has_scope = (in.opcode >= spv::OpGroupNonUniformElect && in.opcode <= spv::OpGroupNonUniformQuadSwap) ||
                         in.opcode == spv::OpGroupNonUniformRotateKHR;
  if (has_scope && r.constant(in[0]) != spv::ScopeSubgroup) fail("its scope must be the subgroup");
  Value* result = build_subgroup(r, in, in.from(has_scope ? 1 : 0));
  if (result != nullptr) r.define(result);
  return result != nullptr;
}

}  // namespace tachylite::spirv
