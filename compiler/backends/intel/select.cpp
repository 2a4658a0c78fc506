#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/intel/selector.h"
#include "compiler/backends/machine/float_bounds.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::intel::backend {
namespace {

using ir::Attribute;
using ir::kU32;
using ir::Op;

constexpr uint32_t kWidestAccessBytes = ir::kMaxComponents * 8;
constexpr uint64_t kMaxPrivateBytes = uint64_t{1} << 30;

/// The value that an `fmin` and the `fmax` before it clamp between zero and one, or null.
const ir::Value* saturated(const ir::Instruction& alu) {
  const ir::Instruction* lower = alu.op() == Op::fmin ? alu.operand(0)->defined_by(Op::fmax) : nullptr;
  if (lower == nullptr || lower->operand(1)->constant() != 0) return nullptr;
  return alu.operand(1)->constant() == ir::float_to_bits(1, alu.type()) ? lower->operand(0) : nullptr;
}

}  // namespace

Selector::Selector(const ir::Shader& shader, const compiler::CompilerOptions& options, MachineCode& code)
    : shader_(shader),
      code_(code),
      divergence_(shader, options),
      payload_(shader, code.preamble),
      b_(code),
      values_(shader.value_count()),
      stretches_(shader.instruction_count()) {}

void Selector::run() {
  if (shader_.info.scratch_bytes != 0) {
    const uint64_t bytes =
        align_up<uint64_t>(uint64_t{shader_.info.scratch_bytes} + kWidestAccessBytes, kRegisterBytes);
    if (bytes * b_.lanes() > kMaxPrivateBytes) {
      fail("a subgroup needs {} bytes of scratch memory, which is too much", bytes * b_.lanes());
    }
    code_.private_bytes = static_cast<uint32_t>(bytes) * b_.lanes();
    own_scratch_ = b_.alu(Op::imul, b_.alu(Op::iand, invocation_index(), b_.lanes() - 1), bytes);
  }
  uint32_t stretch = 0;
  ir::for_each_instruction(shader_, [&](const ir::Instruction& instruction) {
    stretches_[instruction.id()] = stretch;
    if (instruction.has(ir::Property::Construct) || instruction.has(ir::Property::Terminator)) ++stretch;
    // Shaders take derivatives in divergent code, though they should not. Computing every lane keeps those as on the
    // host.
    if (instruction.op() == Op::quad_swizzle) b_.masks_arithmetic = false;
  });
  end_ = b_.new_block();
  select_region(*shader_.entry().body);
  b_.start(end_);
}

void Selector::define(const ir::Value* value, unsigned component, const Value& made) {
  const auto is_near = [&](const ir::Use& use) { return stretches_[use.user->id()] == stretch_; };
  const bool leaves_its_block = made.type.is_bool() && !std::ranges::all_of(value->uses(), is_near);
  Value& kept = held(value, component) = leaves_its_block ? b_.lasting(made) : made;
  // An instruction that reads a part of each qword is split in two.
  if (made.type.bits < 64 && made.stride_bytes == 8 && value->uses().size() > 1) kept = b_.packed(made);
}

Value Selector::invocation_index() {
  const Value low{.type = ir::kU16, .varies = true, .offset_bytes = kIndexRegister * kRegisterBytes, .stride_bytes = 2};
  const uint32_t count = shader_.info.invocation_count;
  if (count != 0 && count <= UINT16_MAX) return b_.extend(low, false);
  return b_.compute(Opcode::or_, kU32, {Value{.type = kU32, .offset_bytes = kHighIndexDword * 4}, low});
}

Value Selector::select_alu(const ir::Instruction& instruction, unsigned component) {
  const Op op = instruction.op();
  std::array<Value, 3> sources;
  for (size_t index = 0; index < instruction.operands().size(); ++index) {
    sources[index] = held(instruction.operand(index), component);
  }
  if (instruction.has(ir::Property::Conversion)) return b_.convert(op, sources[0], instruction.type().scalar());
  if (const ir::Value* clamped = saturated(instruction)) {
    return b_.compute({.opcode = Opcode::mov, .saturate = true}, sources[0].type, {held(clamped, component)});
  }
  if ((op == Op::f2i_trunc || op == Op::f2i_round) && machine::is_below_int32_limit(*instruction.operand(0))) {
    return b_.convert(Op::f2i, op == Op::f2i_round ? b_.alu(Op::fround_even, sources[0]) : sources[0], kU32);
  }
  if ((op == Op::fmin || op == Op::fmax) && instruction.attributes.has(Attribute::approximate)) {
    return b_.extreme(op, sources[0], sources[1]);
  }
  if ((op == Op::iand || op == Op::ior) && instruction.type().is_bool()) {
    for (const size_t side : {1, 0}) {
      if (instruction.operand(side)->uses().size() != 1) continue;
      if (const std::optional<Value> chained = b_.chain_comparison(op, sources[1 - side], sources[side]))
        return *chained;
    }
  }
  return b_.alu(op, sources[0], sources[1], sources[2]);
}

Value Selector::select_value(const ir::Instruction& instruction, unsigned component) {
  const uint32_t index = instruction.attributes.get(Attribute::index);
  switch (instruction.op()) {
    case Op::const_: return constant(instruction.type(), instruction.bits[component]);
    case Op::undef: return constant(instruction.type(), 0);
    case Op::vec: return held(instruction.operand(component));
    case Op::extract: return held(instruction.operand(0), index);
    case Op::invocation_index: return invocation_index();
    case Op::kernel_argument: return payload_.push(static_cast<Root>(index));
    case Op::exchange_address: return payload_.push(Root::exchange);
    default:
      return instruction.has(ir::Property::Alu) ? select_alu(instruction, component)
                                                : select_cross_lane(instruction, component);
  }
}

void Selector::select(const ir::Instruction& instruction) {
  stretch_ = stretches_[instruction.id()];
  if (instruction.has(ir::Property::Construct)) return select_construct(instruction);
  if (instruction.has(ir::Property::Terminator)) return select_jump(instruction);
  const bool has_one_result = instruction.results().size() == 1;
  if (has_one_result && payload_.is_left_out(*instruction.result())) {
    held(instruction.result()) = payload_.pushed(*instruction.result()).value_or(Value{});
  } else if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) {
    select_access(instruction, *access);
  } else if (instruction.op() == Op::memory_barrier || instruction.op() == Op::barrier) {
    select_barrier(instruction);
  } else if (instruction.op() == Op::image_size) {
    select_image_size(instruction);
  } else if (instruction.op() == Op::call_unit) {
    const Message message{.kind = MessageKind::unit, .unit = instruction.attributes.get<uint8_t>(Attribute::unit)};
    Instruction call = send(message, {}, 0);
    call.size = static_cast<uint8_t>(b_.lanes());
    b_.add(call, {.has_effect = true});
  } else if (has_one_result) {
    for (unsigned component = 0; component < instruction.type().components; ++component) {
      define(instruction.result(), component, select_value(instruction, component));
    }
  } else {
    fail("{} reached the back end", ir::name_of(instruction.op()));
  }
}

}  // namespace tachylite::intel::backend
