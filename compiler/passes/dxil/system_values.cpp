// Vulkan's built-ins, as Direct3D has them: in a signature, in a buffer that the application fills, or not at all.
#include <algorithm>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/dxil/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Builtin;
using ir::kF32;
using ir::kU32;
using ir::Op;
using ir::Value;

constexpr uint32_t kDrawParametersOffset = 16;
constexpr uint32_t kRuntimeDataBytes = kDrawParametersOffset + std::size(kDrawParameters) * sizeof(uint32_t);

Builtin builtin_read_by(const ir::Instruction& instruction) {
  return instruction.op() == Op::load_builtin ? instruction.attributes.get<Builtin>(Attribute::builtin) : Builtin::none;
}

Value* interpolated(ir::Builder& b, ir::Attributes attributes, ir::Interpolation interpolation) {
  attributes.set(Attribute::interpolation, interpolation);
  attributes.set(Attribute::sampling, b.shader().info.sample_shading ? ir::Sampling::sample : ir::Sampling::center);
  return b.value(Op::load_interpolated, kF32, {}, std::move(attributes));
}

/// Direct3D's fourth component is the clip w, and Vulkan's its reciprocal.
Value* fragment_position(ir::Builder& b) {
  ir::Values position;
  for (uint32_t component = 0; component < ir::kMaxComponents; ++component) {
    position.push_back(interpolated(b, {{Attribute::builtin, Builtin::frag_coord}, {Attribute::component, component}},
                                    ir::Interpolation::noperspective));
  }
  position.back() = b.fdiv(1, position.back());
  return b.vec(position);
}

/// Direct3D gives the whole pixel's coverage to each of its samples.
Value* sample_mask(ir::Builder& b, const ir::Instruction& load) {
  if (load.attributes.get(Attribute::index) != 0) return b.u32(0);
  if (!b.shader().info.sample_shading) return nullptr;
  Value* own = b.ishl(1, b.load_builtin(Builtin::sample_id, kU32));
  return b.iand(b.load_builtin(Builtin::sample_mask, kU32), own);
}

Value* to_input(ir::Builder& b, const ir::Instruction& load) {
  const auto flat = [&] { return b.value(Op::load_input, load.type(), {}, load.attributes); };
  switch (builtin_read_by(load)) {
    case Builtin::vertex_index_zero_based:
    case Builtin::front_facing:
    case Builtin::primitive_id:
    case Builtin::layer:
    case Builtin::viewport_index: return flat();
    case Builtin::instance_index: {
      Value* from_zero = flat();
      return b.iadd(from_zero, b.load_builtin(Builtin::base_instance, kU32));
    }
    case Builtin::clip_distance: return interpolated(b, load.attributes, ir::Interpolation::smooth);
    case Builtin::frag_coord: return fragment_position(b);
    case Builtin::sample_mask: return sample_mask(b, load);
    default: return nullptr;
  }
}

ir::Rewritten to_output(ir::Builder& b, const ir::Instruction& store, bool flip_y) {
  if (store.op() != Op::store_builtin) return nullptr;
  const auto builtin = store.attributes.get<Builtin>(Attribute::builtin);
  // Direct3D's points are one pixel wide, and it has no more than 32 samples.
  if (builtin == Builtin::point_size) return ir::Rewritten::removed();
  if (builtin == Builtin::sample_mask && store.attributes.get(Attribute::index) != 0) return ir::Rewritten::removed();
  // Vulkan ignores it then, and Direct3D does not allow it.
  if (builtin == Builtin::frag_depth && b.shader().info.early_fragment_tests) return ir::Rewritten::removed();
  ir::Values scalars = b.components(store.operand(0));
  if (builtin == Builtin::position && flip_y) scalars[1] = b.fneg(scalars[1]);
  ir::Attributes attributes = store.attributes;
  for (uint32_t component = 0; component < scalars.size(); ++component) {
    if (component != 0) attributes.set(Attribute::component, component);
    b.instruction(Op::store_output, {scalars[component]}, attributes);
  }
  return ir::Rewritten::removed();
}

/// A system value that is declared must be written whole. The cull distances follow the clip distances, in one array.
bool complete_distances(ir::Shader& shader) {
  if (shader.info.stage != ir::Stage::vertex) return false;
  constexpr Builtin kBoth = Builtin::clip_distance;
  const uint32_t count = shader.info.clip_distance_count + shader.info.cull_distance_count;
  std::vector<bool> is_written(count);
  ir::for_each_instruction(shader, [&](const ir::Instruction& store) {
    const uint32_t index = store.attributes.get(Attribute::index);
    if (store.attributes.get<Builtin>(Attribute::builtin) == kBoth && index < count) is_written[index] = true;
  });
  ir::Builder b = ir::Builder::before(*shader.entry().body->last());
  for (uint32_t index = 0; index < count; ++index) {
    if (is_written[index]) continue;
    b.instruction(Op::store_output, {b.f32(0)}, {{Attribute::builtin, kBoth}, {Attribute::index, index}});
  }
  return std::ranges::count(is_written, false) != 0;
}

bool is_input(const ir::Instruction& instruction) {
  return instruction.op() == Op::load_input || instruction.op() == Op::load_interpolated;
}

ir::Rewritten split_io(ir::Builder& b, const ir::Instruction& access) {
  const bool is_store = access.op() == Op::store_output;
  if (!is_store && !is_input(access)) return nullptr;
  const ir::Type type = is_store ? access.operand(0)->type() : access.type();
  if (type.components == 1) return nullptr;
  ir::Values scalars;
  for (uint32_t component = 0; component < type.components; ++component) {
    ir::Attributes attributes = access.attributes;
    attributes.set(Attribute::component, attributes.get(Attribute::component) + component);
    if (is_store) {
      b.instruction(Op::store_output, {b.extract(access.operand(0), component)}, attributes);
    } else {
      scalars.push_back(b.value(access.op(), type.scalar(), access.operands(), attributes));
    }
  }
  return is_store ? ir::Rewritten::removed() : b.vec(scalars);
}

ir::Rewritten widen_io(ir::Builder& b, ir::Instruction& access) {
  if (!is_input(access) && access.op() != Op::store_output) return nullptr;
  const ir::Type narrow = is_input(access) ? access.type() : access.operand(0)->type();
  if (narrow.is_bool() || narrow.bits >= 32) return nullptr;
  const ir::Type wide = {narrow.kind, 32, narrow.components};
  const bool is_signed = access.attributes.get<ir::Numeric>(Attribute::numeric) == ir::Numeric::sint;
  const Op conversion = narrow.is_float() ? Op::f2f : is_signed ? Op::i2i : Op::u2u;
  if (is_input(access)) {
    return b.convert(conversion, b.value(access.op(), wide, access.operands(), access.attributes), narrow);
  }
  access.set_operand(0, b.convert(conversion, access.operand(0), wide));
  return ir::Rewritten::changed();
}

}  // namespace

bool lower_io_to_scalar(ir::Shader& shader) { return ir::rewrite(shader, split_io); }

bool lower_system_values_to_zero(ir::Shader& shader, std::span<const Builtin> chosen) {
  return ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& load) -> Value* {
    return std::ranges::count(chosen, builtin_read_by(load)) != 0 ? b.zero(load.type()) : nullptr;
  });
}

bool lower_system_values_to_inputs(ir::Shader& shader) { return ir::rewrite(shader, to_input); }

bool lower_system_values_to_buffer(ir::Shader& shader) {
  return ir::rewrite(shader, [](ir::Builder& b, const ir::Instruction& load) -> Value* {
    const Builtin builtin = builtin_read_by(load);
    const Builtin* parameter = std::ranges::find(kDrawParameters, builtin);
    const bool is_parameter = parameter != std::end(kDrawParameters);
    if (!is_parameter && builtin != Builtin::workgroup_count) return nullptr;
    Value* buffer = b.value(Op::resource_handle, ir::kU64, {b.u32(0)},
                            {{Attribute::resource, ir::Resource::runtime_data},
                             {Attribute::extent, 1},
                             {Attribute::size, kRuntimeDataBytes}});
    Value* offset = b.u32(is_parameter ? kDrawParametersOffset + (parameter - kDrawParameters) * sizeof(uint32_t) : 0);
    return b.value(Op::load_physical, load.type(), {buffer, offset},
                   {{Attribute::align, sizeof(uint32_t)}, {Attribute::reorderable}});
  });
}

bool lower_builtins_to_outputs(ir::Shader& shader, bool flip_y) {
  bool progress =
      ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& store) { return to_output(b, store, flip_y); });
  progress |= complete_distances(shader);
  return progress;
}

bool lower_boolean_inputs(ir::Shader& shader) {
  return ir::rewrite(shader, [](ir::Builder& b, const ir::Instruction& load) -> Value* {
    if (load.op() != Op::load_input || !load.type().is_bool()) return nullptr;
    return b.ine(b.value(Op::load_input, kU32.vector(load.type().components), {}, load.attributes), 0);
  });
}

bool lower_narrow_io(ir::Shader& shader) { return ir::rewrite(shader, widen_io); }

// A helper covers no sample. The coverage that a shader is given does not change when it discards.
bool lower_helper_invocation(ir::Shader& shader) {
  bool is_asked = false;
  ir::for_each_instruction(shader, [&](const ir::Instruction& each) { is_asked |= each.op() == Op::is_helper; });
  if (!is_asked) return false;
  ir::Builder start = ir::Builder::at_start(*shader.entry().body);
  ir::Variable& is_helper = start.local(ir::kBool, "is_helper");
  start.store(is_helper, start.ieq(start.load_builtin(Builtin::sample_mask, kU32), 0));
  return ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& instruction) -> Value* {
    if (instruction.op() == Op::demote) b.store(is_helper, b.boolean(true));
    return instruction.op() == Op::is_helper ? b.load(is_helper) : nullptr;
  });
}

}  // namespace tachylite::passes
