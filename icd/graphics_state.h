#pragma once

#include <vector>

#include "runtime/queue/bound_state.h"

namespace tachylite::icd {

/// A graphics pipeline's fixed function.
struct GraphicsState {
  runtime::DrawState draw;
  /// The parts of `draw` that binding the pipeline sets. The rest is dynamic.
  std::vector<runtime::StateRange> static_ranges;
};

/// Leaves the programs null. Follows no pointer that Vulkan says is ignored, since it may be anything.
GraphicsState read_graphics_state(const VkGraphicsPipelineCreateInfo& info);

}  // namespace tachylite::icd
