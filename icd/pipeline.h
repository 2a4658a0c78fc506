#pragma once

#include <memory>
#include <vector>

#include "icd/graphics_state.h"
#include "icd/object.h"
#include "icd/stage_compiler.h"

namespace tachylite::runtime {
class RayPipeline;
}

namespace tachylite::icd {

class Pipeline : public Object {
 public:
  /// `cache` may be null.
  Pipeline(Device& device, PipelineCache* cache, const VkComputePipelineCreateInfo& info);
  Pipeline(Device& device, PipelineCache* cache, const VkGraphicsPipelineCreateInfo& info);
  Pipeline(Device& device, PipelineCache* cache, const VkRayTracingPipelineCreateInfoKHR& info,
           const StageCompiler::ParallelFor& parallel_for);

  void bind(CommandBuffer& commands) const;
  const std::vector<std::shared_ptr<runtime::Program>>& programs() const { return programs_; }
  /// Throws an Error unless it is a ray pipeline.
  const runtime::RayPipeline& rays() const;

 private:
  /// One for each stage, in the application's order: those of libraries come first.
  std::vector<std::shared_ptr<runtime::Program>> programs_;
  /// Both are null in a compute pipeline.
  std::unique_ptr<GraphicsState> graphics_;
  /// The parts of the draw state that binding sets.
  std::vector<runtime::StateRange> static_ranges_;
  std::shared_ptr<const runtime::RayPipeline> rays_;
  bool has_dynamic_stack_size_ = false;
};

}  // namespace tachylite::icd
