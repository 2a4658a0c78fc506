#include "compiler/library/images.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "base/error.h"
#include "compiler/ir/rewrite.h"
#include "compiler/library/image_request.h"

namespace tachylite::library {
namespace {

using ir::Attribute;
using ir::Builder;
using ir::ImageAccess;
using ir::Instruction;
using ir::Op;
using ir::Value;

bool is_image_operation(Op op) { return op >= Op::image_sample && op <= Op::image_lod; }

/// At a run-time index, that of the array's first element.
std::optional<ImageSlot> slot_of(const Value* handle) {
  const Instruction* descriptor = handle != nullptr ? handle->defined_by(Op::descriptor) : nullptr;
  if (descriptor == nullptr) return std::nullopt;
  return ImageSlot{descriptor->attributes.get(Attribute::set),
                   descriptor->attributes.get(Attribute::offset) +
                       static_cast<uint32_t>(descriptor->operand(0)->constant().value_or(0))};
}

/// `handle` has a slot, or is null.
bool is_indexed(const Value* handle) {
  return handle != nullptr && !handle->defined_by(Op::descriptor)->operand(0)->constant();
}

/// Where an indexed handle's key is not the one expected, clears `matches` and turns the handle to the array's first
/// element. Inline code reads through it even in lanes that are not active.
void expect_key(Builder& b, Value*& handle, uint64_t key, Value*& matches) {
  if (!is_indexed(handle)) return;
  const Instruction& descriptor = *handle->defined_by(Op::descriptor);
  Value* same = b.ieq(b.load_invariant(ir::kU64, handle, 0), key);
  matches = b.iand(matches, same);
  handle = b.value(Op::descriptor, ir::kU64, {b.select(same, descriptor.operand(0), 0)}, descriptor.attributes);
}

ImageOperation operation_of(const Instruction& instruction) {
  const ir::Attributes& attributes = instruction.attributes;
  return {instruction.op(), attributes.get<ir::Dimension>(Attribute::dimension), attributes.has(Attribute::arrayed),
          attributes.get<uint8_t>(instruction.op() == Op::image_atomic ? Attribute::atomic : Attribute::component)};
}

/// Coarse derivatives give a quad one level, and so keep its texels together.
void add_gradients(Builder& b, const ImageOperation& operation, ImageAccess& access) {
  if (operation.op != Op::image_sample && operation.op != Op::image_lod) return;
  if (access.lod != nullptr || access.ddx != nullptr) return;
  ir::Values position = b.components(access.coordinate);
  if (operation.arrayed && operation.op == Op::image_sample) position.pop_back();
  const auto derivative = [&](Op op) {
    ir::Values parts = position;
    for (Value*& part : parts) part = b.value(op, part->type(), {part}, {{Attribute::coarse}});
    return b.vec(parts);
  };
  access.ddx = derivative(Op::ddx);
  access.ddy = derivative(Op::ddy);
}

ir::Attributes memory_attributes(const Instruction& instruction) {
  ir::Attributes memory;
  for (const Attribute key : {Attribute::reorderable, Attribute::coherent}) {
    if (instruction.attributes.has(key)) memory.set(key);
  }
  return memory;
}

/// The first few of an operation's four scalars, as the type that the instruction gives.
Value* as_result(Builder& b, ir::Values scalars, ir::Type type) {
  scalars.resize(type.components);
  for (Value*& scalar : scalars) {
    scalar = type.is_float() ? b.f2f(b.bitcast(scalar, ir::kF32), type) : b.u2u(b.bitcast(scalar, ir::kU32), type);
  }
  return b.vec(scalars);
}

/// The elements of an array mostly have one format and one sampler, so those like the first get inline code too.
ir::Values build_specialized(Builder& b, const Instruction& instruction, const ImageAccess& access, uint64_t image_key,
                             uint64_t sampler_key) {
  const ImageOperation operation = operation_of(instruction);
  ImageAccess expected = access;
  const auto build_inline = [&] {
    return build_image_operation(b, operation, expected, std::bit_cast<abi::ImageKey>(image_key),
                                 std::bit_cast<abi::SamplerKey>(sampler_key), memory_attributes(instruction));
  };
  if (!is_indexed(access.image) && !is_indexed(access.sampler)) return build_inline();

  Value* matches = b.boolean(true);
  expect_key(b, expected.image, image_key, matches);
  expect_key(b, expected.sampler, sampler_key, matches);
  const auto build_words = [&] {
    ir::Values words = build_inline();
    for (Value*& word : words) word = b.bitcast(word, ir::kU32);
    return words;
  };
  return b.if_else(matches, build_words, [&] { return build_image_request(b, operation, access); });
}

}  // namespace

std::vector<ImageSlot> image_slots(const ir::Shader& shader) {
  std::vector<ImageSlot> slots;
  ir::for_each_instruction(shader, [&](const Instruction& instruction) {
    if (!is_image_operation(instruction.op())) return;
    const ImageAccess access = ir::image_access(instruction);
    for (const Value* handle : {access.image, access.sampler}) {
      if (const std::optional<ImageSlot> slot = slot_of(handle)) slots.push_back(*slot);
    }
  });
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return slots;
}

bool lower_images(ir::Shader& shader, std::span<const uint64_t> keys, bool keeps_sizes) {
  const std::vector<ImageSlot> slots = image_slots(shader);
  if (!keys.empty() && keys.size() != slots.size()) {
    fail("a shader with {} image descriptors was given {} keys", slots.size(), keys.size());
  }
  const auto key_of = [&](const Value* handle) -> std::optional<uint64_t> {
    if (handle == nullptr) return 0;
    const std::optional<ImageSlot> slot = slot_of(handle);
    if (!slot || keys.empty()) return std::nullopt;
    return keys[std::ranges::lower_bound(slots, *slot) - slots.begin()];
  };

  return ir::rewrite(shader, [&](Builder& b, Instruction& instruction) -> ir::Rewritten {
    if (!is_image_operation(instruction.op()) || (keeps_sizes && instruction.op() == Op::image_size)) return nullptr;
    const ImageOperation operation = operation_of(instruction);
    ImageAccess access = ir::image_access(instruction);
    add_gradients(b, operation, access);
    const std::optional<uint64_t> image = key_of(access.image);
    const std::optional<uint64_t> sampler = key_of(access.sampler);
    const ir::Values results = image && sampler ? build_specialized(b, instruction, access, *image, *sampler)
                                                : build_image_request(b, operation, access);
    if (instruction.results().empty()) return ir::Rewritten::removed();
    return as_result(b, results, instruction.type());
  });
}

}  // namespace tachylite::library
