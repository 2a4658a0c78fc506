// Loads, stores, atomics and barriers: messages to the data port. Memory whose address the caller knows is a surface,
// which the hardware keeps accesses within. Anything else is reached by 64-bit addresses.
#include <algorithm>
#include <bit>
#include <span>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/intel/selector.h"
#include "compiler/ir/image_access.h"
#include "hw/abi/device_window.h"

namespace tachylite::intel::backend {
namespace {

using ir::Attribute;
using ir::kU32;
using ir::kU64;
using ir::Op;
using ir::Space;

constexpr unsigned kDwordsPerMessage = 4;
constexpr uint32_t kPastAnyBuffer = 0xffffff00;
/// The bits of r0.2 that name the workgroup's barrier.
constexpr uint32_t kBarrierIdBits = 0x8f000000;

Atomic hardware_atomic(ir::Atomic atomic) {
  switch (atomic) {
    case ir::Atomic::iadd: return Atomic::add;
    case ir::Atomic::umin: return Atomic::unsigned_min;
    case ir::Atomic::umax: return Atomic::unsigned_max;
    case ir::Atomic::imin: return Atomic::signed_min;
    case ir::Atomic::imax: return Atomic::signed_max;
    case ir::Atomic::iand: return Atomic::and_;
    case ir::Atomic::ior: return Atomic::or_;
    case ir::Atomic::ixor: return Atomic::xor_;
    case ir::Atomic::exchange: return Atomic::exchange;
    case ir::Atomic::compare_exchange: return Atomic::compare_exchange;
    case ir::Atomic::fmin: return Atomic::float_min;
    case ir::Atomic::fmax: return Atomic::float_max;
    default: fail("Gen9 has no atomic addition of floats");
  }
}

Value from_lane(Value value, unsigned lane) {
  value.offset_bytes += lane * value.stride_bytes;
  return value;
}

}  // namespace

Selector::Location Selector::locate(const ir::Instruction& instruction, const ir::MemoryAccess& access, ir::Type type) {
  const Value offset = held(access.offset);
  Location location{.address = offset};
  location.varies = access.action != ir::MemoryAccess::Action::load || varies(instruction.result());
  location.message.channels = static_cast<uint8_t>(location.varies ? b_.lanes() : 8);
  const auto is_inside = [&] {
    const Value room = b_.compute({.opcode = Opcode::add, .saturate = true}, kU32,
                                  {held(access.size), signed_if(true, u32(1 - type.bytes()))});
    return b_.compare(Condition::lt, offset, room);
  };
  if (access.space == Space::shared) {
    location.message.surface = kSharedMemory;
  } else if (access.space == Space::scratch) {
    const uint32_t end = align_up(shader_.info.scratch_bytes, 8);
    const Value within = offset.bits ? u32(std::min<uint64_t>(*offset.bits, end)) : b_.alu(Op::umin, offset, end);
    location.address = within.bits == 0 ? own_scratch_ : b_.alu(Op::iadd, own_scratch_, within);
  } else if (const std::optional<uint8_t> surface = payload_.surface(instruction)) {
    location.message.surface = *surface;
    if (payload_.needs_bounds_test(access, type))
      location.address = b_.select(is_inside(), offset, u32(kPastAnyBuffer));
  } else {
    location.message.a64 = true;
    location.address =
        offset.bits == 0 ? held(access.base) : b_.compute(Opcode::add, kU64, {held(access.base), offset});
    if (access.space == Space::physical) location.address = b_.alu(Op::ior, location.address, abi::kDeviceWindow);
    if (access.size != nullptr) location.inside = is_inside();
  }
  return location;
}

/// One message. It stores the values if there are any, and otherwise gives what it loads.
Selector::Values Selector::transfer(const Location& location, Message message, uint32_t displacement,
                                    const Values& stored, bool has_effect) {
  Value address = location.address;
  if (address.bits) {
    // An offset that would wrap round stays outside its surface.
    address = constant(address.type, std::min(*address.bits + displacement, low_bits(address.type.bits)));
  } else if (displacement != 0) {
    address = b_.compute({.opcode = Opcode::add, .saturate = !message.a64}, address.type, {address, u32(displacement)});
  }
  address = b_.in_registers(address, location.varies);
  message.write = !stored.empty();
  Instruction instruction = message.write ? send(message, {}, 0, 0) : send(message, 0, 0);
  instruction.size = static_cast<uint8_t>(location.varies ? b_.lanes() : 1);
  instruction.no_mask = !location.varies;
  Operands operands{.sources = {address}, .predicate = location.inside, .has_effect = has_effect};
  if (message.write) {
    operands.sources.emplace_back(b_.apart_from(address, b_.collect(stored, true)));
    b_.add(instruction, std::move(operands));
    return {};
  }

  const ir::Type element = message.element_bytes == 8 ? kU64 : kU32;
  const unsigned count = message.element_count();
  const Value response = location.inside ? b_.collect(Values(count, constant(element, 0)), location.varies)
                                         : b_.new_run(message.response_length(), element, location.varies);
  operands.destination = response;
  operands.keeps = location.inside.has_value();
  b_.add(instruction, std::move(operands));
  return b_.split(response, count);
}

/// Narrow components go as many at a time as make a word or a dword.
Selector::Values Selector::move_narrow(const Location& location, ir::Type type, const Values& stored, bool has_effect) {
  const unsigned bytes = type.scalar_bytes();
  Message message = location.message;
  message.kind = MessageKind::bytes;
  Values results;
  for (unsigned first = 0, count = 0; first < type.components; first += count) {
    count = std::bit_floor(std::min(type.components - first, 4 / bytes));
    message.element_bytes = static_cast<uint8_t>(count * bytes);
    Values data;
    if (!stored.empty()) data = {b_.join(std::span(stored).subspan(first, count))};
    for (const Value& word : transfer(location, message, first * bytes, data, has_effect)) {
      for (unsigned part = 0; part < count; ++part) {
        results.push_back(as(part == 0 ? word : b_.alu(Op::ushr, word, uint64_t{part} * type.bits), type.scalar()));
      }
    }
  }
  return results;
}

Selector::Values Selector::move_data(const ir::Instruction& instruction, const Location& location, ir::Type type,
                                     const Values& stored) {
  const bool has_effect = !stored.empty() || instruction.attributes.has(Attribute::coherent);
  const uint32_t bytes = type.scalar_bytes();
  if (bytes < 4) return move_narrow(location, type, stored, has_effect);
  const uint32_t alignment =
      instruction.attributes.has(Attribute::align) ? instruction.attributes.get(Attribute::align) : bytes;
  Message message = location.message;
  const bool halves = bytes == 8 && (!message.a64 || alignment < 8);
  message.element_bytes = static_cast<uint8_t>(halves ? 4 : bytes);
  message.kind = message.element_bytes == 8 ? MessageKind::scattered
                 : alignment >= 4           ? MessageKind::untyped
                                            : MessageKind::bytes;
  Values elements;
  for (const Value& value : stored) {
    if (!halves) elements.push_back(value);
    for (unsigned half = 0; halves && half < 2; ++half)
      elements.push_back(as(b_.without_modifiers(value), kU32, 4 * half));
  }

  Values loaded;
  const unsigned total = type.bytes() / message.element_bytes;
  const unsigned most = message.kind == MessageKind::untyped ? kDwordsPerMessage : 1;
  for (unsigned first = 0; first < total; first += most) {
    const unsigned count = std::min(most, total - first);
    message.components = static_cast<uint8_t>(low_bits(count));
    const Values part = stored.empty() ? Values() : Values(&elements[first], &elements[first] + count);
    for (const Value& value : transfer(location, message, first * message.element_bytes, part, has_effect)) {
      loaded.push_back(value);
    }
  }

  Values results;
  for (size_t index = 0; index < loaded.size(); index += halves ? 2 : 1) {
    results.push_back(as(halves ? b_.join(std::span(loaded).subspan(index, 2)) : loaded[index], type.scalar()));
  }
  return results;
}

Value Selector::select_atomic(const ir::Instruction& instruction, const ir::MemoryAccess& access,
                              const Location& location) {
  const ir::Type type = instruction.type();
  if (type.bits < 32) fail("Gen9 has no atomics of {} bits", type.bits);
  Message message = location.message;
  message.kind = MessageKind::atomic;
  message.element_bytes = static_cast<uint8_t>(type.bytes());
  message.atomic = hardware_atomic(instruction.attributes.get<ir::Atomic>(Attribute::atomic));
  message.returns = !instruction.result()->uses().empty();
  if (message.a64) message.channels = 8;
  Values data = {held(access.value)};
  if (access.comparator != nullptr) data.insert(data.begin(), held(access.comparator));

  const Value address = b_.in_registers(location.address, true);
  const Value old = b_.new_value(type, true);
  const bool is_whole = message.channels == b_.lanes();
  if (location.inside) b_.assign(old, constant(type, 0));
  if (!location.inside && !is_whole) b_.undefine(old);
  for (unsigned first = 0; first < b_.lanes(); first += message.channels) {
    Value payload =
        is_whole ? b_.apart_from(address, b_.collect(data, true)) : b_.new_run(message.data_length(), type, true);
    for (unsigned index = 0; !is_whole && index < data.size(); ++index) {
      const Value bits = as(b_.without_modifiers(data[index]), type.as_uint());
      b_.add(Builder::unmasked(Opcode::mov, message.channels),
             {.destination = as(from_lane(payload, index * message.channels), bits.type),
              .sources = {from_lane(bits, first)},
              .keeps = index != 0});
    }
    Instruction sent = send(message, message.returns ? std::optional(0u) : std::nullopt, 0, 0);
    sent.first_channel = static_cast<uint8_t>(first);
    b_.add(sent, {.destination = message.returns ? std::optional<Source>(from_lane(old, first)) : std::nullopt,
                  .sources = {from_lane(address, first), payload},
                  .predicate = location.inside,
                  .keeps = location.inside || !is_whole,
                  .has_effect = true});
  }
  return old;
}

void Selector::select_access(const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  const ir::Type type = moved_type(instruction, access);
  const Location location = locate(instruction, access, type);
  if (access.action == ir::MemoryAccess::Action::atomic) {
    held(instruction.result()) = select_atomic(instruction, access, location);
    return;
  }
  Values stored;
  for (unsigned component = 0; access.value != nullptr && component < type.components; ++component) {
    stored.push_back(held(access.value, component));
  }
  const Values loaded = move_data(instruction, location, type, stored);
  for (unsigned component = 0; component < loaded.size(); ++component) {
    held(instruction.result(), component) = loaded[component];
  }
}

void Selector::select_image_size(const ir::Instruction& instruction) {
  const ir::ImageAccess access = ir::image_access(instruction);
  const auto dimension = instruction.attributes.get<ir::Dimension>(Attribute::dimension);
  const bool is_varying = varies(instruction.result());
  const Message message{.kind = MessageKind::image_size,
                        .channels = static_cast<uint8_t>(is_varying ? b_.lanes() : 8),
                        .volume = dimension == ir::Dimension::d3};
  const Values asked = {access.lod != nullptr ? held(access.lod) : u32(0), held(access.image)};
  const Value payload = b_.collect(asked, is_varying);
  const Value response = b_.new_run(message.response_length(), kU32, is_varying);
  Instruction query = send(message, 0, 0);
  if (!is_varying) query.size = 1;
  query.no_mask = !is_varying;
  b_.add(query, {.destination = response, .sources = {payload}});

  // The layers always come third, and count a cube's faces.
  Values sizes = b_.split(response, message.element_count());
  if (dimension == ir::Dimension::d1) sizes[1] = sizes[2];
  if (dimension == ir::Dimension::cube) sizes[2] = b_.alu(Op::udiv, sizes[2], 6);
  for (unsigned component = 0; component < instruction.type().components; ++component) {
    held(instruction.result(), component) = b_.convert(Op::u2u, sizes[component], instruction.type().scalar());
  }
}

void Selector::select_barrier(const ir::Instruction& instruction) {
  const auto scope = instruction.attributes.get<ir::Scope>(Attribute::scope);
  // A workgroup's threads share one port to the cache, which serves its messages in order.
  if (scope == ir::Scope::device) {
    b_.add(send({.kind = MessageKind::fence}, 0, 0), {.destination = b_.new_run(1, kU32, false), .has_effect = true});
  }
  if (instruction.op() != Op::barrier || scope == ir::Scope::subgroup || shader_.info.invocation_count <= b_.lanes()) {
    return;
  }
  code_.has_barrier = true;
  const Value header = b_.new_run(1, kU32, false);
  b_.add(Builder::unmasked(Opcode::and_, 8),
         {.destination = header, .sources = {Value{.type = kU32, .offset_bytes = 8}, u32(kBarrierIdBits)}});
  b_.add(send({.kind = MessageKind::barrier}, {}, 0), {.sources = {header}, .has_effect = true});
  b_.add(wait_for_barrier(), {.has_effect = true});
}

}  // namespace tachylite::intel::backend
