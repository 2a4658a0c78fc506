#include "vk_layer_json/recorder.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <span>

#include <cerrno>
#include <cstdio>
#include <utility>
#include "base/error.h"
#include "base/hash.h"
#include "vk_layer_json/capture_format.h"

namespace tachylite::capture {
namespace {

using Json = nlohmann::json;
using Stages = std::span<const VkPipelineShaderStageCreateInfo>;

/// By their bits in VkShaderStageFlags, as the compiler names them.
constexpr auto kStageNames = std::to_array<const char*>({"vertex", "tess_control", "tess_evaluation", "geometry",
                                                         "fragment", "compute", "task", "mesh", "ray_generation",
                                                         "any_hit", "closest_hit", "miss", "intersection", "callable"});

const char* capture_folder() {
  const char* given = secure_getenv("TACHYLITE_CAPTURE");
  return given != nullptr && *given != '\0' ? given : "tachylite-capture";
}

template <typename T>
const T* find_in_chain(const void* chain, VkStructureType type) {
  const auto* item = static_cast<const VkBaseInStructure*>(chain);
  while (item != nullptr && item->sType != type) item = item->pNext;
  return reinterpret_cast<const T*>(item);
}

Json specialization_of(const VkSpecializationInfo* info) {
  Json constants = Json::array();
  if (info == nullptr) return constants;
  for (const VkSpecializationMapEntry& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    if (entry.offset > info->dataSize || entry.size > info->dataSize - entry.offset) continue;
    uint64_t value = 0;
    std::memcpy(&value, static_cast<const char*>(info->pData) + entry.offset, std::min(entry.size, sizeof value));
    constants.push_back({{"id", entry.constantID}, {"value", value}});
  }
  return constants;
}

Json vertex_input_of(const VkPipelineVertexInputStateCreateInfo& info) {
  Json json = {{"bindings", Json::array()}, {"attributes", Json::array()}};
  for (const auto& each : std::span(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    json["bindings"].push_back({{"binding", each.binding}, {"stride", each.stride}, {"rate", each.inputRate}});
  }
  for (const auto& each : std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    json["attributes"].push_back(
        {{"location", each.location}, {"binding", each.binding}, {"format", each.format}, {"offset", each.offset}});
  }
  return json;
}

/// A pointer that Vulkan ignores may be anything, so each is followed only where it is sure to be read.
Json state_of(const VkGraphicsPipelineCreateInfo& info) {
  Json state = Json::object();
  const bool is_partial =
      (info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0 ||
      find_in_chain<void>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR) != nullptr;
  if (is_partial) return state;
  std::vector<VkDynamicState> dynamic;
  if (const auto* given = info.pDynamicState)
    dynamic.assign(given->pDynamicStates, given->pDynamicStates + given->dynamicStateCount);
  state["dynamic"] = dynamic;
  const bool has_vertices = std::ranges::count(Stages(info.pStages, info.stageCount), VK_SHADER_STAGE_VERTEX_BIT,
                                               &VkPipelineShaderStageCreateInfo::stage) != 0;
  if (has_vertices && info.pInputAssemblyState != nullptr) state["topology"] = info.pInputAssemblyState->topology;
  if (has_vertices && info.pVertexInputState != nullptr &&
      std::ranges::count(dynamic, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT) == 0) {
    state["vertex_input"] = vertex_input_of(*info.pVertexInputState);
  }
  const VkPipelineRasterizationStateCreateInfo* raster = info.pRasterizationState;
  if (raster == nullptr || raster->rasterizerDiscardEnable) return state;
  state["polygon_mode"] = raster->polygonMode;
  state["cull_mode"] = raster->cullMode;
  if (info.pMultisampleState != nullptr) state["samples"] = info.pMultisampleState->rasterizationSamples;
  const auto* rendering =
      find_in_chain<VkPipelineRenderingCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  if (info.renderPass == VK_NULL_HANDLE && rendering != nullptr) {
    state["color_formats"] = std::vector(rendering->pColorAttachmentFormats,
                                         rendering->pColorAttachmentFormats + rendering->colorAttachmentCount);
    state["depth_format"] = rendering->depthAttachmentFormat;
    state["stencil_format"] = rendering->stencilAttachmentFormat;
  }
  return state;
}

}  // namespace

class Recorder::State {
 public:
  /// Gives the file's name.
  std::string write(std::string_view prefix, std::string_view bytes, std::string_view extension) const {
    std::string name = fmt::format("{}{:016x}{}", prefix, hash_bytes(bytes.data(), bytes.size()), extension);
    const std::filesystem::path path = folder / name;
    std::error_code error;
    if (std::filesystem::exists(path, error)) return name;
    std::filesystem::create_directories(folder, error);
    // Another thread or process may be writing the same file.
    const std::string partial = fmt::format("{}.{}", path.string(), gettid());
    std::ofstream file(partial, std::ios::binary);
    file << bytes;
    file.close();
    if (!file || std::rename(partial.c_str(), path.c_str()) != 0)
      fail("cannot write {}: {}", path.string(), std::strerror(errno));
    return name;
  }

  std::string write(const VkShaderModuleCreateInfo& info) const {
    return write("", {reinterpret_cast<const char*>(info.pCode), info.codeSize}, ".spv");
  }

  void remember(const void* handle, VkObjectType type, Json description) {
    const std::lock_guard lock(mutex_);
    objects_[{type, handle}] = std::move(description);
  }

  /// Null for an object that it was not told of.
  Json recall(const void* handle, VkObjectType type) {
    const std::lock_guard lock(mutex_);
    const auto found = objects_.find({type, handle});
    return found != objects_.end() ? found->second : Json();
  }

  void save(const char* kind, Stages stages, VkPipelineLayout layout, Json state) {
    Json pipeline = {{"format", kFormat},
                     {"version", kVersion},
                     {"kind", kind},
                     {"layout", recall(layout, VK_OBJECT_TYPE_PIPELINE_LAYOUT)},
                     {"state", std::move(state)}};
    for (const VkPipelineShaderStageCreateInfo& stage : stages) {
      const auto* code =
          find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
      const Json module = code != nullptr ? Json(write(*code)) : recall(stage.module, VK_OBJECT_TYPE_SHADER_MODULE);
      const size_t bit = std::countr_zero<uint32_t>(stage.stage);
      if (module.is_null() || bit >= kStageNames.size()) continue;
      pipeline["stages"].push_back({{"stage", kStageNames[bit]},
                                    {"module", module},
                                    {"entry_point", stage.pName},
                                    {"specialization", specialization_of(stage.pSpecializationInfo)}});
    }
    if (pipeline.contains("stages"))
      write("pipeline-", pipeline.dump(2, ' ', false, Json::error_handler_t::replace) + '\n', ".json");
  }

  const std::filesystem::path folder = std::filesystem::absolute(capture_folder());

 private:
  std::mutex mutex_;
  std::map<std::pair<VkObjectType, const void*>, Json> objects_;
};

Recorder::Recorder() : state_(std::make_unique<State>()) {}
Recorder::~Recorder() = default;

void Recorder::add(const VkShaderModuleCreateInfo& info, VkShaderModule module) {
  state_->remember(module, VK_OBJECT_TYPE_SHADER_MODULE, nullptr);
  state_->remember(module, VK_OBJECT_TYPE_SHADER_MODULE, state_->write(info));
}

void Recorder::add(const VkDescriptorSetLayoutCreateInfo& info, VkDescriptorSetLayout layout) {
  Json bindings = Json::array();
  for (const VkDescriptorSetLayoutBinding& each : std::span(info.pBindings, info.bindingCount)) {
    bindings.push_back({{"binding", each.binding}, {"type", each.descriptorType}, {"count", each.descriptorCount}});
  }
  state_->remember(layout, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, std::move(bindings));
}

void Recorder::add(const VkPipelineLayoutCreateInfo& info, VkPipelineLayout layout) {
  Json sets = Json::array();
  for (VkDescriptorSetLayout set : std::span(info.pSetLayouts, info.setLayoutCount)) {
    sets.push_back(state_->recall(set, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT));
  }
  uint32_t push_bytes = 0;
  for (const VkPushConstantRange& range : std::span(info.pPushConstantRanges, info.pushConstantRangeCount)) {
    push_bytes = std::max(push_bytes, range.offset + range.size);
  }
  state_->remember(layout, VK_OBJECT_TYPE_PIPELINE_LAYOUT,
                   {{"sets", std::move(sets)}, {"push_constant_bytes", push_bytes}});
}

void Recorder::save(const VkComputePipelineCreateInfo& info) {
  state_->save("compute", {&info.stage, 1}, info.layout, Json::object());
}

void Recorder::save(const VkGraphicsPipelineCreateInfo& info) {
  // A library of vertex input or fragment output alone ignores its stages.
  const auto* library = find_in_chain<VkGraphicsPipelineLibraryCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
  constexpr uint32_t kShaderParts = uint32_t{VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT} |
                                    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
  if (library != nullptr && (library->flags & kShaderParts) == 0) return;
  state_->save("graphics", {info.pStages, info.stageCount}, info.layout, state_of(info));
}

void Recorder::save(const VkRayTracingPipelineCreateInfoKHR& info) {
  Json groups = Json::array();
  for (const VkRayTracingShaderGroupCreateInfoKHR& group : std::span(info.pGroups, info.groupCount)) {
    groups.push_back({{"type", group.type},
                      {"general", static_cast<int32_t>(group.generalShader)},
                      {"closest_hit", static_cast<int32_t>(group.closestHitShader)},
                      {"any_hit", static_cast<int32_t>(group.anyHitShader)},
                      {"intersection", static_cast<int32_t>(group.intersectionShader)}});
  }
  state_->save("ray_tracing", {info.pStages, info.stageCount}, info.layout,
               {{"groups", std::move(groups)}, {"recursion_depth", info.maxPipelineRayRecursionDepth}});
}

}  // namespace tachylite::capture
