#pragma once

#include <vulkan/vulkan_core.h>

#include "compiler/ir/shader_info.h"

namespace tachylite::icd {

struct StageKind {
  VkShaderStageFlagBits flag;
  ir::Stage stage;
  const char* name;
};

inline constexpr StageKind kStageKinds[] = {
    {VK_SHADER_STAGE_COMPUTE_BIT, ir::Stage::compute, "compute"},
    {VK_SHADER_STAGE_VERTEX_BIT, ir::Stage::vertex, "vertex"},
    {VK_SHADER_STAGE_FRAGMENT_BIT, ir::Stage::fragment, "fragment"},
};

}  // namespace tachylite::icd
