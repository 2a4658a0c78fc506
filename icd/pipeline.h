#pragma once

#include <memory>
#include <vector>

#include "icd/graphics_state.h"
#include "icd/object.h"

namespace tachylite::icd {

class Pipeline : public Object {
 public:
  /// `cache` may be null.
  Pipeline(Device& device, PipelineCache* cache, const VkComputePipelineCreateInfo& info);
  Pipeline(Device& device, PipelineCache* cache, const VkGraphicsPipelineCreateInfo& info);

  void bind(CommandBuffer& commands) const;
  const std::vector<std::shared_ptr<runtime::Program>>& programs() const { return programs_; }

 private:
  /// One for each stage, in the application's order: those of libraries come first.
  std::vector<std::shared_ptr<runtime::Program>> programs_;
  /// Null in a compute pipeline.
  std::unique_ptr<GraphicsState> graphics_;
  /// The parts of the draw state that binding sets.
  std::vector<runtime::StateRange> static_ranges_;
};

}  // namespace tachylite::icd
