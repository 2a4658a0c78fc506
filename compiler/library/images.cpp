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

std::optional<ImageSlot> slot_of(const Value* handle) {
  const Instruction* descriptor = handle != nullptr ? handle->defined_by(Op::descriptor) : nullptr;
  if (descriptor == nullptr || !descriptor->operand(0)->constant()) return std::nullopt;
  return ImageSlot{
      descriptor->attributes.get(Attribute::set),
      descriptor->attributes.get(Attribute::offset) + static_cast<uint32_t>(*descriptor->operand(0)->constant())};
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

bool lower_images(ir::Shader& shader, std::span<const uint64_t> keys) {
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
    if (!is_image_operation(instruction.op())) return nullptr;
    const ImageOperation operation = operation_of(instruction);
    ImageAccess access = ir::image_access(instruction);
    add_gradients(b, operation, access);
    const std::optional<uint64_t> image = key_of(access.image);
    const std::optional<uint64_t> sampler = key_of(access.sampler);
    const ir::Values results =
        image && sampler
            ? build_image_operation(b, operation, access, std::bit_cast<abi::ImageKey>(*image),
                                    std::bit_cast<abi::SamplerKey>(*sampler), memory_attributes(instruction))
            : build_image_request(b, operation, access);
    if (instruction.results().empty()) return ir::Rewritten::removed();
    return as_result(b, results, instruction.type());
  });
}

}  // namespace tachylite::library
