// What a shader's stage gives it: inputs, outputs, system values, and the other lanes of its wave.
#include <algorithm>
#include <bit>

#include "base/error.h"
#include "compiler/backends/dxil/emitter.h"
#include "compiler/ir/names.h"
#include "compiler/ir/text.h"

namespace tachylite::dxil {
namespace {

using ir::Attribute;
using ir::Builtin;
using ir::Op;
using ir::Sampling;
using ir::Stage;

struct BuiltinCall {
  Builtin builtin;
  Stage stage;
  Operation operation;
};

constexpr BuiltinCall kBuiltinCalls[] = {
    {Builtin::global_invocation_id, Stage::compute, op::kThreadId},
    {Builtin::workgroup_id, Stage::compute, op::kGroupId},
    {Builtin::local_invocation_id, Stage::compute, op::kThreadIdInGroup},
    {Builtin::local_invocation_index, Stage::compute, op::kThreadIndexInGroup},
    {Builtin::sample_id, Stage::fragment, op::kSampleIndex},
    {Builtin::sample_mask, Stage::fragment, op::kCoverage},
};

struct Reduction {
  Op op;
  uint32_t number;
  bool is_unsigned = false;
  bool is_bitwise = false;
};

constexpr Reduction kReductions[] = {
    {Op::iadd, 0, true},
    {Op::fadd, 0},
    {Op::imul, 1, true},
    {Op::fmul, 1},
    {Op::umin, 2, true},
    {Op::imin, 2},
    {Op::fmin, 2},
    {Op::umax, 3, true},
    {Op::imax, 3},
    {Op::fmax, 3},
    {Op::iand, 0, true, true},
    {Op::ior, 1, true, true},
    {Op::ixor, 2, true, true},
};

uint32_t bits_of(float number) { return std::bit_cast<uint32_t>(number); }

}  // namespace

void Emitter::refuse(const ir::Instruction& instruction) const {
  std::string what(ir::name_of(instruction.op()));
  if (instruction.has(ir::Property::Alu)) what += " on " + ir::to_string(instruction.operand(0)->type());
  if (instruction.op() == Op::load_builtin) {
    what = fmt::format("the built-in {}", ir::name_of(instruction.attributes.get<Builtin>(Attribute::builtin)));
  }
  fail("{}, from word {}, is not translated to DXIL in a {} shader", what, instruction.location.word,
       ir::name_of(shader_.info.stage));
}

/// In sixteenths of a pixel, of which only four bits count.
Value* Emitter::snapped(Value* offset) {
  constexpr uint32_t kLargest = 7;
  Value* sixteenths = apply(op::kRoundDown, {binary(kFMul, offset, bits_of(16))});
  return apply(op::kIMin, {cast(kFPToSI, sixteenths, i32_), m_.i32(kLargest)});
}

Value* Emitter::emit_input(const ir::Instruction& load) {
  const auto [id, column] = program_.inputs.find(load);
  const Element& input = program_.inputs.elements()[id];
  const Type* type = input.type == ComponentType::f32 ? f32_ : i32_;
  const auto read = [&, id = id, column = column](const Operation& operation, const Values& more) {
    Values arguments = {m_.i32(id), m_.i32(0), m_.i8(column)};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return cast(kBitCast, call(operation, type, type, arguments), type_of(load.type()));
  };
  const auto sampling = load.attributes.get<Sampling>(Attribute::sampling);
  if (input.mode <= InterpolationMode::constant || sampling == input.sampling) {
    return read(op::kLoadInput, {m_.undef(i32_)});
  }
  switch (sampling) {
    case Sampling::centroid: return read(op::kEvalCentroid, {});
    case Sampling::at_sample: return read(op::kEvalSampleIndex, {scalar(load.operand(0))});
    case Sampling::at_offset: {
      const Values& offset = scalars(load.operand(0));
      return read(op::kEvalSnapped, {snapped(offset[0]), snapped(offset[1])});
    }
    default: return read(op::kEvalSnapped, {m_.i32(0), m_.i32(0)});
  }
}

void Emitter::emit_output(const ir::Instruction& store) {
  const auto [id, column] = program_.outputs.find(store);
  const Type* type = program_.outputs.elements()[id].type == ComponentType::f32 ? f32_ : i32_;
  call(op::kStoreOutput, type, m_.none(),
       {m_.i32(id), m_.i32(0), m_.i8(column), cast(kBitCast, scalar(store.operand(0)), type)});
}

Values Emitter::emit_builtin(const ir::Instruction& load) {
  const auto builtin = load.attributes.get<Builtin>(Attribute::builtin);
  if (builtin == Builtin::subgroup_size) return {call(op::kWaveLaneCount, nullptr, i32_)};
  if (builtin == Builtin::subgroup_invocation) return {call(op::kWaveLaneIndex, nullptr, i32_)};
  if (builtin == Builtin::sample_position && shader_.info.stage == Stage::fragment) {
    // Direct3D measures from the pixel's centre.
    Value* sample = call(op::kSampleIndex, i32_, i32_);
    Values position = extract(call(op::kSamplePosition, nullptr, structure("SamplePos", f32_, 2), {sample}), 2);
    for (Value*& axis : position) axis = binary(kFAdd, axis, bits_of(0.5));
    return position;
  }
  const BuiltinCall* row = std::ranges::find(kBuiltinCalls, builtin, &BuiltinCall::builtin);
  if (row == std::end(kBuiltinCalls) || row->stage != shader_.info.stage) refuse(load);
  if (load.type().components == 1) return {call(row->operation, i32_, i32_)};
  Values axes;
  for (uint32_t axis = 0; axis < load.type().components; ++axis) {
    axes.push_back(call(row->operation, i32_, i32_, {m_.i32(axis)}));
  }
  return axes;
}

Value* Emitter::emit_derivative(const ir::Instruction& derivative) {
  if (shader_.info.stage != Stage::fragment || derivative.type().bits == 64) refuse(derivative);
  Value* x = scalar(derivative.operand(0));
  // The validator refuses the derivative of a constant infinity.
  if (x->kind == Value::Kind::literal) return binary(kFSub, x, x);
  const bool is_coarse = derivative.attributes.has(Attribute::coarse);
  const Operation& along_x = is_coarse ? op::kCoarseDerivativeX : op::kFineDerivativeX;
  const Operation& along_y = is_coarse ? op::kCoarseDerivativeY : op::kFineDerivativeY;
  return apply(derivative.op() == Op::ddx ? along_x : along_y, {x});
}

Value* Emitter::emit_reduction(const ir::Instruction& instruction) {
  const auto* row =
      std::ranges::find(kReductions, instruction.attributes.get<Op>(Attribute::operation), &Reduction::op);
  if (row == std::end(kReductions)) refuse(instruction);
  Value* value = scalar(instruction.operand(0));
  if (row->is_bitwise) return apply(op::kWaveActiveBit, {value, m_.i8(row->number)});
  return apply(instruction.op() == Op::reduce ? op::kWaveActiveOp : op::kWavePrefixOp,
               {value, m_.i8(row->number), m_.i8(row->is_unsigned ? 1 : 0)});
}

Value* Emitter::emit_quad_swizzle(const ir::Instruction& instruction) {
  // Two bits for each lane.
  constexpr uint32_t kEachLane = 0b01010101;
  constexpr uint32_t kOwnLanes = 0b11100100;
  Value* value = scalar(instruction.operand(0));
  const uint32_t pattern = instruction.attributes.get(Attribute::pattern);
  const uint32_t first = pattern & 3;
  if (pattern == first * kEachLane) return apply(op::kQuadReadLaneAt, {value, m_.i32(first)});
  if (first == 0 || pattern != (kOwnLanes ^ first * kEachLane)) refuse(instruction);
  // Across x, across y, or both.
  return apply(op::kQuadOp, {value, m_.i8(first - 1)});
}

Value* Emitter::emit_wave_operation(const ir::Instruction& instruction) {
  const Values sources = scalars(instruction.operands());
  switch (instruction.op()) {
    case Op::vote_any: return call(op::kWaveAnyTrue, nullptr, i1_, sources);
    case Op::vote_all: return call(op::kWaveAllTrue, nullptr, i1_, sources);
    case Op::read_first: return apply(op::kWaveReadLaneFirst, sources);
    case Op::shuffle: return apply(op::kWaveReadLaneAt, sources);
    case Op::quad_swizzle: return emit_quad_swizzle(instruction);
    case Op::reduce:
    case Op::exclusive_scan: return emit_reduction(instruction);
    case Op::ballot: {
      const Values words = extract(call(op::kWaveBallot, nullptr, structure("fouri32", i32_, 4), sources), 2);
      return join_halves(words[0], words[1]);
    }
    default: refuse(instruction);
  }
}

}  // namespace tachylite::dxil
