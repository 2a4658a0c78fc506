// Ray pipelines and their libraries. Stages are compiled apart, so linking only joins lists.
#include <cstring>

#include "hw/abi/ray.h"
#include "icd/create_pipelines.h"
#include "icd/deferred_operation.h"
#include "icd/entry_points.h"
#include "runtime/ray/pipeline.h"

namespace tachylite::icd {
namespace {

using runtime::RayPipeline;
using Group = RayPipeline::Group;

static_assert(VK_SHADER_UNUSED_KHR == RayPipeline::kNoShader);

Group read_group(const VkRayTracingShaderGroupCreateInfoKHR& info, uint32_t stage_count) {
  Group group;
  if (info.type == VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR) {
    group.general = info.generalShader;
  } else {
    group.closest_hit = info.closestHitShader;
    group.any_hit = info.anyHitShader;
    if (info.type == VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR)
      group.intersection = info.intersectionShader;
  }
  for (const uint32_t shader : {group.general, group.closest_hit, group.any_hit, group.intersection}) {
    if (shader != RayPipeline::kNoShader && shader >= stage_count) {
      fail("a shader group names stage {}, but the pipeline has {}", shader, stage_count);
    }
  }
  return group;
}

void link(const Pipeline& library, Programs& programs, std::vector<Group>& groups) {
  for (Group group : library.rays().groups()) {
    for (uint32_t* shader : {&group.general, &group.closest_hit, &group.any_hit, &group.intersection}) {
      if (*shader != RayPipeline::kNoShader) *shader += programs.size();
    }
    groups.push_back(group);
  }
  programs.insert(programs.end(), library.programs().begin(), library.programs().end());
}

uint32_t ray_flags_of(VkPipelineCreateFlags flags) {
  uint32_t ray_flags = 0;
  if ((flags & VK_PIPELINE_CREATE_RAY_TRACING_SKIP_TRIANGLES_BIT_KHR) != 0) ray_flags |= abi::kRaySkipTriangles;
  if ((flags & VK_PIPELINE_CREATE_RAY_TRACING_SKIP_AABBS_BIT_KHR) != 0) ray_flags |= abi::kRaySkipBoxes;
  return ray_flags;
}

const RayPipeline& with_groups(const Pipeline* pipeline, uint32_t first, uint32_t count) {
  if (pipeline == nullptr) fail("the pipeline is null");
  const size_t total = pipeline->rays().groups().size();
  if (uint64_t{first} + count > total)
    fail("{} groups from number {} on are asked for, but there are {}", count, first, total);
  return pipeline->rays();
}

}  // namespace

Pipeline::Pipeline(Device& device, PipelineCache* cache, const VkRayTracingPipelineCreateInfoKHR& info,
                   const StageCompiler::ParallelFor& parallel_for)
    : programs_(StageCompiler(device, cache, info).compile({info.pStages, info.stageCount}, parallel_for)) {
  std::vector<Group> groups;
  for (const auto& group : std::span(info.pGroups, info.groupCount))
    groups.push_back(read_group(group, info.stageCount));
  if (const VkPipelineLibraryCreateInfoKHR* libraries = info.pLibraryInfo) {
    for (VkPipeline library : std::span(libraries->pLibraries, libraries->libraryCount)) {
      if (library == VK_NULL_HANDLE) fail("a pipeline library is null");
      link(*from_handle(library), programs_, groups);
    }
  }
  rays_ = std::make_shared<RayPipeline>(programs_, std::move(groups), info.maxPipelineRayRecursionDepth,
                                        ray_flags_of(info.flags));
  if (const VkPipelineDynamicStateCreateInfo* dynamic = info.pDynamicState) {
    has_dynamic_stack_size_ = std::count(dynamic->pDynamicStates, dynamic->pDynamicStates + dynamic->dynamicStateCount,
                                         VK_DYNAMIC_STATE_RAY_TRACING_PIPELINE_STACK_SIZE_KHR) != 0;
  }
}

const RayPipeline& Pipeline::rays() const {
  if (!rays_) fail("the pipeline is not a ray pipeline");
  return *rays_;
}

// Vulkan has the application keep all of these arguments until a deferred operation is complete.
VkResult api::CreateRayTracingPipelinesKHR(Device& device, DeferredOperation* operation, PipelineCache* cache,
                                           uint32_t count, const VkRayTracingPipelineCreateInfoKHR* infos,
                                           const VkAllocationCallbacks* callbacks, VkPipeline* out) {
  static constexpr const char* kCommand = "vkCreateRayTracingPipelinesKHR";
  uint32_t most_stages = 1;
  for (const auto& info : std::span(infos, count)) most_stages = std::max(most_stages, info.stageCount);
  return defer(device, operation, kCommand, most_stages, [=, &device](const StageCompiler::ParallelFor& parallel_for) {
    return create_pipelines(kCommand, device, cache, std::span(infos, count), callbacks, out, parallel_for);
  });
}

VkResult api::GetRayTracingShaderGroupHandlesKHR(Device&, Pipeline* pipeline, uint32_t first, uint32_t count,
                                                 size_t size_bytes, void* data) {
  with_groups(pipeline, first, count);
  if (size_bytes / runtime::kShaderGroupHandleBytes < count) fail("{} bytes cannot hold {} handles", size_bytes, count);
  for (size_t index = 0; index < count; ++index) {
    const std::array<uint32_t, runtime::kShaderGroupHandleBytes / 4> handle = {
        static_cast<uint32_t>(first + index + 1)};
    std::memcpy(static_cast<std::byte*>(data) + index * sizeof handle, handle.data(), sizeof handle);
  }
  return VK_SUCCESS;
}

// A handle depends only on its group's place, and so is the same whenever the pipeline is made again.
VkResult api::GetRayTracingCaptureReplayShaderGroupHandlesKHR(Device& device, Pipeline* pipeline, uint32_t first,
                                                              uint32_t count, size_t size_bytes, void* data) {
  return GetRayTracingShaderGroupHandlesKHR(device, pipeline, first, count, size_bytes, data);
}

VkDeviceSize api::GetRayTracingShaderGroupStackSizeKHR(Device&, Pipeline* pipeline, uint32_t number,
                                                       VkShaderGroupShaderKHR role) {
  const RayPipeline& rays = with_groups(pipeline, number, 1);
  const Group& group = rays.groups()[number];
  const uint32_t shader = role == VK_SHADER_GROUP_SHADER_GENERAL_KHR       ? group.general
                          : role == VK_SHADER_GROUP_SHADER_CLOSEST_HIT_KHR ? group.closest_hit
                          : role == VK_SHADER_GROUP_SHADER_ANY_HIT_KHR     ? group.any_hit
                                                                           : group.intersection;
  return shader == RayPipeline::kNoShader ? 0 : rays.shaders()[shader].frame_bytes;
}

}  // namespace tachylite::icd
