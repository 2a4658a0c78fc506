#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/libresoc/call.h"
#include "compiler/backends/libresoc/selector.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::libresoc::backend {
namespace {

using ir::Attribute;
using ir::Op;
using machine::literal;

constexpr uint32_t kWidestAccessBytes = ir::kMaxComponents * 8;
constexpr uint64_t kMaxScratchBytes = uint64_t{1} << 30;

}  // namespace

Selector::Selector(const ir::Shader& shader, const compiler::CompilerOptions& options, MachineCode& code)
    : shader_(shader),
      code_(code),
      lanes_(code.lanes),
      divergence_(shader, options),
      affine_(shader, divergence_, lanes_),
      b_(code),
      values_(shader.value_count()) {}

void Selector::plan_memory() {
  const ir::ShaderInfo& info = shader_.info;
  // Shared memory has a margin on each side, for the lanes of a strided access whose first one was wrapped.
  constexpr uint32_t kMarginBytes = kMaxSpanBytes + kStagingBytes;
  shared_offset_ = kExchangeOffset + lanes_ * abi::kExchangeWords * 4 + kMarginBytes;
  shared_window_bytes_ = std::bit_ceil(info.shared_bytes + kMaxSpanBytes);
  code_.frames_offset = shared_offset_ + shared_window_bytes_ + kMarginBytes;

  const uint64_t scratch_bytes = (align_up<uint64_t>(info.scratch_bytes, 8) + kWidestAccessBytes) * lanes_;
  if (scratch_bytes > kMaxScratchBytes)
    fail("a subgroup needs {} bytes of scratch memory, which is too much", scratch_bytes);
  code_.scratch_bytes = static_cast<uint32_t>(align_up(scratch_bytes, kStagingBytes));

  code_.data.resize(kZerosBytes + align_up(shader_.constant_data.size(), 8));
  std::ranges::transform(shader_.constant_data, code_.data.begin() + kZerosBytes, std::to_integer<uint8_t>);
}

void Selector::run() {
  plan_memory();
  // Shaders take derivatives in divergent code, though they should not. Computing every lane keeps those as on the
  // host.
  ir::for_each_instruction(
      shader_, [&](const ir::Instruction& instruction) { masks_arithmetic_ &= instruction.op() != Op::quad_swizzle; });

  const ir::ShaderInfo& info = shader_.info;
  Predicate lanes;
  if ((info.invocation_count != 0 ? info.invocation_count : info.invocation_multiple) % lanes_ != 0) {
    const Value count = load_scalar(ir::kU32, kMemoryRegister, offsetof(abi::KernelArguments, invocation_count));
    const Value left = b_.alu(Op::isub, count, load_scalar(ir::kU32, kFrameRegister, kFirstInvocationOffset));
    const Value bits = b_.alu(Op::isub, b_.alu(Op::ishl, b_.u32(1), b_.alu(Op::umin, left, lanes_)), 1);
    lanes = Value{bits.reg, ir::kBool, true};
  }
  end_ = b_.new_block();
  select_region(*shader_.entry().body, lanes);
  b_.start(end_);
}

void Selector::set_active(const Predicate& lanes) {
  active_ = lanes;
  b_.arithmetic_lanes = masks_arithmetic_ ? lanes : std::nullopt;
}

Value Selector::load_scalar(ir::Type type, const Source& base, int64_t displacement) {
  Value result = b_.new_value(type, false);
  result.is_extended = true;
  transfer({.data = {result}}, {.base = base, .displacement = displacement});
  return result;
}

Value Selector::whole(const ir::Value* value, unsigned component) {
  const analysis::LanePattern& pattern = affine_[*value];
  if (!pattern.is_exact() || pattern.stride == 0) return held(value, component);
  return b_.alu(Op::iadd, b_.lane_constants([&](uint32_t lane) { return lane * pattern.stride; }),
                held(value, component));
}

std::optional<Condition> Selector::fused_comparison(const ir::Value* boolean) {
  const ir::Instruction* comparison = boolean->definition();
  if (comparison == nullptr || !is_comparison(comparison->op()) || comparison->operand(0)->type().is_bool() ||
      boolean->type().components != 1 || boolean->uses().size() != 1 ||
      boolean->uses().front().user->region() != comparison->region()) {
    return std::nullopt;
  }
  const Value a = whole(comparison->operand(0));
  return b_.compare(comparison->op(), a, whole(comparison->operand(1)));
}

Value Selector::select_alu(const ir::Instruction& instruction, unsigned component) {
  // An affine result is the same operation on the sources' first lanes.
  std::array<Value, 3> sources;
  for (size_t index = 0; index < instruction.operands().size(); ++index) {
    const ir::Value* operand = instruction.operand(index);
    sources[index] = varies(instruction.result()) ? whole(operand, component) : held(operand, component);
  }
  const Op op = instruction.op();
  const ir::Type type = instruction.type().scalar();
  // What depends only on the lane's number starts from zero in every subgroup.
  if (type == ir::kU32 && affine_[*instruction.result()].zero_bits == 32) return b_.u32(0);
  if (op == Op::u2u && sources[0].type.is_bool()) sources = {sources[0], b_.constant(type, 1), b_.constant(type, 0)};
  if (sources[0].type.is_bool() && sources[2].reg != machine::Reg::none && !sources[1].is_in_fpr()) {
    if (const auto condition = fused_comparison(instruction.operand(0)))
      return b_.select(*condition, sources[1], sources[2]);
  }
  if (instruction.has(ir::Property::Conversion)) return b_.convert(op, sources[0], type);
  return b_.alu(op, sources[0], sources[1], sources[2]);
}

Value Selector::select_value(const ir::Instruction& instruction, unsigned component) {
  const uint32_t index = instruction.attributes.get(Attribute::index);
  switch (instruction.op()) {
    case Op::const_: return b_.constant(instruction.type(), instruction.bits[component]);
    case Op::undef: return b_.constant(instruction.type(), 0);
    case Op::vec: return whole(instruction.operand(component));
    case Op::extract: return held(instruction.operand(0), index);
    case Op::invocation_index: return load_scalar(ir::kU32, kFrameRegister, kFirstInvocationOffset);
    case Op::kernel_argument: return load_scalar(ir::kU64, kMemoryRegister, index * sizeof(uint64_t));
    case Op::exchange_address: return b_.compute(Opcode::addi, ir::kU64, {kMemoryRegister, kExchangeOffset});
    default:
      return instruction.has(ir::Property::Alu) ? select_alu(instruction, component)
                                                : select_cross_lane(instruction, component);
  }
}

void Selector::select(const ir::Instruction& instruction) {
  using Kind = Builder::Kind;
  if (instruction.has(ir::Property::Construct)) return select_construct(instruction);
  if (instruction.has(ir::Property::Terminator)) return select_jump(instruction);
  if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) {
    return select_access(instruction, *access);
  }
  const auto scope = instruction.attributes.get<ir::Scope>(Attribute::scope);
  if (instruction.op() == Op::memory_barrier) {
    // A workgroup stays on one core, which sees its own accesses in order.
    if (scope == ir::Scope::device) b_.add(Kind::effect, Opcode::sync, {literal(0)});
  } else if (instruction.op() == Op::barrier) {
    if (scope == ir::Scope::subgroup || shader_.info.invocation_count <= lanes_) return;
    code_.frame_count = divide_rounding_up(shader_.info.invocation_count, lanes_);
    b_.add(Kind::call, Opcode::b, {});
  } else if (instruction.op() == Op::call_unit) {
    const machine::Operand lanes = machine::use(active_lanes().reg);
    b_.add(Kind::effect, Opcode::or_, {literal(kUnitLanesRegister), lanes, lanes});
    b_.add(Kind::effect, Opcode::sc, {literal(instruction.attributes.get(Attribute::unit))});
  } else if (instruction.results().size() == 1) {
    for (unsigned component = 0; component < instruction.type().components; ++component) {
      held(instruction.result(), component) = select_value(instruction, component);
    }
  } else {
    fail("{} reached the back end", ir::name_of(instruction.op()));
  }
}

}  // namespace tachylite::libresoc::backend
