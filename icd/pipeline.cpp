#include "icd/pipeline.h"

#include <chrono>
#include <cstring>
#include <optional>

#include "compiler/prepare.h"
#include "icd/command_buffer.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/pipeline_cache.h"
#include "icd/pipeline_layout.h"
#include "icd/shader_module.h"
#include "icd/shader_stages.h"
#include "icd/structures.h"
#include "runtime/program.h"

namespace tachylite::icd {
namespace {

using Clock = std::chrono::steady_clock;
using Programs = std::vector<std::shared_ptr<runtime::Program>>;

const StageKind& kind_of(VkShaderStageFlagBits flag) {
  const auto* found = std::ranges::find(kStageKinds, flag, &StageKind::flag);
  if (found == std::end(kStageKinds)) fail("the shader stage {:#x} is not supported", static_cast<unsigned>(flag));
  return *found;
}

std::vector<compiler::SpecializationConstant> read_specialization(const VkSpecializationInfo* info) {
  std::vector<compiler::SpecializationConstant> constants;
  if (info == nullptr) return constants;
  for (const VkSpecializationMapEntry& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    if (entry.offset > info->dataSize || entry.size > info->dataSize - entry.offset) {
      fail("specialisation constant {} lies outside the {} bytes of data", entry.constantID, info->dataSize);
    }
    uint64_t value = 0;
    std::memcpy(&value, static_cast<const std::byte*>(info->pData) + entry.offset, std::min(entry.size, sizeof value));
    constants.push_back({entry.constantID, value});
  }
  return constants;
}

Hash128 cache_key(const compiler::ShaderSource& source, const ShaderModule& module, const PipelineLayout& layout) {
  std::vector<uint64_t> words = {static_cast<uint64_t>(source.stage), layout.hash().low, layout.hash().high};
  for (const auto& constant : source.specialization) words.insert(words.end(), {constant.id, constant.value});
  const Hash128 hash = hash_bytes_128(words.data(), std::span(words).size_bytes(), module.hash());
  return hash_bytes_128(source.entry_point.data(), source.entry_point.size(), hash);
}

VkPipelineCreationFeedback make_feedback(Clock::time_point start, bool cached) {
  VkPipelineCreationFeedbackFlags flags = VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT;
  if (cached) flags |= VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
  return {flags, static_cast<uint64_t>(std::chrono::nanoseconds(Clock::now() - start).count())};
}

/// Turns one pipeline's stages into programs.
class StageCompiler {
 public:
  template <typename CreateInfo>
  StageCompiler(Device& device, PipelineCache* cache, const CreateInfo& info)
      : device_(device),
        cache_(cache),
        layout_(from_handle(info.layout)),
        may_compile_((info.flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) == 0),
        feedback_(find_in_chain<VkPipelineCreationFeedbackCreateInfo>(info.pNext)),
        serial_(device.next_pipeline_serial()) {}

  Programs compile(std::span<const VkPipelineShaderStageCreateInfo> stages) {
    const Clock::time_point start = Clock::now();
    if (feedback_ != nullptr) {
      *feedback_->pPipelineCreationFeedback = {};
      std::fill_n(feedback_->pPipelineStageCreationFeedbacks, feedback_->pipelineStageCreationFeedbackCount,
                  VkPipelineCreationFeedback{});
    }
    Programs programs;
    for (const VkPipelineShaderStageCreateInfo& stage : stages) {
      const Clock::time_point stage_start = Clock::now();
      const uint32_t hits_before = cache_hits_;
      programs.push_back(find_or_prepare(stage));
      if (feedback_ != nullptr && programs.size() <= feedback_->pipelineStageCreationFeedbackCount) {
        feedback_->pPipelineStageCreationFeedbacks[programs.size() - 1] =
            make_feedback(stage_start, cache_hits_ > hits_before);
      }
    }
    if (feedback_ != nullptr)
      *feedback_->pPipelineCreationFeedback = make_feedback(start, cache_hits_ != 0 && cache_hits_ == stages.size());
    return programs;
  }

 private:
  std::shared_ptr<runtime::Program> find_or_prepare(const VkPipelineShaderStageCreateInfo& stage) {
    const StageKind& kind = kind_of(stage.stage);
    const std::string name = fmt::format("{} shader \"{}\" of pipeline {}", kind.name, stage.pName, serial_);
    if (layout_ == nullptr) fail("{}: the pipeline has no layout", name);
    const ShaderModule* module = from_handle(stage.module);
    std::optional<ShaderModule> chained;
    if (const auto* code = module == nullptr ? find_in_chain<VkShaderModuleCreateInfo>(stage.pNext) : nullptr) {
      module = &chained.emplace(*code);
    }
    if (module == nullptr) fail("{}: it has no module", name);
    const compiler::ShaderSource source = {module->words(), kind.stage, stage.pName,
                                           read_specialization(stage.pSpecializationInfo)};
    const Hash128 key = cache_key(source, *module, *layout_);
    if (auto cached = cache_ != nullptr ? cache_->find(key) : nullptr) {
      ++cache_hits_;
      return cached;
    }
    if (!may_compile_) throw VulkanError(VK_PIPELINE_COMPILE_REQUIRED);
    auto program = std::make_shared<runtime::Program>(device_.runtime(), prepare(source, name), name,
                                                      cache_ != nullptr ? cache_->code() : nullptr);
    if (cache_ != nullptr) cache_->insert(key, program);
    return program;
  }

  std::shared_ptr<const ir::Shader> prepare(const compiler::ShaderSource& source, const std::string& name) const {
    // Constants are folded here, and must not depend on the mode that the application left the thread in.
    const StandardFloatMode float_mode;
    try {
      return compiler::prepare_shader(source, layout_->resources(), device_.runtime().executor().options());
    } catch (const Error& error) {
      fail("{}: {}", name, error.what());
    }
  }

  Device& device_;
  PipelineCache* cache_;
  /// A library without shaders needs none.
  const PipelineLayout* layout_;
  bool may_compile_;
  const VkPipelineCreationFeedbackCreateInfo* feedback_;
  uint64_t serial_;
  uint32_t cache_hits_ = 0;
};

/// A pipeline that fails is left null, and the others are still made.
template <typename CreateInfo>
VkResult create_pipelines(const char* command, Device& device, PipelineCache* cache, std::span<const CreateInfo> infos,
                          const VkAllocationCallbacks* callbacks, VkPipeline* out) {
  std::fill_n(out, infos.size(), VkPipeline{});
  VkResult result = VK_SUCCESS;
  for (size_t index = 0; index < infos.size(); ++index) {
    try {
      create_object(device, callbacks, &out[index], device, cache, infos[index]);
    } catch (...) {
      const VkResult failure = report_exception(&device, command, VK_ERROR_UNKNOWN);
      // An error outranks VK_PIPELINE_COMPILE_REQUIRED.
      if (result >= VK_SUCCESS) result = failure;
      if ((infos[index].flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0) break;
    }
  }
  return result;
}

}  // namespace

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
