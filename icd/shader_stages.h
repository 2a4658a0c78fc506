#pragma once

#include <vulkan/vulkan_core.h>

#include "compiler/ir/shader_info.h"
#include "runtime/raster/draw_state.h"

namespace tachylite::icd {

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
};

}  // namespace tachylite::icd
