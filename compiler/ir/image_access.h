#pragma once

#include "compiler/ir/ir.h"

namespace tachylite::ir {

class Builder;

/// An image instruction's operands by name; those that it lacks are null. The instruction holds the others in this
/// order, with a bit for each in its `operands` attribute.
struct ImageAccess {
  /// u64 handles.
  Value* image = nullptr;
  Value* sampler = nullptr;
  /// f32 to sample or gather, and u32 otherwise. The layer is the last component. Where it is u32, a cube has its
  /// face, plus six times its layer, as the third.
  Value* coordinate = nullptr;
  /// `lower_tex` divides by it.
  Value* projector = nullptr;
  Value* compare = nullptr;
  Value* bias = nullptr;
  /// f32 to sample, and u32 otherwise.
  Value* lod = nullptr;
  Value* ddx = nullptr;
  Value* ddy = nullptr;
  /// Signed texels.
  Value* offset = nullptr;
  /// A gather's four x and four y offsets, which `lower_tex` turns into four gathers.
  Value* offsets_x = nullptr;
  Value* offsets_y = nullptr;
  Value* min_lod = nullptr;
  Value* sample = nullptr;
  Value* value = nullptr;
  Value* comparator = nullptr;
};

ImageAccess image_access(const Instruction& instruction);
void set_image_access(Instruction& instruction, const ImageAccess& access);

/// Null where `type` is void.
Value* build_image_op(Builder& b, Op op, Type type, const ImageAccess& access, Attributes attributes);

}  // namespace tachylite::ir
