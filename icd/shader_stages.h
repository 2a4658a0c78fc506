#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>

#include "base/error.h"
#include "compiler/ir/shader_info.h"
#include "runtime/raster/draw_state.h"

namespace tachylite::icd {

inline constexpr VkShaderStageFlags kGraphicsStages =
    VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;

struct StageKind {
  VkShaderStageFlagBits flag;
  ir::Stage stage;
  const char* name;
  /// Where a draw finds it, if it is a graphics stage.
  runtime::Program* runtime::DrawState::* program = nullptr;
};

inline constexpr StageKind kStageKinds[] = {
    {VK_SHADER_STAGE_COMPUTE_BIT, ir::Stage::compute, "compute"},
    {VK_SHADER_STAGE_VERTEX_BIT, ir::Stage::vertex, "vertex", &runtime::DrawState::vertex},
    {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, ir::Stage::tess_control, "tessellation control",
     &runtime::DrawState::tess_control},
    {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, ir::Stage::tess_evaluation, "tessellation evaluation",
     &runtime::DrawState::tess_evaluation},
    {VK_SHADER_STAGE_GEOMETRY_BIT, ir::Stage::geometry, "geometry", &runtime::DrawState::geometry},
    {VK_SHADER_STAGE_TASK_BIT_EXT, ir::Stage::task, "task", &runtime::DrawState::task},
    {VK_SHADER_STAGE_MESH_BIT_EXT, ir::Stage::mesh, "mesh", &runtime::DrawState::mesh},
    {VK_SHADER_STAGE_FRAGMENT_BIT, ir::Stage::fragment, "fragment", &runtime::DrawState::fragment},
    {VK_SHADER_STAGE_RAYGEN_BIT_KHR, ir::Stage::ray_generation, "ray generation"},
    {VK_SHADER_STAGE_INTERSECTION_BIT_KHR, ir::Stage::intersection, "intersection"},
    {VK_SHADER_STAGE_ANY_HIT_BIT_KHR, ir::Stage::any_hit, "any-hit"},
    {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, ir::Stage::closest_hit, "closest-hit"},
    {VK_SHADER_STAGE_MISS_BIT_KHR, ir::Stage::miss, "miss"},
    {VK_SHADER_STAGE_CALLABLE_BIT_KHR, ir::Stage::callable, "callable"},
};

inline constexpr VkShaderStageFlags kRayStages = VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_INTERSECTION_BIT_KHR |
                                                 VK_SHADER_STAGE_ANY_HIT_BIT_KHR | VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR |
                                                 VK_SHADER_STAGE_MISS_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR;

inline const StageKind& kind_of(VkShaderStageFlagBits flag) {
  const auto* found = std::ranges::find(kStageKinds, flag, &StageKind::flag);
  if (found == std::end(kStageKinds)) fail("the shader stage {:#x} is not supported", static_cast<unsigned>(flag));
  return *found;
}

}  // namespace tachylite::icd
