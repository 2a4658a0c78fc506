// Each operation has room for the most coordinates and offsets, and those that an image lacks must be undefined.
#include "compiler/backends/dxil/emitter.h"

namespace tachylite::dxil {
namespace {

using ir::Attribute;
using ir::Dimension;
using ir::Op;

constexpr uint32_t kAllChannels = 0xf;

Dimension dimension_of(const ir::Instruction& image) { return image.attributes.get<Dimension>(Attribute::dimension); }

size_t axis_count(const ir::Instruction& image) {
  const Dimension dimension = dimension_of(image);
  if (dimension == Dimension::d1 || dimension == Dimension::buffer) return 1;
  return dimension == Dimension::d3 || dimension == Dimension::cube ? 3 : 2;
}

size_t coordinate_count(const ir::Instruction& image) {
  return axis_count(image) + (image.attributes.has(Attribute::arrayed) ? 1 : 0);
}

bool is_storage(const ir::Value* image) {
  return image->definition()->attributes.get<ir::Resource>(Attribute::resource) == ir::Resource::storage_image;
}

void append(Values& to, const Values& more) { to.insert(to.end(), more.begin(), more.end()); }

}  // namespace

Values Emitter::padded(const ir::Value* vector, size_t count, size_t total, const Type* type) {
  Values all = vector != nullptr ? scalars(vector) : Values();
  all.resize(count, m_.literal(type, 0));
  all.resize(total, m_.undef(type));
  return all;
}

/// The image, the sampler, the coordinate and the offset.
Values Emitter::filter_arguments(const ir::Instruction& instruction, const ir::ImageAccess& access,
                                 size_t offset_count) {
  Values arguments = {handle(access.image, instruction), handle(access.sampler, instruction)};
  append(arguments, padded(access.coordinate, coordinate_count(instruction), 4, f32_));
  const size_t offset_axes = dimension_of(instruction) == Dimension::cube ? 0 : axis_count(instruction);
  append(arguments, padded(access.offset, offset_axes, offset_count, i32_));
  return arguments;
}

Value* Emitter::emit_sample(const ir::Instruction& instruction, const ir::ImageAccess& access) {
  Values arguments = filter_arguments(instruction, access, 3);
  const Operation* operation = &op::kSample;
  if (access.compare != nullptr) {
    operation = access.lod != nullptr ? &op::kSampleCmpLevelZero : &op::kSampleCmp;
    arguments.push_back(scalar(access.compare));
  } else if (access.lod != nullptr || access.bias != nullptr) {
    operation = access.lod != nullptr ? &op::kSampleLevel : &op::kSampleBias;
    arguments.push_back(scalar(access.lod != nullptr ? access.lod : access.bias));
  } else if (access.ddx != nullptr) {
    operation = &op::kSampleGrad;
    append(arguments, padded(access.ddx, axis_count(instruction), 3, f32_));
    append(arguments, padded(access.ddy, axis_count(instruction), 3, f32_));
  }
  if (access.lod == nullptr) arguments.push_back(access.min_lod != nullptr ? scalar(access.min_lod) : m_.undef(f32_));
  return call(*operation, f32_, texel_structure(f32_), arguments);
}

Value* Emitter::emit_gather(const ir::Instruction& instruction, const ir::ImageAccess& access) {
  Values arguments = filter_arguments(instruction, access, 2);
  arguments.push_back(m_.i32(instruction.attributes.get(Attribute::component)));
  if (access.compare != nullptr) arguments.push_back(scalar(access.compare));
  const Type* channel = type_of(instruction.type());
  return call(access.compare != nullptr ? op::kGatherCmp : op::kGather, channel, texel_structure(channel), arguments);
}

Values Emitter::emit_texel_access(const ir::Instruction& instruction, const ir::ImageAccess& access) {
  const bool is_buffer = dimension_of(instruction) == Dimension::buffer;
  Values arguments = {handle(access.image, instruction)};
  Values coordinate = padded(access.coordinate, coordinate_count(instruction), 3, i32_);
  if (instruction.op() == Op::image_atomic) {
    return {resource_atomic(instruction, arguments.front(), coordinate, access.value, access.comparator)};
  }
  if (is_buffer) coordinate.pop_back();
  if (instruction.op() == Op::image_store) {
    const Type* channel = type_of(access.value->type());
    append(arguments, coordinate);
    append(arguments, padded(access.value, 4, 4, channel));
    arguments.push_back(m_.i8(kAllChannels));
    call(is_buffer ? op::kBufferStore : op::kTextureStore, channel, m_.none(), arguments);
    return {};
  }
  if (!is_buffer) {
    const ir::Value* level = access.sample != nullptr ? access.sample : access.lod;
    append(arguments, padded(level, is_storage(access.image) ? 0 : 1, 1, i32_));
    append(coordinate, padded(nullptr, 0, 3, i32_));
  }
  append(arguments, coordinate);
  const Type* channel = type_of(instruction.type());
  return extract(call(is_buffer ? op::kBufferLoad : op::kTextureLoad, channel, texel_structure(channel), arguments), 4);
}

Values Emitter::emit_query(const ir::Instruction& instruction, const ir::ImageAccess& access) {
  Value* image = handle(access.image, instruction);
  if (instruction.op() == Op::image_lod) {
    Values arguments = {image, handle(access.sampler, instruction)};
    append(arguments, padded(access.coordinate, axis_count(instruction), 3, f32_));
    Values levels;
    for (const bool is_clamped : {true, false}) {
      arguments.push_back(m_.i1(is_clamped));
      levels.push_back(call(op::kCalculateLod, f32_, f32_, arguments));
      arguments.pop_back();
    }
    return levels;
  }
  const bool has_levels =
      dimension_of(instruction) != Dimension::buffer && !instruction.attributes.has(Attribute::multisampled);
  const Values size = dimensions(image, padded(access.lod, has_levels ? 1 : 0, 1, i32_).front());
  // The last is the number of levels, or of samples.
  return instruction.op() == Op::image_size ? size : Values{size.back()};
}

Values Emitter::emit_image(const ir::Instruction& instruction) {
  const ir::ImageAccess access = ir::image_access(instruction);
  switch (instruction.op()) {
    case Op::image_sample: return extract(emit_sample(instruction, access), 4);
    case Op::image_gather: return extract(emit_gather(instruction, access), 4);
    case Op::image_fetch:
    case Op::image_load:
    case Op::image_store:
    case Op::image_atomic: return emit_texel_access(instruction, access);
    default: return emit_query(instruction, access);
  }
}

}  // namespace tachylite::dxil
