#include "compiler/library/depth_stencil.h"

#include "compiler/library/format_codec.h"
#include "compiler/library/stage_values.h"

namespace tachylite::library {
namespace {

using abi::FragmentBatch;
using abi::FragmentConstants;
using abi::StencilValues;
using ir::kF32;
using ir::kU32;
using ir::Value;

constexpr size_t kConstantsOffsetBytes = offsetof(FragmentBatch, constants);
constexpr uint32_t kLargestStencil = 0xff;

/// Of floats, or of integers too small to have a sign.
Value* compare(ir::Builder& b, uint8_t op, Value* x, Value* y) {
  const bool real = x->type().is_float();
  switch (op) {
    case VK_COMPARE_OP_NEVER: return b.boolean(false);
    case VK_COMPARE_OP_LESS: return real ? b.flt(x, y) : b.ilt(x, y);
    case VK_COMPARE_OP_EQUAL: return real ? b.feq(x, y) : b.ieq(x, y);
    case VK_COMPARE_OP_LESS_OR_EQUAL: return real ? b.fle(x, y) : b.ile(x, y);
    case VK_COMPARE_OP_GREATER: return real ? b.flt(y, x) : b.ilt(y, x);
    case VK_COMPARE_OP_NOT_EQUAL: return real ? b.fne(x, y) : b.ine(x, y);
    case VK_COMPARE_OP_GREATER_OR_EQUAL: return real ? b.fle(y, x) : b.ile(y, x);
    default: return b.boolean(true);
  }
}

/// Only the low eight bits of the result count.
Value* stencil_operation(ir::Builder& b, uint8_t op, Value* old, Value* reference) {
  switch (op) {
    case VK_STENCIL_OP_ZERO: return b.u32(0);
    case VK_STENCIL_OP_REPLACE: return reference;
    case VK_STENCIL_OP_INCREMENT_AND_CLAMP: return b.imin(b.iadd(old, 1), kLargestStencil);
    case VK_STENCIL_OP_DECREMENT_AND_CLAMP: return b.imax(b.isub(old, 1), 0);
    case VK_STENCIL_OP_INVERT: return b.inot(old);
    case VK_STENCIL_OP_INCREMENT_AND_WRAP: return b.iadd(old, 1);
    case VK_STENCIL_OP_DECREMENT_AND_WRAP: return b.isub(old, 1);
    default: return old;
  }
}

}  // namespace

DepthStencil::DepthStencil(ir::Builder& b, const Fragment& fragment, const DepthStencilTests& tests, Value* depth,
                           Value* stencil_reference)
    : fragment_(fragment), tests_(tests) {
  Value* yes = b.boolean(true);
  samples_.assign(fragment.sample_count(), {yes, yes, yes});
  if (tests.stencil) {
    back_facing_ = fragment.primitive_field(b, kU32, offsetof(abi::Primitives, back_facing));
    reference_ =
        stencil_reference != nullptr ? stencil_reference : stencil_value(b, offsetof(StencilValues, reference));
  }
  for (uint32_t index = 0; index < samples_.size(); ++index) {
    if (tests.depth_format != 0) test_depth(b, index, depth);
    if (tests.stencil) test_stencil(b, index);
  }
}

void DepthStencil::test_depth(ir::Builder& b, uint32_t index, Value* depth) {
  const abi::Format& format = abi::all_formats()[tests_.depth_format];
  Sample& sample = samples_[index];
  sample.old_depth = fragment_.load_texel(b, abi::kDepthAttachment, 1, index).front();

  if (tests_.depth_bounds) {
    Value* stored = unpack_channel(b, format, {sample.old_depth}, 0);
    Value* bounds =
        load_parameter(b, kF32.vector(2), kConstantsOffsetBytes + offsetof(FragmentConstants, min_depth_bounds));
    Value* above_least = b.fle(b.extract(bounds, 0), stored);
    sample.in_bounds = b.iand(above_least, b.fle(stored, b.extract(bounds, 1)));
  }

  if (depth == nullptr)
    depth = fragment_.evaluate(b, abi::kPlaneDepth, fragment_.sample_location(b, fragment_.sample_id(b, index)));
  depth = b.fmax(depth, load_parameter(b, kF32, offsetof(FragmentBatch, min_depth)));
  depth = b.fmin(depth, load_parameter(b, kF32, offsetof(FragmentBatch, max_depth)));
  sample.new_depth = pack_texel(b, format, depth).front();
  if (format.numeric == abi::Numeric::sfloat) {
    sample.depth_passes = compare(b, tests_.depth_compare, depth, b.bitcast(sample.old_depth, kF32));
  } else {
    Value* stored = unsigned_field(b, sample.old_depth, 0, format.channels[0].bits);
    sample.depth_passes = compare(b, tests_.depth_compare, sample.new_depth, stored);
  }
}

Value* DepthStencil::stencil_value(ir::Builder& b, size_t offset_bytes) const {
  Value* face = b.imul(back_facing_, sizeof(StencilValues));
  Value* offset = b.iadd(face, kConstantsOffsetBytes + offsetof(FragmentConstants, stencil) + offset_bytes);
  return b.load_invariant(kU32, b.kernel_argument(ir::KernelArgument::parameters), offset);
}

Value* DepthStencil::for_visible_face(ir::Builder& b, const std::function<Value*(const StencilFace&)>& build) const {
  Value* front = build(tests_.front);
  if (tests_.front == tests_.back) return front;
  Value* back = build(tests_.back);
  return b.select(b.ieq(back_facing_, 0), front, back);
}

void DepthStencil::test_stencil(ir::Builder& b, uint32_t index) {
  Sample& sample = samples_[index];
  sample.old_stencil = fragment_.load_texel(b, abi::kStencilAttachment, 1, index).front();
  Value* mask = stencil_value(b, offsetof(StencilValues, compare_mask));
  Value* reference = b.iand(reference_, mask);
  Value* stored = b.iand(sample.old_stencil, mask);
  sample.stencil_passes =
      for_visible_face(b, [&](const StencilFace& face) { return compare(b, face.compare, reference, stored); });
}

Coverage DepthStencil::passing(ir::Builder& b, const Coverage& coverage) const {
  Coverage passed = coverage;
  for (size_t index = 0; index < passed.size(); ++index) {
    const Sample& sample = samples_[index];
    for (Value* test : {sample.in_bounds, sample.stencil_passes, sample.depth_passes}) {
      if (test->constant() != 1) passed[index] = b.iand(passed[index], test);
    }
  }
  return passed;
}

void DepthStencil::write(ir::Builder& b, const Coverage& coverage) const {
  const Coverage passed = passing(b, coverage);
  for (uint32_t index = 0; index < samples_.size(); ++index) {
    const Sample& sample = samples_[index];
    if (tests_.depth_write)
      fragment_.store_texel(b, abi::kDepthAttachment, index, passed[index], {sample.new_depth}, {sample.old_depth});
    if (tests_.writes_stencil()) write_stencil(b, index, b.iand(coverage[index], sample.in_bounds));
  }
}

void DepthStencil::write_stencil(ir::Builder& b, uint32_t index, Value* tested) const {
  const Sample& sample = samples_[index];
  Value* old = sample.old_stencil;
  Value* result = for_visible_face(b, [&](const StencilFace& face) {
    Value* failed = stencil_operation(b, face.fail, old, reference_);
    Value* hidden = stencil_operation(b, face.depth_fail, old, reference_);
    Value* passed = stencil_operation(b, face.pass, old, reference_);
    return b.select(sample.stencil_passes, b.select(sample.depth_passes, passed, hidden), failed);
  });
  Value* mask = stencil_value(b, offsetof(StencilValues, write_mask));
  Value* merged = b.ixor(old, b.iand(b.ixor(old, result), mask));
  fragment_.store_texel(b, abi::kStencilAttachment, index, tested, {merged}, {old});
}

}  // namespace tachylite::library
