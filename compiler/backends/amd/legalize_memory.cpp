#include <optional>

#include "base/bits.h"
#include "compiler/analysis/divergence.h"
#include "compiler/backends/amd/call.h"
#include "compiler/backends/amd/legalize.h"
#include "compiler/backends/machine/atomics.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/rewrite.h"
#include "hw/amd/simulator.h"

namespace tachylite::amd::backend {
namespace {

using ir::Attribute;
using ir::Op;
using ir::Space;
using ir::Value;
using Action = ir::MemoryAccess::Action;

/// A resource is in SGPRs, so lanes with buffers of their own test their offsets themselves.
ir::Rewritten check_bounds(ir::Builder& b, const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  const bool has_result = access.action != Action::store;
  const ir::Type type = has_result ? instruction.type() : access.value->type();
  Value* has_room = b.ule(type.bytes(), access.size);
  Value* fits = b.iand(has_room, b.ule(access.offset, b.isub(access.size, type.bytes())));
  ir::Values operands = {access.base, access.offset};
  operands.insert(operands.end(), instruction.operands().begin() + 3, instruction.operands().end());
  ir::Attributes attributes = instruction.attributes;
  attributes.erase(Attribute::any_lane);
  const Op op = *ir::memory_op(Space::memory, access.action);
  if (!has_result) {
    b.if_then(fits, [&] { b.instruction(op, operands, attributes); });
    return ir::Rewritten::removed();
  }
  return b.if_else(
      fits, [&] { return ir::Values{b.value(op, type, operands, attributes)}; },
      [&] { return ir::Values{b.zero(type)}; })[0];
}

Value* add_by_exchanging(ir::Builder& b, const ir::Instruction& atomic, const ir::MemoryAccess& access) {
  const ir::Type bits = atomic.type().as_uint();
  const ir::Values address(atomic.operands().begin(), atomic.operands().end() - 1);
  Value* first = b.value(*ir::memory_op(access.space, Action::load), bits, address, {{Attribute::coherent}});
  return machine::repeat_compare_exchange(b, atomic, first);
}

/// `ds_bpermute_b32` stays within 32 lanes, so a wave64's values change places in LDS, after the shader's own.
class WideShuffles {
 public:
  explicit WideShuffles(ir::ShaderInfo& info)
      : info_(info),
        start_bytes_(align_up(info.shared_bytes, kLaneBytes)),
        is_one_workgroup_(info.invocation_count != 0 && info.invocation_count <= kMaxWorkgroupInvocations),
        end_bytes_(start_bytes_ + (is_one_workgroup_ ? align_up(info.invocation_count, kLanes) : kLanes) * kLaneBytes) {
  }

  Value* lower(ir::Builder& b, const ir::Instruction& shuffle) const {
    const ir::Attributes coherent = {{Attribute::coherent}};
    Value* own = b.invocation_index();
    if (!is_one_workgroup_ || end_bytes_ > kMostLdsBytes) own = b.iand(own, kLanes - 1);
    Value* first = b.iand(own, ~(kLanes - 1));
    Value* other = b.ior(first, b.iand(shuffle.operand(1), kLanes - 1));
    const auto offset = [&](Value* index, uint32_t start) { return b.iadd(b.imul(index, kLaneBytes), start); };
    if (end_bytes_ > kMostLdsBytes) {
      constexpr uint32_t kStartBytes = abi::kExchangeWords * 4 * kLanes;
      Value* exchange = b.value(Op::exchange_address, ir::kU64);
      b.store_memory(exchange, offset(own, kStartBytes), shuffle.operand(0), coherent);
      return b.load_memory(shuffle.type(), exchange, offset(other, kStartBytes), coherent);
    }
    info_.shared_bytes = end_bytes_;
    b.instruction(Op::store_shared, {offset(own, start_bytes_), shuffle.operand(0)}, coherent);
    return b.value(Op::load_shared, shuffle.type(), {offset(other, start_bytes_)}, coherent);
  }

 private:
  static constexpr uint32_t kLanes = 64;
  static constexpr uint32_t kLaneBytes = 8;

  ir::ShaderInfo& info_;
  const uint32_t start_bytes_;
  const bool is_one_workgroup_;
  const uint32_t end_bytes_;
};

}  // namespace

bool legalize_memory(ir::Shader& kernel, const compiler::CompilerOptions& options) {
  const bool progress = ir::rewrite(kernel, [](ir::Builder& b, const ir::Instruction& instruction) -> Value* {
    if (instruction.attributes.get<ir::Atomic>(Attribute::atomic) != ir::Atomic::fadd) return nullptr;
    const ir::MemoryAccess access = *ir::memory_access(instruction);
    const bool is_native = access.space == Space::shared && instruction.type() == ir::kF32;
    return is_native ? nullptr : add_by_exchanging(b, instruction, access);
  });

  const analysis::Divergence divergence(kernel, options);
  const WideShuffles shuffles(kernel.info);
  // Whatever is made here stands for a value that was divergent.
  const auto varies = [&, known = kernel.value_count()](const Value* value) {
    return value->id() >= known || divergence.is_divergent(*value);
  };
  return ir::rewrite(kernel,
                     [&](ir::Builder& b, const ir::Instruction& instruction) -> ir::Rewritten {
                       if (instruction.op() == Op::shuffle && options.subgroup_size == 64) {
                         return varies(instruction.operand(1)) ? shuffles.lower(b, instruction) : nullptr;
                       }
                       const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
                       if (!access || access->space != Space::buffer) return nullptr;
                       return varies(access->base) || varies(access->size) ? check_bounds(b, instruction, *access)
                                                                           : nullptr;
                     }) ||
         progress;
}

}  // namespace tachylite::amd::backend
