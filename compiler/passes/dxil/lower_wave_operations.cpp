// DXIL reduces over the whole wave, and scans only with sums and products, and it tells the wave's size only as the
// shader runs. The rest is built from those and from reads of single lanes.
#include "compiler/ir/alu.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/dxil/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Builtin;
using ir::kU32;
using ir::Op;
using ir::Value;
using ir::Values;

/// The narrowest wave.
constexpr uint32_t kQuadLanes = 4;

Value* wave_size(ir::Builder& b) { return b.load_builtin(Builtin::subgroup_size, kU32); }

/// Waves are taken to be runs of consecutive invocations.
Value* lower_builtin(ir::Builder& b, Builtin builtin) {
  if (builtin != Builtin::subgroup_id && builtin != Builtin::subgroup_count) return nullptr;
  Value* size = wave_size(b);
  const auto [width, height, depth] = b.shader().info.workgroup_size;
  Value* invocations = builtin == Builtin::subgroup_id ? b.load_builtin(Builtin::local_invocation_index, kU32)
                                                       : b.iadd(size, width * height * depth - 1);
  return b.ushr(invocations, b.find_lsb(size));
}

/// All the active lanes go through the active lanes together, and each combines those that it should see.
Value* combine_lane_by_lane(ir::Builder& b, const ir::Instruction& original, Value* value) {
  const auto operation = original.attributes.get<Op>(Attribute::operation);
  Value* own = b.load_builtin(Builtin::subgroup_invocation, kU32);
  Value* active = b.value(Op::ballot, ir::kU64, {b.boolean(true)});
  Value* identity = b.constant_bits(value->type(), {ir::identity_bits(operation, value->type())});
  return b.loop({active, identity}, {value->type()}, [&](ir::Instruction& loop, const Values& state) {
    Value* lane = b.find_lsb(state[0]);
    Value* is_seen = original.op() == Op::reduce
                         ? b.ult(b.ixor(lane, own), original.attributes.get(Attribute::cluster))
                         : b.alu(original.op() == Op::inclusive_scan ? Op::ule : Op::ult, {lane, own});
    Value* other = b.value(Op::shuffle, value->type(), {value, lane});
    Value* total = b.select(is_seen, b.alu(operation, {state[1], other}), state[1]);
    Value* left = b.iand(state[0], b.isub(state[0], 1));
    b.exit_if(b.ieq(left, 0), loop, {total});
    return Values{left, total};
  })[0];
}

Value* combine(ir::Builder& b, const ir::Instruction& original, Value* value) {
  const auto operation = original.attributes.get<Op>(Attribute::operation);
  if (original.op() == Op::reduce && original.attributes.get(Attribute::cluster) == 0) {
    return b.value(Op::reduce, value->type(), {value}, original.attributes);
  }
  const bool is_native =
      operation == Op::iadd || operation == Op::fadd || operation == Op::imul || operation == Op::fmul;
  if (original.op() == Op::reduce || !is_native) return combine_lane_by_lane(b, original, value);
  Value* before = b.value(Op::exclusive_scan, value->type(), {value}, original.attributes);
  return original.op() == Op::inclusive_scan ? b.alu(operation, {before, value}) : before;
}

Value* exchange(ir::Builder& b, const ir::Instruction& original, Value* value) {
  Values operands = {value};
  if (original.op() == Op::shuffle) {
    Value* lane = original.operand(1);
    operands.push_back(lane->constant().value_or(kQuadLanes) < kQuadLanes ? lane
                                                                          : b.iand(lane, b.isub(wave_size(b), 1)));
  }
  return b.value(original.op(), value->type(), operands, original.attributes);
}

/// Booleans and narrow integers travel as words.
Value* widened(ir::Builder& b, const ir::Instruction& original,
               Value* (*build)(ir::Builder&, const ir::Instruction&, Value*)) {
  Value* value = original.operand(0);
  const ir::Type type = value->type();
  if (type.is_float() || type.bits >= 32) return build(b, original, value);
  const auto operation = original.attributes.get<Op>(Attribute::operation);
  if (operation != Op::imin && operation != Op::imax) {
    Value* result = build(b, original, b.u2u(value, kU32));
    return type.is_bool() ? b.ine(result, 0) : b.u2u(result, type);
  }
  // In the top bits it compares as it should, and a word's identity is its own.
  const unsigned shift = 32 - type.bits;
  return b.u2u(b.ushr(build(b, original, b.ishl(b.u2u(value, kU32), shift)), shift), type);
}

Value* lower(ir::Builder& b, const ir::Instruction& instruction) {
  switch (instruction.op()) {
    case Op::load_builtin: return lower_builtin(b, instruction.attributes.get<Builtin>(Attribute::builtin));
    case Op::read_first:
    case Op::shuffle:
    case Op::quad_swizzle: return widened(b, instruction, exchange);
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return widened(b, instruction, combine);
    default: return nullptr;
  }
}

}  // namespace

bool lower_wave_operations(ir::Shader& shader) { return ir::rewrite(shader, lower); }

}  // namespace tachylite::passes
