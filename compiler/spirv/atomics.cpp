// Atomic instructions and barriers.
#include "compiler/ir/names.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using ir::Atomic;
using ir::Storage;

constexpr uint32_t kBothWays =
    uint32_t{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsSequentiallyConsistentMask;
constexpr uint32_t kAcquires = kBothWays | spv::MemorySemanticsAcquireMask;
constexpr uint32_t kReleases = kBothWays | spv::MemorySemanticsReleaseMask;

/// A kernel may leave a scope or semantics to run time. The strongest stand in for them.
bool is_open(const Reader& r, Id id) { return r.kernel != nullptr && r.object(id).constant == nullptr; }

/// Nothing for a single invocation, which sees its own accesses in order anyway.
std::optional<ir::Scope> scope_of(const Reader& r, Id id) {
  if (is_open(r, id)) return ir::Scope::device;
  switch (r.constant(id)) {
    case spv::ScopeInvocation: return std::nullopt;
    case spv::ScopeSubgroup: return ir::Scope::subgroup;
    case spv::ScopeWorkgroup: return ir::Scope::workgroup;
    default: return ir::Scope::device;
  }
}

/// Nothing if the semantics have none of these `orderings`.
std::optional<ir::Scope> ordered_scope(const Reader& r, Id scope, Id semantics, uint32_t orderings) {
  const uint64_t mask = is_open(r, semantics) ? UINT32_MAX : r.constant(semantics);
  if ((mask & orderings) == 0) return std::nullopt;
  // No other workgroup can see this one's memory, whatever the scope says.
  constexpr uint32_t kDeviceMemory =
      uint32_t{spv::MemorySemanticsUniformMemoryMask} | spv::MemorySemanticsImageMemoryMask;
  const std::optional<ir::Scope> given = scope_of(r, scope);
  // The producers of kernels name no memory in an atomic's semantics.
  return given == ir::Scope::device && (mask & kDeviceMemory) == 0 && r.kernel == nullptr ? ir::Scope::workgroup
                                                                                          : given;
}

void memory_barrier(Reader& r, std::optional<ir::Scope> scope) {
  if (scope) r.b.instruction(Op::memory_barrier, {}, {{Attribute::scope, *scope}});
}

void read_control_barrier(Reader& r, const Instruction& in) {
  const std::optional<ir::Scope> execution = scope_of(r, in[0]);
  const std::optional<ir::Scope> memory = ordered_scope(r, in[1], in[2], kAcquires | kReleases);
  if (execution == ir::Scope::device) fail("a barrier cannot wait for more than a workgroup");
  if (execution == ir::Scope::workgroup && r.source.stage != ir::Stage::tess_control) r.require_workgroups();
  if (memory > execution) memory_barrier(r, memory);
  if (execution) r.b.instruction(Op::barrier, {}, {{Attribute::scope, *execution}});
}

std::optional<Atomic> atomic_of(spv::Op opcode) {
  switch (opcode) {
    case spv::OpAtomicIAdd:
    case spv::OpAtomicISub:
    case spv::OpAtomicIIncrement:
    case spv::OpAtomicIDecrement: return Atomic::iadd;
    case spv::OpAtomicUMin: return Atomic::umin;
    case spv::OpAtomicUMax: return Atomic::umax;
    case spv::OpAtomicSMin: return Atomic::imin;
    case spv::OpAtomicSMax: return Atomic::imax;
    case spv::OpAtomicAnd: return Atomic::iand;
    case spv::OpAtomicOr: return Atomic::ior;
    case spv::OpAtomicXor: return Atomic::ixor;
    case spv::OpAtomicFlagTestAndSet:
    case spv::OpAtomicExchange: return Atomic::exchange;
    case spv::OpAtomicCompareExchangeWeak:
    case spv::OpAtomicCompareExchange: return Atomic::compare_exchange;
    case spv::OpAtomicFAddEXT: return Atomic::fadd;
    case spv::OpAtomicFMinEXT: return Atomic::fmin;
    case spv::OpAtomicFMaxEXT: return Atomic::fmax;
    default: return std::nullopt;
  }
}

/// What is stored or combined with the memory; null for a load.
Value* atomic_operand(Reader& r, const Instruction& in, ir::Type type) {
  switch (in.opcode) {
    case spv::OpAtomicLoad: return nullptr;
    case spv::OpAtomicFlagClear: return r.b.zero(type);
    case spv::OpAtomicFlagTestAndSet:
    case spv::OpAtomicIIncrement: return r.b.constant(type, 1);
    case spv::OpAtomicIDecrement: return r.b.all_ones(type);
    case spv::OpAtomicISub: return r.b.ineg(r.value(in[3], type));
    case spv::OpAtomicCompareExchangeWeak:
    case spv::OpAtomicCompareExchange: return r.value(in[4], type);
    default: return r.value(in[3], type);
  }
}

Value* access_memory(Reader& r, const Pointer& pointer, std::optional<Atomic> atomic, Value* value, Value* comparator) {
  if (value == nullptr) return r.b.load(pointer.ref, {{Attribute::coherent}});
  const Storage storage = pointer.ref->type().storage;
  if (storage != Storage::storage_buffer && storage != Storage::physical && storage != Storage::shared &&
      storage != Storage::task_payload && storage != Storage::generic) {
    fail("{} memory has no atomics", ir::name_of(storage));
  }
  if (!atomic) {
    r.b.store(pointer.ref, value, {{Attribute::coherent}});
    return nullptr;
  }
  Values operands = {pointer.ref, value};
  if (comparator != nullptr) operands.push_back(comparator);
  return r.b.value(Op::atomic_deref, value->type(), std::move(operands), {{Attribute::atomic, *atomic}});
}

void read_atomic_access(Reader& r, const Instruction& in, std::optional<Atomic> atomic) {
  const Object& target = r.object(in[0]);
  if (target.type->kind != Type::Kind::pointer) fail("%{} is not a pointer", in[0]);
  const ir::Type type = target.type->element->leaf;
  const bool takes_floats = atomic == Atomic::fadd || atomic == Atomic::fmin || atomic == Atomic::fmax;
  const bool takes_either = !atomic || atomic == Atomic::exchange;
  if (target.type->element->kind != Type::Kind::value || type.components != 1 || type.bits < 32 ||
      (!takes_either && type.is_float() != takes_floats)) {
    fail("it cannot work on type %{}", target.type->element->id);
  }
  Value* value = atomic_operand(r, in, type);
  Value* comparator = atomic == Atomic::compare_exchange ? r.value(in[5], type) : nullptr;

  memory_barrier(r, ordered_scope(r, in[1], in[2], kReleases));
  Value* old = target.image != nullptr ? access_texel(r, target, atomic, value, comparator)
                                       : access_memory(r, r.pointer(in[0]), atomic, value, comparator);
  memory_barrier(r, ordered_scope(r, in[1], in[2], kAcquires));
  if (old != nullptr) r.define(in.opcode == spv::OpAtomicFlagTestAndSet ? r.b.ine(old, 0) : old);
}

}  // namespace

bool read_atomic(Reader& r, const Instruction& in) {
  const std::optional<Atomic> atomic = atomic_of(in.opcode);
  if (atomic || in.opcode == spv::OpAtomicLoad || in.opcode == spv::OpAtomicStore ||
      in.opcode == spv::OpAtomicFlagClear) {
    read_atomic_access(r, in, atomic);
  } else if (in.opcode == spv::OpMemoryBarrier) {
    memory_barrier(r, ordered_scope(r, in[0], in[1], kAcquires | kReleases));
  } else if (in.opcode == spv::OpControlBarrier) {
    read_control_barrier(r, in);
  } else {
    return false;
  }
  return true;
}

}  // namespace tachylite::spirv
