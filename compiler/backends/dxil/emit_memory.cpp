// Buffers are reached through handles. Shared memory, scratch memory and the data section are one array of words each.
#include <algorithm>

#include "base/bits.h"
#include "compiler/backends/dxil/emitter.h"

namespace tachylite::dxil {
namespace {

using Action = ir::MemoryAccess::Action;
using ir::Atomic;
using ir::Attribute;
using ir::Space;
using Kind = Value::Kind;

constexpr uint32_t kGroupSharedSpace = 3;

struct AtomicCodes {
  Atomic atomic;
  uint32_t on_resource;
  Code on_shared;
};

constexpr AtomicCodes kAtomics[] = {
    {Atomic::iadd, 0, {1, "add"}},   {Atomic::iand, 1, {3, "and"}},  {Atomic::ior, 2, {5, "or"}},
    {Atomic::ixor, 3, {6, "xor"}},   {Atomic::imin, 4, {8, "min"}},  {Atomic::imax, 5, {7, "max"}},
    {Atomic::umin, 6, {10, "umin"}}, {Atomic::umax, 7, {9, "umax"}}, {Atomic::exchange, 8, {0, "xchg"}},
};

/// Null for a comparing exchange.
const AtomicCodes* codes_of(const ir::Instruction& atomic) {
  const auto* row = std::ranges::find(kAtomics, atomic.attributes.get<Atomic>(Attribute::atomic), &AtomicCodes::atomic);
  return row != std::end(kAtomics) ? row : nullptr;
}

uint32_t word_count(size_t bytes) { return std::max<size_t>(divide_rounding_up(bytes, sizeof(uint32_t)), 1); }

}  // namespace

Value* Emitter::handle(const ir::Value* resource, const ir::Instruction& user) {
  const ir::Instruction* source = resource->defined_by(ir::Op::resource_handle);
  if (source == nullptr) refuse(user);
  const Range& range = program_.resources.find(*source, user);
  const auto create = [&](Value* register_number, bool is_non_uniform) {
    return make_call(op::kCreateHandle, nullptr, structure("Handle", m_.pointer(m_.integer(8)), 1),
                     {m_.i8(static_cast<uint32_t>(range.resource_class())), m_.i32(range.id), register_number,
                      m_.i1(is_non_uniform)});
  };
  Value* element = scalar(source->operand(0));
  if (element->kind == Kind::literal) {
    Value*& known = handles_[{&range, element}];
    // A stray index into an array with no end must not wrap round to below its start.
    const uint64_t number = std::min<uint64_t>(range.binding + element->bits, range.last_register());
    if (known == nullptr) known = m_.append_to_entry(create(m_.i32(number), false));
    return known;
  }
  // SPIR-V may put its NonUniform on values that the index has nothing to do with, so the analysis has a say too.
  const bool is_non_uniform =
      source->attributes.has(Attribute::non_uniform) || divergence_.is_divergent(*source->operand(0));
  return m_.append(create(range.binding != 0 ? binary(kAdd, element, range.binding) : element, is_non_uniform));
}

Values Emitter::dimensions(Value* resource, Value* level) {
  return extract(call(op::kGetDimensions, nullptr, structure("Dimensions", i32_, 4), {resource, level}), 4);
}

Value* Emitter::resource_atomic(const ir::Instruction& atomic, Value* resource, const Values& coordinate,
                                const ir::Value* value, const ir::Value* comparator) {
  if (const AtomicCodes* codes = codes_of(atomic)) {
    return call(op::kAtomicBinOp, i32_, i32_,
                {resource, m_.i32(codes->on_resource), coordinate[0], coordinate[1], coordinate[2], scalar(value)});
  }
  return call(op::kCompareExchange, i32_, i32_,
              {resource, coordinate[0], coordinate[1], coordinate[2], scalar(comparator), scalar(value)});
}

Values Emitter::emit_buffer_access(const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  Value* buffer = handle(access.base, instruction);
  Value* offset = scalar(access.offset);
  Value* unused = m_.undef(i32_);
  if (access.action == Action::atomic) {
    return {resource_atomic(instruction, buffer, {offset, unused, unused}, access.value, access.comparator)};
  }
  const ir::Type type = moved_type(instruction, access);
  if (access.base->definition()->attributes.has(Attribute::size)) {
    Value* row = offset->kind == Kind::literal ? m_.i32(offset->bits >> 4) : binary(kLShr, offset, 4);
    const Type* word = type_of(type);
    return extract(call(op::kCBufferLoad, word, structure("CBufRet" + overload_name(word), word, 4), {buffer, row}), 4);
  }

  // Words take the operations of shader model 6.0, and only 16-bit integers those of 6.2.
  const bool is_narrow = type.bits == 16;
  const Type* piece = m_.integer(type.bits);
  Values arguments = {buffer, offset, unused};
  if (access.action == Action::store) {
    for (Value* each : scalars(access.value)) arguments.push_back(cast(kTrunc, each, piece));
    arguments.insert(arguments.end(), ir::kMaxComponents - type.components, m_.undef(piece));
  }
  if (access.action == Action::store || is_narrow) arguments.push_back(m_.i8(low_bits(type.components)));
  if (is_narrow) arguments.push_back(m_.i32(type.scalar_bytes()));
  if (access.action == Action::store) {
    call(is_narrow ? op::kRawBufferStore : op::kBufferStore, piece, m_.none(), arguments);
    return {};
  }
  Value* loaded = call(is_narrow ? op::kRawBufferLoad : op::kBufferLoad, piece, texel_structure(piece), arguments);
  Values pieces = extract(loaded, type.components);
  for (Value*& each : pieces) each = cast(kZExt, each, i32_);
  return pieces;
}

Value* Emitter::array_of(Space space) {
  Value*& array = arrays_[space];
  if (array != nullptr) return array;
  if (space == Space::shared) {
    Value* anything = m_.undef(m_.array(i32_, word_count(shader_.info.shared_bytes)));
    return array = m_.global("shared", anything, kGroupSharedSpace);
  }
  if (space == Space::scratch) {
    const Type* type = m_.pointer(m_.array(i32_, word_count(shader_.info.scratch_bytes)));
    return array = m_.append_to_entry({Kind::allocate, type, {m_.i32(1)}});
  }
  std::vector<uint32_t> words(word_count(shader_.constant_data.size()));
  for (size_t byte = 0; byte < shader_.constant_data.size(); ++byte) {
    words[byte / sizeof(uint32_t)] |= static_cast<uint32_t>(shader_.constant_data[byte]) << byte % sizeof(uint32_t) * 8;
  }
  return array = m_.global("data", m_.words(std::move(words)), 0);
}

// The validator refuses a constant index past the end, and the optimiser moves reads of the data section out of the
// branches that guard them.
Value* Emitter::element(Space space, Value* offset) {
  Value* array = array_of(space);
  const uint32_t last = array->type->parts.front()->size - 1;
  const bool is_constant = offset->kind == Kind::literal;
  Value* index = is_constant ? m_.i32(std::min<uint64_t>(offset->bits >> 2, last)) : binary(kLShr, offset, 2);
  if (space == Space::constant && !is_constant) index = apply(op::kUMin, {index, m_.i32(last)});
  return m_.append({Kind::element, m_.pointer(i32_, array->type->size), {array, m_.i32(0), index}});
}

Values Emitter::emit_memory(const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  if (access.space < Space::physical) refuse(instruction);
  if (access.space == Space::physical) return emit_buffer_access(instruction, access);
  Value* place = element(access.space, scalar(access.offset));
  if (access.action == Action::load) return {m_.append({Kind::load, i32_, {place}})};
  Value* value = scalar(access.value);
  if (access.action == Action::store) {
    m_.append({Kind::store, m_.none(), {value, place}});
    return {};
  }
  if (const AtomicCodes* codes = codes_of(instruction)) {
    return {m_.append({Kind::atomic, i32_, {place, value}, codes->on_shared})};
  }
  const Type* outcome = m_.structure("", {i32_, i1_});
  return extract(m_.append({Kind::compare_exchange, outcome, {place, scalar(access.comparator), value}}), 1);
}

// DXIL cannot wait for a wave alone, as its lanes run together. Outside compute shaders it has one fence.
void Emitter::emit_barrier(const ir::Instruction& barrier) {
  constexpr uint32_t kWaitForGroup = 1;
  constexpr uint32_t kFenceUavsForDevice = 2;
  constexpr uint32_t kFenceUavsForGroup = 4;
  constexpr uint32_t kFenceShared = 8;
  const auto scope = barrier.attributes.get<ir::Scope>(Attribute::scope);
  uint32_t mode = kFenceUavsForDevice;
  if (shader_.info.stage == ir::Stage::compute) {
    mode = kFenceShared | (scope == ir::Scope::device ? kFenceUavsForDevice : kFenceUavsForGroup);
    if (barrier.op() == ir::Op::barrier && scope == ir::Scope::workgroup) mode |= kWaitForGroup;
  }
  call(op::kBarrier, nullptr, m_.none(), {m_.i32(mode)});
}

}  // namespace tachylite::dxil
