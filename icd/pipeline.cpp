#include "icd/pipeline.h"

#include "icd/command_buffer.h"
#include "icd/create_pipelines.h"
#include "icd/entry_points.h"
#include "icd/shader_stages.h"

namespace tachylite::icd {

Pipeline::Pipeline(Device& device, PipelineCache* cache, const VkComputePipelineCreateInfo& info)
    : programs_(StageCompiler(device, cache, info).compile({&info.stage, 1})) {
  if (info.stage.stage != VK_SHADER_STAGE_COMPUTE_BIT) fail("a compute pipeline's stage must be a compute shader");
}

Pipeline::Pipeline(Device& device, PipelineCache* cache, const VkGraphicsPipelineCreateInfo& info)
    : graphics_(std::make_unique<GraphicsState>()) {
  // Stages are compiled apart and specialised at the draw, so linking has nothing left to optimise.
  if (const auto* linked = find_in_chain<VkPipelineLibraryCreateInfoKHR>(info.pNext)) {
    for (VkPipeline handle : std::span(linked->pLibraries, linked->libraryCount)) {
      const Pipeline* library = from_handle(handle);
      if (library == nullptr || !library->graphics_) fail("a graphics pipeline can link only graphics libraries");
      graphics_->take_parts(*library->graphics_, library->graphics_->parts);
      programs_.insert(programs_.end(), library->programs_.begin(), library->programs_.end());
    }
  }
  graphics_->read(info);
  const std::span<const VkPipelineShaderStageCreateInfo> stages = stages_of(info);
  const Programs own = StageCompiler(device, cache, info).compile(stages);
  for (size_t index = 0; index < own.size(); ++index) {
    if (const auto member = kind_of(stages[index].stage).program) graphics_->draw.*member = own[index].get();
  }
  programs_.insert(programs_.end(), own.begin(), own.end());
  if ((info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0) return;
  if (graphics_->draw.vertex == nullptr && graphics_->draw.mesh == nullptr) {
    fail("a graphics pipeline needs a vertex shader or a mesh shader");
  }
  static_ranges_ = graphics_->static_ranges();
}

void Pipeline::bind(CommandBuffer& commands) const {
  if (graphics_) {
    commands.record(command::BindGraphicsPipeline{&graphics_->draw, static_ranges_});
  } else if (rays_) {
    commands.set(kInitialState.ray_pipeline, rays_.get());
    if (!has_dynamic_stack_size_) commands.set(kInitialState.ray_stack_bytes, 0);
  } else {
    commands.set(kInitialState.compute_program, programs_.front().get());
  }
}

VkResult api::CreateComputePipelines(Device& device, PipelineCache* cache, uint32_t count,
                                     const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* callbacks,
                                     VkPipeline* out) {
  return create_pipelines("vkCreateComputePipelines", device, cache, std::span(infos, count), callbacks, out);
}

VkResult api::CreateGraphicsPipelines(Device& device, PipelineCache* cache, uint32_t count,
                                      const VkGraphicsPipelineCreateInfo* infos, const VkAllocationCallbacks* callbacks,
                                      VkPipeline* out) {
  return create_pipelines("vkCreateGraphicsPipelines", device, cache, std::span(infos, count), callbacks, out);
}

void api::DestroyPipeline(Device& device, Pipeline* pipeline, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, pipeline);
}

void api::CmdBindPipeline(CommandBuffer& commands, VkPipelineBindPoint, Pipeline* pipeline) {
  if (pipeline == nullptr) fail("the pipeline is null");
  pipeline->bind(commands);
}

}  // namespace tachylite::icd
