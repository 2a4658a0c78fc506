#include "icd/stage_compiler.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <optional>

#include "compiler/ir/clone.h"
#include "compiler/ir/rewrite.h"
#include "compiler/prepare.h"
#include "icd/device.h"
#include "icd/errors.h"
#include "icd/inspection.h"
#include "icd/pipeline_cache.h"
#include "icd/pipeline_layout.h"
#include "icd/shader_module.h"
#include "icd/shader_stages.h"
#include "runtime/program.h"

namespace tachylite::icd {
namespace {

using Clock = std::chrono::steady_clock;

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

uint32_t read_subgroup_size(const runtime::Device& device, const VkPipelineShaderStageCreateInfo& stage,
                            const std::string& name) {
  const auto* required = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(stage.pNext);
  if (required == nullptr) return 0;
  const uint32_t size = required->requiredSubgroupSize;
  if (size != device.shader_options().subgroup_size && size != device.target().other_subgroup_size) {
    fail("{}: the device has no subgroups of {}", name, size);
  }
  return size;
}

Hash128 cache_key(const compiler::ShaderSource& source, const ShaderModule& module, const PipelineLayout& layout,
                  bool view_is_device) {
  std::vector<uint64_t> words = {static_cast<uint64_t>(source.stage), view_is_device, layout.hash().low,
                                 layout.hash().high, source.required_subgroup_size};
  for (const auto& constant : source.specialization) words.insert(words.end(), {constant.id, constant.value});
  const Hash128 hash = hash_bytes_128(words.data(), std::span(words).size_bytes(), module.hash());
  return hash_bytes_128(source.entry_point.data(), source.entry_point.size(), hash);
}

VkPipelineCreationFeedback make_feedback(Clock::time_point start, bool cached) {
  VkPipelineCreationFeedbackFlags flags = VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT;
  if (cached) flags |= VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
  return {flags, static_cast<uint64_t>(std::chrono::nanoseconds(Clock::now() - start).count())};
}

std::shared_ptr<const ir::Shader> prepare(Device& device, const compiler::ShaderSource& source,
                                          const PipelineLayout& layout, const std::string& name) {
  try {
    return compiler::prepare_shader(source, layout.resources(), device.runtime().shader_options());
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
}

/// A group has one device, whose index is zero.
std::shared_ptr<const ir::Shader> with_device_index_as_view_index(const ir::Shader& prepared) {
  std::unique_ptr<ir::Shader> shader = ir::clone(prepared);
  ir::rewrite(*shader, [](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    const bool reads_view = instruction.op() == ir::Op::load_builtin &&
                            instruction.attributes.get<ir::Builtin>(ir::Attribute::builtin) == ir::Builtin::view_index;
    return reads_view ? b.u32(0) : nullptr;
  });
  return shader;
}

}  // namespace

StageCompiler::StageCompiler(Device& device, PipelineCache* cache, const PipelineLayout* layout,
                             VkPipelineCreateFlags flags, const void* chain)
    : device_(device),
      cache_(cache),
      layout_(layout),
      may_compile_((flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) == 0),
      view_is_device_((flags & VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT) != 0),
      feedback_(find_in_chain<VkPipelineCreationFeedbackCreateInfo>(chain)),
      chain_(chain),
      serial_(device.next_pipeline_serial()) {}

Programs StageCompiler::compile(std::span<const VkPipelineShaderStageCreateInfo> stages,
                                const ParallelFor& parallel_for) const {
  const Clock::time_point start = Clock::now();
  if (feedback_ != nullptr) {
    *feedback_->pPipelineCreationFeedback = {};
    std::fill_n(feedback_->pPipelineStageCreationFeedbacks, feedback_->pipelineStageCreationFeedbackCount,
                VkPipelineCreationFeedback{});
  }
  Programs programs(stages.size());
  std::atomic<bool> all_were_cached = !stages.empty();
  const auto compile_stage = [&](uint32_t index) {
    const Clock::time_point stage_start = Clock::now();
    const auto [program, was_cached] = find_or_prepare(stages[index]);
    programs[index] = program;
    if (!was_cached) all_were_cached = false;
    if (feedback_ != nullptr && index < feedback_->pipelineStageCreationFeedbackCount) {
      feedback_->pPipelineStageCreationFeedbacks[index] = make_feedback(stage_start, was_cached);
    }
  };
  if (parallel_for) {
    parallel_for(stages.size(), compile_stage);
  } else {
    for (uint32_t index = 0; index < stages.size(); ++index) compile_stage(index);
  }
  if (feedback_ != nullptr) *feedback_->pPipelineCreationFeedback = make_feedback(start, all_were_cached);
  return programs;
}

StageCompiler::Compiled StageCompiler::find_or_prepare(const VkPipelineShaderStageCreateInfo& stage) const {
  const StageKind& kind = kind_of(stage.stage);
  const std::string name = fmt::format("{} shader \"{}\" of pipeline {}", kind.name, stage.pName, serial_);
  if (layout_ == nullptr) fail("{}: the pipeline has no layout", name);
  const ShaderModule* module = from_handle(stage.module);
  std::optional<ShaderModule> chained;
  if (const auto* code = module == nullptr ? find_in_chain<VkShaderModuleCreateInfo>(stage.pNext) : nullptr) {
    module = &chained.emplace(*code);
  }
  if (module == nullptr) fail("{}: it has no module", name);
  compiler::ShaderSource source = {module->words(), kind.stage, stage.pName,
                                   read_specialization(stage.pSpecializationInfo)};
  source.required_subgroup_size = read_subgroup_size(device_.runtime(), stage, name);
  const Hash128 key = cache_key(source, *module, *layout_, view_is_device_);
  read_robustness(stage.pNext, chain_, source);
  // Reports name the pipeline, so inspected pipelines share no program if they can help it.
  const bool shares = cache_ != nullptr && !(may_compile_ && inspector_of(device_).is_active());
  if (auto cached = shares ? cache_->find(key) : nullptr) return {cached, true};
  if (!may_compile_) throw VulkanError(VK_PIPELINE_COMPILE_REQUIRED);
  std::shared_ptr<const ir::Shader> shader = prepare(device_, source, *layout_, name);
  if (view_is_device_) shader = with_device_index_as_view_index(*shader);
  auto program = std::make_shared<runtime::Program>(device_.runtime(), std::move(shader), name,
                                                    cache_ != nullptr ? cache_->code() : nullptr);
  if (cache_ != nullptr) cache_->insert(key, program);
  return {program};
}

}  // namespace tachylite::icd
