#include "compiler/evaluator/memory.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::evaluator {
namespace {

using ir::Attribute;
using ir::ConstantBits;
using ir::DataType;
using ir::Op;
using ir::Storage;
using Action = ir::MemoryAccess::Action;

constexpr uint64_t kCellBytes = sizeof(ConstantBits);
constexpr uint64_t kUnbounded = UINT64_MAX;

/// Where there is a layout, a boolean takes a word.
unsigned stored_bytes(ir::Type type) { return type.is_bool() ? 4 : type.scalar_bytes(); }

uint64_t descriptor_count(const DataType& type) {
  return type.element == nullptr ? 1 : type.length * descriptor_count(*type.element);
}

bool is_seen_by_others(Storage storage) { return storage == Storage::storage_buffer || storage == Storage::physical; }

ConstantBits atomic_result(ir::Atomic atomic, ir::Type type, const ConstantBits& old,
                           std::span<const ConstantBits> values) {
  if (atomic == ir::Atomic::exchange) return values[0];
  if (atomic == ir::Atomic::compare_exchange) return old == values[1] ? values[0] : old;
  // Of a number and a NaN, the least and the greatest is the number.
  if (atomic > ir::Atomic::fadd && std::isnan(ir::float_from_bits(values[0][0], type))) return old;
  const Op op = *ir::find_named<Op>(ir::spell_value(Attribute::atomic, static_cast<uint32_t>(atomic)));
  return ir::evaluate_alu(op, type, type, std::array{old, values[0]});
}

}  // namespace

Memory::Memory(const ir::Shader& shader, const Environment& environment)
    : shader_(shader),
      environment_(environment),
      shared_(shader.info.shared_bytes),
      scratch_(size_t{shader.info.scratch_bytes} * environment.arguments.invocation_count),
      constants_(shader.constant_data) {}

void Memory::enter(const ir::Function& function, uint32_t lane) {
  ir::for_each_instruction(*function.body, [&](const ir::Instruction& instruction) {
    const ir::Variable* variable = instruction.variable;
    if (variable != nullptr && variable->storage == Storage::function && variable->initializer)
      variables_.erase({variable, lane});
  });
}

std::vector<ConstantBits>& Memory::cells(const ir::Variable& variable, uint32_t lane) {
  const auto [entry, is_new] = variables_.try_emplace({&variable, variable.storage == Storage::shared ? 0 : lane});
  std::vector<ConstantBits>& cells = entry->second;
  if (!is_new) return cells;
  cells.resize(variable.type->scalar_count);
  for (size_t index = 0; variable.initializer && index < variable.initializer->size(); ++index) {
    cells[index][0] = (*variable.initializer)[index];
  }
  return cells;
}

Memory::Place Memory::place_of(const ConstantBits& bits) { return std::bit_cast<Place>(bits); }

Memory::Place Memory::place_in(std::span<const std::byte> bytes, uint64_t offset) {
  return {address_of(bytes.data()), offset, bytes.size(), Layout::bytes};
}

std::byte* Memory::reach(uint64_t address, size_t size_bytes) {
  const auto holds = [&](std::span<const std::byte> range) {
    const uint64_t offset = address - address_of(range.data());
    return offset <= range.size() && size_bytes <= range.size() - offset;
  };
  if (!holds(shared_) && !holds(scratch_) && !holds(constants_) && std::ranges::none_of(environment_.memory, holds)) {
    fail("an access of {} bytes lies outside all memory", size_bytes);
  }
  return pointer_to<std::byte>(address);
}

template <typename T>
T Memory::read(uint64_t address) {
  T value;
  std::memcpy(&value, reach(address, sizeof value), sizeof value);
  return value;
}

Memory::Place Memory::variable_place(const ir::Variable& variable, uint32_t lane) {
  const Storage storage = variable.storage;
  if (storage == Storage::push_constant) {
    const uint64_t base = environment_.arguments.resources + offsetof(abi::ShaderResources, push_constants);
    return {base, 0, abi::kMaxPushConstantBytes, Layout::bytes};
  }
  if (storage == Storage::uniform_buffer || storage == Storage::storage_buffer || storage == Storage::resource) {
    return open_buffer(binding_place(variable), ir::ref_type(storage, variable.type));
  }
  const ir::Space space = storage == Storage::shared     ? ir::Space::shared
                          : storage == Storage::constant ? ir::Space::constant
                                                         : ir::Space::scratch;
  const ConstantBits offset{variable.attributes.get(Attribute::offset)};
  const Place laid_out = lowered_place(space, {&offset, 1}, lane);
  if (variable.attributes.has(Attribute::offset) && laid_out.size != 0) return laid_out;
  const std::vector<ConstantBits>& own = cells(variable, lane);
  return {address_of(own.data()), 0, own.size() * kCellBytes, Layout::cells};
}

Memory::Place Memory::binding_place(const ir::Variable& variable) {
  const uint32_t set = variable.attributes.get(Attribute::set);
  const abi::ResourceLayout* layout = environment_.layout;
  const auto* binding = layout != nullptr ? layout->find(set, variable.attributes.get(Attribute::binding)) : nullptr;
  if (binding == nullptr) fail("the layout has no binding for @{}", variable.name);
  const uint64_t descriptors = read<abi::ShaderResources>(environment_.arguments.resources).sets[set];
  return {descriptors, binding->offset_bytes, binding->stride_bytes, Layout::descriptors};
}

/// Goes from a descriptor to its buffer, once no array of them is left to index.
Memory::Place Memory::open_buffer(Place descriptor, ir::Type ref) {
  if (descriptor.layout != Layout::descriptors || ref.pointee->form != DataType::Form::structure) return descriptor;
  const auto buffer = read<abi::BufferDescriptor>(descriptor.base + descriptor.offset);
  return {buffer.address, 0, buffer.size_bytes, Layout::bytes};
}

Memory::Place Memory::member(Place place, const DataType& type, uint32_t index) {
  if (place.layout != Layout::cells) place.offset += type.members[index].attributes.get(Attribute::offset);
  for (uint32_t earlier = 0; place.layout == Layout::cells && earlier < index; ++earlier) {
    place.offset += type.members[earlier].type->scalar_count * kCellBytes;
  }
  return place;
}

Memory::Place Memory::element(Place place, const DataType& type, uint64_t index) {
  if (place.layout == Layout::descriptors) {
    place.offset += index * descriptor_count(*type.element) * place.size;
    return open_buffer(place, ir::ref_type(Storage::none, type.element));
  }
  const uint64_t cell_count = type.element != nullptr ? type.element->scalar_count : 1;
  const uint64_t stride_bytes = type.stride_bytes != 0 ? type.stride_bytes : stored_bytes(type.value);
  place.offset += index * (place.layout == Layout::cells ? cell_count * kCellBytes : stride_bytes);
  return place;
}

Memory::Place Memory::follow(const ir::Instruction& deref, std::span<const ConstantBits> sources, uint32_t lane) {
  if (deref.op() == Op::deref_var) return variable_place(*deref.variable, lane);
  const ir::Type parent = deref.operand(0)->type();
  if (!parent.is_ref()) return {sources[0][0], 0, kUnbounded, Layout::bytes};
  Place place = place_of(sources[0]);
  if (deref.op() == Op::deref_member) return member(place, *parent.pointee, deref.attributes.get(Attribute::index));
  if (deref.op() == Op::deref_array) return element(place, *parent.pointee, sources[1][0]);
  if (deref.op() == Op::deref_offset) {
    const bool has_cells = place.layout == Layout::cells;
    const uint64_t stride =
        has_cells ? parent.pointee->scalar_count * kCellBytes : deref.attributes.get(Attribute::offset);
    (place.size == kUnbounded ? place.base : place.offset) +=
        sign_extend(sources[1][0], deref.operand(1)->type().bits) * stride;
  }
  return place;
}

Memory::Place Memory::lowered_place(ir::Space space, std::span<const ConstantBits> sources, uint32_t lane) {
  const size_t scratch_bytes = shader_.info.scratch_bytes;
  switch (space) {
    case ir::Space::shared: return place_in(shared_, sources[0][0]);
    case ir::Space::scratch:
      return place_in(std::span(scratch_).subspan(lane * scratch_bytes, scratch_bytes), sources[0][0]);
    case ir::Space::constant: return place_in(constants_, sources[0][0]);
    default:
      return {sources[0][0], sources[1][0], space == ir::Space::buffer ? sources[2][0] : kUnbounded, Layout::bytes};
  }
}

template <typename Move>
void Memory::transfer(const Place& place, const DataType& type, Move move) {
  const bool has_cells = place.layout == Layout::cells;
  if (type.value.is_ref() && !has_cells) fail("a reference has no layout in memory");
  const size_t size_bytes = type.value.is_ref() ? kCellBytes : has_cells ? sizeof(uint64_t) : stored_bytes(type.value);
  const uint64_t last = element(place, type, type.value.components - 1).offset;
  if (place.offset > last || last > place.size || size_bytes > place.size - last) return;
  for (unsigned component = 0; component < type.value.components; ++component) {
    const uint64_t address = place.base + element(place, type, component).offset;
    move(std::span(has_cells ? pointer_to<std::byte>(address) : reach(address, size_bytes), size_bytes), component);
  }
}

ConstantBits Memory::load(const Place& place, const DataType& type) {
  ConstantBits bits{};
  if (place.layout == Layout::descriptors) {
    std::fill_n(bits.begin(), type.value.components, place.base + place.offset);
    return bits;
  }
  transfer(place, type, [&](std::span<std::byte> bytes, unsigned component) {
    std::memcpy(bits.data() + component, bytes.data(), bytes.size());
    if (type.value.is_bool()) bits[component] = bits[component] != 0 ? 1 : 0;
  });
  return bits;
}

void Memory::store(const Place& place, const DataType& type, const ConstantBits& bits) {
  if (place.layout == Layout::descriptors) fail("a descriptor cannot be written");
  transfer(place, type, [&](std::span<std::byte> bytes, unsigned component) {
    std::memcpy(bytes.data(), bits.data() + component, bytes.size());
  });
}

void Memory::copy(const Place& to, const DataType& to_type, const Place& from, const DataType& from_type) {
  if (to_type.value != ir::kVoid) store(to, to_type, load(from, from_type));
  for (uint32_t index = 0; index < to_type.length; ++index) {
    copy(element(to, to_type, index), *to_type.element, element(from, from_type, index), *from_type.element);
  }
  for (uint32_t index = 0; index < to_type.members.size(); ++index) {
    copy(member(to, to_type, index), *to_type.members[index].type, member(from, from_type, index),
         *from_type.members[index].type);
  }
}

ConstantBits Memory::update(const Place& place, const ir::Instruction& atomic, std::span<const ConstantBits> values) {
  const DataType type{.value = atomic.type()};
  const ConstantBits old = load(place, type);
  store(place, type, atomic_result(atomic.attributes.get<ir::Atomic>(Attribute::atomic), type.value, old, values));
  return old;
}

ConstantBits Memory::execute(const ir::Instruction& instruction, std::span<const ConstantBits> sources, uint32_t lane,
                             bool is_helper) {
  if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) {
    const Place place = lowered_place(access->space, sources, lane);
    if (access->action == Action::load) return load(place, {.value = instruction.type()});
    if (is_helper && access->base != nullptr) return {};
    if (access->action == Action::atomic)
      return update(place, instruction, sources.last(access->comparator != nullptr ? 2 : 1));
    store(place, {.value = access->value->type()}, sources.back());
    return {};
  }
  const ir::Type ref = sources.empty() ? ir::kVoid : instruction.operand(0)->type();
  const Place place = sources.empty() ? Place{} : place_of(sources[0]);
  if (is_helper && instruction.has(ir::Property::Writes) && is_seen_by_others(ref.storage)) return {};
  switch (instruction.op()) {
    case Op::deref_var:
    case Op::deref_member:
    case Op::deref_array:
    case Op::deref_offset:
    case Op::deref_cast: return std::bit_cast<ConstantBits>(follow(instruction, sources, lane));
    case Op::deref_address: return {place.base + place.offset};
    case Op::deref_length:
      return {(place.size - std::min(place.offset, place.size)) / std::max(ref.pointee->stride_bytes, 1u)};
    case Op::load_deref:
    case Op::interpolate_deref: return load(place, *ref.pointee);
    case Op::store_deref: store(place, *ref.pointee, sources[1]); return {};
    case Op::copy_deref:
      copy(place, *ref.pointee, place_of(sources[1]), *instruction.operand(1)->type().pointee);
      return {};
    case Op::atomic_deref: return update(place, instruction, sources.subspan(1));
    case Op::descriptor: {
      const uint64_t set = read<abi::ShaderResources>(environment_.arguments.resources)
                               .sets.at(instruction.attributes.get(Attribute::set));
      return {set + instruction.attributes.get(Attribute::offset) + sources[0][0]};
    }
    default: fail("the evaluator does not model {}", ir::name_of(instruction.op()));
  }
}

}  // namespace tachylite::evaluator
