#include "compiler/ir/image_access.h"

#include "compiler/ir/builder.h"

namespace tachylite::ir {
namespace {

using A = ImageAccess;
constexpr std::array kOrder = {&A::image,   &A::sampler, &A::coordinate, &A::projector, &A::compare,   &A::bias,
                               &A::lod,     &A::ddx,     &A::ddy,        &A::offset,    &A::offsets_x, &A::offsets_y,
                               &A::min_lod, &A::sample,  &A::value,      &A::comparator};

}  // namespace

ImageAccess image_access(const Instruction& instruction) {
  ImageAccess access;
  const uint32_t present = instruction.attributes.get(Attribute::operands);
  size_t next = 0;
  for (size_t bit = 0; bit < kOrder.size(); ++bit) {
    if ((present >> bit & 1) != 0) access.*kOrder[bit] = instruction.operand(next++);
  }
  return access;
}

void set_image_access(Instruction& instruction, const ImageAccess& access) {
  Values operands;
  uint32_t present = 0;
  for (size_t bit = 0; bit < kOrder.size(); ++bit) {
    if (access.*kOrder[bit] == nullptr) continue;
    present |= 1u << bit;
    operands.push_back(access.*kOrder[bit]);
  }
  instruction.set_operands(std::move(operands));
  instruction.attributes.set(Attribute::operands, present);
}

Value* build_image_op(Builder& b, Op op, Type type, const ImageAccess& access, Attributes attributes) {
  Instruction& instruction = b.instruction(op, {}, std::move(attributes));
  set_image_access(instruction, access);
  return type == kVoid ? nullptr : instruction.add_result(type);
}

}  // namespace tachylite::ir
