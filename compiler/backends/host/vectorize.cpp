#include "compiler/backends/host/vectorize.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/host/batch_loop.h"
#include "compiler/backends/host/vectorizer.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::host {
namespace {

using ir::Op;

compiler::CompilerOptions for_batches(compiler::CompilerOptions options, uint32_t subgroups) {
  options.divergence.subgroups_run_alone = subgroups == 1;
  return options;
}

}  // namespace

Vectorizer::Vectorizer(const ir::Shader& shader, const compiler::CompilerOptions& options, VectorKernel& kernel)
    : shader_(shader),
      kernel_(kernel),
      lanes_(kernel.lanes),
      groups_(kernel.batch_subgroups),
      divergence_(shader, for_batches(options, groups_)),
      affine_(shader, divergence_, lanes_),
      b_(kernel),
      values_(shader.value_count()) {}

void Vectorizer::plan_memory() {
  const ir::ShaderInfo& info = shader_.info;
  bool uses_shared = false;
  ir::for_each_instruction(shader_, [&](const ir::Instruction& instruction) {
    const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
    uses_shared |= access && access->space == ir::Space::shared;
  });
  const uint64_t window = uses_shared ? std::bit_ceil(2 * (uint64_t{info.shared_bytes} + kMaxAffineSpanBytes)) : 0;
  // Text IR may declare any sizes, and the plan's would wrap round.
  check_memory_size(3 * window + uint64_t{info.scratch_bytes} * lanes_ * groups_);
  plan_.shared_window_bytes = static_cast<uint32_t>(window);
  plan_.exchange_start = kZerosBytes + kSinkBytes;
  plan_.shared_start = plan_.exchange_start + groups_ * lanes_ * abi::kExchangeWords * 4;
  plan_.frames_start = plan_.shared_start + 3 * plan_.shared_window_bytes;
  // Room for the widest access, wherever a stray offset is clamped to.
  plan_.scratch_bytes = align_up(info.scratch_bytes, 8) + ir::kMaxComponents * 8;
  kernel_.constant_data = shader_.constant_data;
  kernel_.constant_data.resize(kernel_.constant_data.size() + kZerosBytes);
}

Batch Vectorizer::first_mask() {
  const ir::ShaderInfo& info = shader_.info;
  const uint32_t multiple = info.invocation_count != 0 ? info.invocation_count : info.invocation_multiple;
  Batch mask{};
  if (multiple % (lanes_ * groups_) == 0) return mask;
  const Reg count = call_field(offsetof(abi::KernelArguments, invocation_count), ir::kU32);
  const Reg remaining = b_.alu(Op::isub, count, first_invocation_);
  for (uint32_t group = 0; group < groups_; ++group) {
    if (group == 0 && multiple % lanes_ == 0) continue;
    const Reg positions = b_.for_lanes(ir::kU32, [&](uint32_t lane) { return group * lanes_ + lane; });
    mask[group] = b_.alu(Op::ilt, positions, remaining);
  }
  return mask;
}

void Vectorizer::run() {
  plan_memory();
  first_invocation_ = b_.new_variable(ir::kU32, false);
  frame_ = b_.new_variable(ir::kU64, false);
  const BlockId body = b_.new_block();
  batch_end_ = b_.new_block();
  b_.move_to(body);
  mask_ = first_mask();
  emit_region(*shader_.entry().body);

  const uint32_t fixed_count = shader_.info.invocation_count;
  close_batch_loop(b_, {.body = body,
                        .end = batch_end_,
                        .first_invocation = first_invocation_,
                        .frame = frame_,
                        .invocation_count =
                            fixed_count != 0 ? b_.u32(fixed_count)
                                             : call_field(offsetof(abi::KernelArguments, invocation_count), ir::kU32),
                        .frames_start = plan_.frames_start,
                        .scratch_bytes = plan_.scratch_bytes * lanes_ * groups_});
}

Batch& Vectorizer::slot(const ir::Value& value, unsigned component) { return values_[value.id()][component]; }

Reg Vectorizer::lanes(const ir::Value* value, uint32_t group, unsigned component) {
  const Reg first = held(value, group, component);
  const analysis::LanePattern& pattern = affine_[*value];
  if (!pattern.is_exact() || pattern.stride == 0) return first;
  return b_.alu(Op::iadd, first, b_.for_lanes(ir::kU32, [&](uint32_t lane) { return lane * pattern.stride; }));
}

Reg Vectorizer::vector(const ir::Value* value, uint32_t group, unsigned component) {
  return b_.spread(lanes(value, group, component));
}

Reg Vectorizer::call_field(size_t offset, ir::Type type) {
  const auto [entry, is_new] = call_fields_.try_emplace(offset);
  const VectorBuilder::Hoisted hoisted(b_);
  if (is_new) entry->second = b_.load(type, Reg::call, static_cast<uint32_t>(offset));
  return entry->second;
}

void Vectorizer::finish_if(Reg condition, Status status) {
  const BlockId stop = b_.new_block();
  const BlockId go_on = b_.new_block();
  b_.branch(condition, stop, go_on, true);
  b_.move_to(stop);
  b_.finish(status);
  b_.move_to(go_on);
}

void Vectorizer::emit_alu(const ir::Instruction& instruction) {
  if (instruction.has(ir::Property::Expands)) fail("{} reached the back end", ir::name_of(instruction.op()));
  const ir::Value& result = *instruction.result();
  for (unsigned component = 0; component < result.type().components; ++component) {
    define(result, component, [&](uint32_t group) {
      // That makes whatever depends only on the lane's number a constant.
      if (affine_[result].zero_bits == 32 && result.type() == ir::kU32) return b_.u32(0);
      // An affine result is the same operation on each source's first lane.
      std::array<Reg, 3> sources{};
      for (size_t index = 0; index < instruction.operands().size(); ++index) {
        const ir::Value* operand = instruction.operand(index);
        sources[index] = is_vector(result) ? lanes(operand, group, component) : held(operand, group, component);
      }
      return instruction.has(ir::Property::Conversion) ? b_.convert(instruction.op(), result.type(), sources[0])
                                                       : b_.alu(instruction.op(), sources[0], sources[1], sources[2]);
    });
  }
}

void Vectorizer::emit_value(const ir::Instruction& instruction) {
  const ir::Type type = instruction.type();
  const uint32_t index = instruction.attributes.get(ir::Attribute::index);
  for (unsigned component = 0; component < type.components; ++component) {
    define(*instruction.result(), component, [&](uint32_t group) {
      switch (instruction.op()) {
        case Op::const_: return b_.constant(type, instruction.bits[component]);
        case Op::undef: return b_.constant(type, 0);
        case Op::vec: return lanes(instruction.operand(component), group);
        case Op::extract: return held(instruction.operand(0), group, index);
        case Op::invocation_index: return b_.alu(Op::iadd, first_invocation_, b_.u32(group * lanes_));
        case Op::kernel_argument: return call_field(index * sizeof(uint64_t));
        case Op::exchange_address: return exchange_address(group);
        default: return subgroup_operation(instruction, group, component);
      }
    });
  }
}

void Vectorizer::emit(const ir::Instruction& instruction) {
  if (instruction.has(ir::Property::Alu)) return emit_alu(instruction);
  if (instruction.has(ir::Property::Construct)) return emit_construct(instruction);
  if (instruction.has(ir::Property::Terminator)) return emit_jump(instruction);
  if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) {
    return access->space == ir::Space::scratch ? emit_scratch_access(instruction, *access)
                                               : emit_access(instruction, *access);
  }
  const auto scope = instruction.attributes.get<ir::Scope>(ir::Attribute::scope);
  switch (instruction.op()) {
    case Op::call_unit: return emit_unit_call(instruction);
    case Op::memory_barrier:
      // A workgroup runs on one thread, in program order.
      if (scope == ir::Scope::device) b_.add({.opcode = Opcode::fence});
      return;
    case Op::barrier: {
      if (scope == ir::Scope::subgroup || shader_.info.invocation_count <= lanes_ * groups_) return;
      const BlockId resume = b_.new_block();
      b_.add({.opcode = Opcode::barrier, .targets = {resume}});
      b_.move_to(resume);
      // Spreading a scalar again is cheaper than saving and restoring the vector.
      return b_.forget_spreads();
    }
    default:
      if (instruction.results().empty()) fail("{} reached the back end", ir::name_of(instruction.op()));
      return emit_value(instruction);
  }
}

VectorKernel vectorize(const ir::Shader& kernel, const compiler::CompilerOptions& options) {
  VectorKernel vectorized{.lanes = options.subgroup_size, .batch_subgroups = choose_batch_subgroups(kernel, options)};
  Vectorizer(kernel, options, vectorized).run();
  return vectorized;
}

}  // namespace tachylite::host
