// Fits image operations to shader model 6.0, or says which later model they would need.
#include <algorithm>
#include <utility>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/image_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/dxil/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Dimension;
using ir::ImageAccess;
using ir::Op;
using ir::Value;

constexpr int64_t kLeastOffset = -8;
constexpr int64_t kLargestOffset = 7;
constexpr double kLeastBias = -16;
constexpr double kLargestBias = 15.99;
constexpr uint32_t kCubeFaces = 6;

[[noreturn]] void refuse(const ir::Instruction& instruction, std::string_view model, std::string_view what) {
  fail("DXIL before shader model {} cannot {}, as at word {}", model, what, instruction.location.word);
}

/// Whether each of its components is a constant that passes the test.
bool is_constant(ir::Builder& b, Value* vector, bool (*test)(uint64_t bits)) {
  return std::ranges::all_of(b.components(vector),
                             [&](const Value* scalar) { return scalar->constant() && test(*scalar->constant()); });
}

bool is_zero(uint64_t float_bits) { return (float_bits & low_bits(31)) == 0; }
bool is_small(uint64_t offset) {
  return sign_extend(offset, 32) >= kLeastOffset && sign_extend(offset, 32) <= kLargestOffset;
}

bool names_base_level(ir::Builder& b, const ImageAccess& access) {
  if (access.ddx != nullptr) return is_constant(b, access.ddx, is_zero) && is_constant(b, access.ddy, is_zero);
  return access.lod != nullptr && is_constant(b, access.lod, is_zero);
}

/// Integers are never filtered, and a gather applies the sampler's address modes. It reads the base level.
Value* sample_integers(ir::Builder& b, const ir::Instruction& sample, const ImageAccess& access) {
  // Where a gather puts the texel (i0, j0).
  constexpr unsigned kBaseTexel = 3;
  const bool names_level = access.lod != nullptr || access.ddx != nullptr || access.bias != nullptr;
  if (sample.attributes.get<Dimension>(Attribute::dimension) != Dimension::d2 || access.min_lod != nullptr ||
      (names_level && !names_base_level(b, access))) {
    refuse(sample, "6.7", "sample an image of integers, but for the base level of a 2D one");
  }
  ir::Values coordinate = b.components(access.coordinate);
  const ir::Type extents = ir::kU32.vector(sample.attributes.has(Attribute::arrayed) ? 3 : 2);
  Value* size = build_image_op(b, Op::image_size, extents, {.image = access.image, .lod = b.u32(0)}, sample.attributes);
  for (const unsigned axis : {0, 1}) {
    Value* texels = b.u2f(b.extract(size, axis), ir::kF32);
    coordinate[axis] = b.fdiv(b.fadd(b.ffloor(b.fmul(coordinate[axis], texels)), 1), texels);
  }
  const ImageAccess at_corner = {
      .image = access.image, .sampler = access.sampler, .coordinate = b.vec(coordinate), .offset = access.offset};
  ir::Attributes attributes = sample.attributes;
  ir::Values texel;
  for (uint32_t channel = 0; channel < sample.type().components; ++channel) {
    attributes.set(Attribute::component, channel);
    Value* gathered = build_image_op(b, Op::image_gather, ir::kU32.vector(4), at_corner, attributes);
    texel.push_back(b.extract(gathered, kBaseTexel));
  }
  return b.vec(texel);
}

void fit_sample(ir::Builder& b, const ir::Instruction& sample, ImageAccess& access) {
  if (access.offset != nullptr && !is_constant(b, access.offset, is_small)) {
    refuse(sample, "6.7", "sample with an offset that is not a constant from -8 to 7");
  }
  if (access.compare == nullptr) {
    if (access.bias != nullptr && access.bias->constant())
      access.bias = b.fclamp(access.bias, kLeastBias, kLargestBias);
    return;
  }
  if (access.bias != nullptr && is_constant(b, access.bias, is_zero)) access.bias = nullptr;
  if (names_base_level(b, access) && access.min_lod == nullptr) {
    access.ddx = access.ddy = nullptr;
    access.lod = b.f32(0);
  } else if (access.lod != nullptr) {
    refuse(sample, "6.7", "compare depths at an explicit level other than 0");
  } else if (access.ddx != nullptr || access.bias != nullptr) {
    refuse(sample, "6.8", "compare depths with gradients or a bias");
  }
}

void add_offset(ir::Builder& b, ImageAccess& access) {
  ir::Values coordinate = b.components(access.coordinate);
  const ir::Values offset = b.components(std::exchange(access.offset, nullptr));
  for (size_t axis = 0; axis < std::min(offset.size(), coordinate.size()); ++axis) {
    coordinate[axis] = b.iadd(coordinate[axis], offset[axis]);
  }
  access.coordinate = b.vec(coordinate);
}

/// A cube that is written is an array of its faces.
ir::Rewritten unfold_cube(ir::Builder& b, ir::Instruction& instruction) {
  ir::Attributes attributes = instruction.attributes;
  attributes.set(Attribute::dimension, Dimension::d2);
  attributes.set(Attribute::arrayed);
  if (instruction.op() != Op::image_size) {
    instruction.attributes = attributes;
    return ir::Rewritten::changed();
  }
  ir::Values size = b.components(b.value(Op::image_size, ir::kU32.vector(3), instruction.operands(), attributes));
  size[2] = b.udiv(size[2], kCubeFaces);
  size.resize(instruction.type().components);
  return b.vec(size);
}

ir::Rewritten lower(ir::Builder& b, ir::Instruction& instruction) {
  if (!instruction.attributes.has(Attribute::operands)) return nullptr;
  ImageAccess access = ir::image_access(instruction);
  const ir::Instruction* handle = access.image->defined_by(Op::resource_handle);
  if (handle != nullptr && handle->attributes.get<ir::Resource>(Attribute::resource) == ir::Resource::storage_image) {
    if (instruction.attributes.has(Attribute::multisampled))
      refuse(instruction, "6.7", "use multisampled storage images");
    if (instruction.op() == Op::image_atomic && instruction.type().is_float()) {
      refuse(instruction, "6.6", "use atomics on an image of floats");
    }
    const bool is_cube = instruction.attributes.get<Dimension>(Attribute::dimension) == Dimension::cube;
    return is_cube ? unfold_cube(b, instruction) : nullptr;
  }
  if (instruction.op() == Op::image_sample) {
    fit_sample(b, instruction, access);
    if (instruction.type().is_uint()) return sample_integers(b, instruction, access);
  } else if (instruction.op() == Op::image_fetch && access.offset != nullptr) {
    add_offset(b, access);
  } else {
    return nullptr;
  }
  ir::set_image_access(instruction, access);
  return ir::Rewritten::changed();
}

}  // namespace

bool lower_image_operations(ir::Shader& shader) { return ir::rewrite(shader, lower); }

}  // namespace tachylite::passes
