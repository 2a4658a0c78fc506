#include "compiler/ir/builtin_shape.h"

#include "hw/abi/raster_limits.h"

namespace tachylite::ir {

BuiltinShape shape_of(Builtin builtin) {
  switch (builtin) {
    case Builtin::position:
    case Builtin::frag_coord: return {kF32.vector(4)};
    case Builtin::object_to_world:
    case Builtin::world_to_object: return {kF32.vector(3), 4};
    case Builtin::shader_record: return {kU64};
    case Builtin::world_ray_origin:
    case Builtin::world_ray_direction:
    case Builtin::object_ray_origin:
    case Builtin::object_ray_direction:
    case Builtin::tess_coord: return {kF32.vector(3)};
    case Builtin::point_coord:
    case Builtin::sample_position: return {kF32.vector(2)};
    case Builtin::ray_t_min:
    case Builtin::ray_t_max:
    case Builtin::point_size:
    case Builtin::frag_depth: return {kF32};
    case Builtin::clip_distance:
    case Builtin::cull_distance: return {kF32, abi::kMaxClipCullDistances};
    case Builtin::tess_level_outer: return {kF32, 4};
    case Builtin::tess_level_inner: return {kF32, 2};
    case Builtin::sample_mask: return {kU32, UINT32_MAX};
    case Builtin::line_indices: return {kU32.vector(2)};
    case Builtin::triangle_indices: return {kU32.vector(3)};
    case Builtin::cull_primitive:
    case Builtin::front_facing:
    case Builtin::helper_invocation: return {kBool};
    case Builtin::launch_id:
    case Builtin::launch_size:
    case Builtin::workgroup_count:
    case Builtin::workgroup_size:
    case Builtin::workgroup_id:
    case Builtin::local_invocation_id:
    case Builtin::global_invocation_id: return {kU32.vector(3)};
    case Builtin::subgroup_eq_mask:
    case Builtin::subgroup_ge_mask:
    case Builtin::subgroup_gt_mask:
    case Builtin::subgroup_le_mask:
    case Builtin::subgroup_lt_mask: return {kU32.vector(4)};
    default: return {kU32};
  }
}

}  // namespace tachylite::ir
