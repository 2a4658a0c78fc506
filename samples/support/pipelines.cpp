#include "samples/support/pipelines.h"

#include "samples/support/resources.h"

namespace tachylite::support {
namespace {

constexpr uint32_t kPushConstantBytes = 128;

Owned<VkPipelineLayout> make_layout(const Device& device, const std::vector<VkDescriptorSetLayout>& sets,
                                    VkShaderStageFlags stages) {
  const VkPushConstantRange push_constants{stages, 0, kPushConstantBytes};
  return device.create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                       {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                        .setLayoutCount = uint32_t(sets.size()),
                        .pSetLayouts = sets.data(),
                        .pushConstantRangeCount = 1,
                        .pPushConstantRanges = &push_constants});
}

/// The stages of one pipeline, with the modules and constants that they point to.
class Stages {
 public:
  explicit Stages(const std::vector<uint32_t>& constants) {
    for (uint32_t id = 0; id < constants.size(); ++id) entries_.push_back({id, id * 4, 4});
    specialization_ = {uint32_t(entries_.size()), entries_.data(), constants.size() * 4, constants.data()};
  }

  void add(const Device& device, VkShaderStageFlagBits stage, Spirv code) {
    modules_.push_back(make_shader_module(device, code));
    infos_.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = stage,
                      .module = modules_.back(),
                      .pName = "main",
                      .pSpecializationInfo = entries_.empty() ? nullptr : &specialization_});
  }

  const std::vector<VkPipelineShaderStageCreateInfo>& infos() const { return infos_; }

 private:
  std::vector<VkSpecializationMapEntry> entries_;
  VkSpecializationInfo specialization_;
  std::vector<Owned<VkShaderModule>> modules_;
  std::vector<VkPipelineShaderStageCreateInfo> infos_;
};

struct VertexInput {
  explicit VertexInput(const std::vector<VertexLayout>& buffers) {
    for (const VertexLayout& buffer : buffers) {
      const auto binding = uint32_t(bindings.size());
      bindings.push_back({binding, buffer.stride_bytes, buffer.rate});
      for (const Attribute& attribute : buffer.attributes) {
        attributes.push_back({uint32_t(attributes.size()), binding, attribute.format, attribute.offset_bytes});
      }
    }
    state = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
             .vertexBindingDescriptionCount = uint32_t(bindings.size()),
             .pVertexBindingDescriptions = bindings.data(),
             .vertexAttributeDescriptionCount = uint32_t(attributes.size()),
             .pVertexAttributeDescriptions = attributes.data()};
  }

  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  VkPipelineVertexInputStateCreateInfo state;
};

VkShaderStageFlags stages_of(const GraphicsInfo& info) {
  VkShaderStageFlags stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;
  for (const auto& [stage, code] : info.more_stages) stages |= stage;
  return stages;
}

}  // namespace

Binding uniform(const Buffer& buffer) { return {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, {buffer, 0, VK_WHOLE_SIZE}}; }

Binding storage(const Buffer& buffer) { return {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {buffer, 0, VK_WHOLE_SIZE}}; }

Binding storage(const Image& image) {
  return {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .image = {VK_NULL_HANDLE, image.view(), VK_IMAGE_LAYOUT_GENERAL}};
}

Binding sampled(const Image& image, VkSampler sampler) {
  return {.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .image = {sampler, image.view(), VK_IMAGE_LAYOUT_GENERAL}};
}

DescriptorSet::DescriptorSet(const Device& device, const std::vector<Binding>& bindings, VkShaderStageFlags stages) {
  const auto count = uint32_t(bindings.size());
  std::vector<VkDescriptorSetLayoutBinding> slots(count);
  std::vector<VkDescriptorPoolSize> sizes(count);
  for (uint32_t i = 0; i < count; ++i) {
    slots[i] = {i, bindings[i].type, 1, stages};
    sizes[i] = {bindings[i].type, 1};
  }
  layout_ = device.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                          {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count, slots.data()});
  pool_ = device.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                        {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count, sizes.data()});
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool_, 1,
                                         layout_.address()};
  check(vkAllocateDescriptorSets(device, &info, &set_), "vkAllocateDescriptorSets");

  std::vector<VkWriteDescriptorSet> writes(count);
  std::vector<VkWriteDescriptorSetAccelerationStructureKHR> structures(count);
  for (uint32_t i = 0; i < count; ++i) {
    structures[i] = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, 1,
                     &bindings[i].structure};
    writes[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                 .pNext = bindings[i].type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR ? &structures[i] : nullptr,
                 .dstSet = set_,
                 .dstBinding = i,
                 .descriptorCount = 1,
                 .descriptorType = bindings[i].type,
                 .pImageInfo = &bindings[i].image,
                 .pBufferInfo = &bindings[i].buffer,
                 .pTexelBufferView = &bindings[i].texel_buffer};
  }
  vkUpdateDescriptorSets(device, count, writes.data(), 0, nullptr);
}

Owned<VkShaderModule> make_shader_module(const Device& device, Spirv code) {
  const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(),
                                      code.data()};
  VkShaderModule module = VK_NULL_HANDLE;
  check(vkCreateShaderModule(device, &info, nullptr, &module), "vkCreateShaderModule");
  return {device, module, vkDestroyShaderModule};
}

Pipeline::Pipeline(const Device& device, const ComputeInfo& info)
    : stages_(VK_SHADER_STAGE_COMPUTE_BIT), layout_(make_layout(device, info.sets, stages_)) {
  Stages stages(info.constants);
  stages.add(device, VK_SHADER_STAGE_COMPUTE_BIT, info.shader);
  const VkComputePipelineCreateInfo pipeline_info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stages.infos()[0], .layout = layout_};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device, info.cache, 1, &pipeline_info, nullptr, &pipeline),
        "vkCreateComputePipelines");
  pipeline_ = {device, pipeline, vkDestroyPipeline};
}

Pipeline::Pipeline(const Device& device, const GraphicsInfo& info)
    : stages_(stages_of(info)), layout_(make_layout(device, info.sets, stages_)) {
  Stages stages(info.constants);
  if (!info.vertex.empty()) stages.add(device, VK_SHADER_STAGE_VERTEX_BIT, info.vertex);
  for (const auto& [stage, code] : info.more_stages) stages.add(device, stage, code);
  if (!info.fragment.empty()) stages.add(device, VK_SHADER_STAGE_FRAGMENT_BIT, info.fragment);

  const VertexInput vertex_input(info.buffers);
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = info.topology,
      .primitiveRestartEnable = info.primitive_restart};
  const VkPipelineTessellationStateCreateInfo tessellation{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO, .patchControlPoints = info.patch_vertices};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  const VkPipelineRasterizationStateCreateInfo rasterization{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .pNext = info.rasterization_chain,
      .polygonMode = info.polygon_mode,
      .cullMode = info.cull,
      .frontFace = info.front_face,
      .depthBiasEnable = info.depth_bias_constant != 0 || info.depth_bias_slope != 0,
      .depthBiasConstantFactor = info.depth_bias_constant,
      .depthBiasSlopeFactor = info.depth_bias_slope,
      .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo multisample{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = info.samples};
  const bool has_depth = info.depth != VK_FORMAT_UNDEFINED;
  const VkPipelineDepthStencilStateCreateInfo depth_stencil{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = has_depth,
      .depthWriteEnable = has_depth && info.depth_write,
      .depthCompareOp = info.depth_compare,
      .stencilTestEnable = info.stencil != VK_FORMAT_UNDEFINED,
      .front = info.stencil_op,
      .back = info.stencil_op};
  const std::vector blends(info.colors.size(), info.blend);
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = uint32_t(blends.size()),
                                                  .pAttachments = blends.data()};
  std::vector<VkDynamicState> dynamic_states = info.dynamic;
  dynamic_states.push_back(VK_DYNAMIC_STATE_VIEWPORT);
  dynamic_states.push_back(VK_DYNAMIC_STATE_SCISSOR);
  const VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                 .dynamicStateCount = uint32_t(dynamic_states.size()),
                                                 .pDynamicStates = dynamic_states.data()};
  const VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                .colorAttachmentCount = uint32_t(info.colors.size()),
                                                .pColorAttachmentFormats = info.colors.data(),
                                                .depthAttachmentFormat = info.depth,
                                                .stencilAttachmentFormat = info.stencil};

  const VkGraphicsPipelineCreateInfo pipeline_info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                                   .pNext = info.render_pass ? nullptr : &rendering,
                                                   .stageCount = uint32_t(stages.infos().size()),
                                                   .pStages = stages.infos().data(),
                                                   .pVertexInputState = &vertex_input.state,
                                                   .pInputAssemblyState = &assembly,
                                                   .pTessellationState = &tessellation,
                                                   .pViewportState = &viewport,
                                                   .pRasterizationState = &rasterization,
                                                   .pMultisampleState = &multisample,
                                                   .pDepthStencilState = &depth_stencil,
                                                   .pColorBlendState = &blend,
                                                   .pDynamicState = &dynamic,
                                                   .layout = layout_,
                                                   .renderPass = info.render_pass,
                                                   .subpass = info.subpass};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateGraphicsPipelines(device, info.cache, 1, &pipeline_info, nullptr, &pipeline),
        "vkCreateGraphicsPipelines");
  pipeline_ = {device, pipeline, vkDestroyPipeline};
}

Pipeline::Pipeline(const Device& device, const RayInfo& info)
    : stages_(kRayStages), layout_(make_layout(device, info.sets, stages_)) {
  Stages stages(info.constants);
  const auto add = [&](VkShaderStageFlagBits stage, Spirv code) {
    if (code.empty()) return VK_SHADER_UNUSED_KHR;
    stages.add(device, stage, code);
    return uint32_t(stages.infos().size() - 1);
  };
  std::vector<VkRayTracingShaderGroupCreateInfoKHR> groups;
  const auto add_group = [&](VkShaderStageFlagBits stage, Spirv general, const HitGroup& hit = {}) {
    const VkRayTracingShaderGroupTypeKHR hit_type = hit.intersection.empty()
                                                        ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                                                        : VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR;
    groups.push_back({VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, nullptr,
                      general.empty() ? hit_type : VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, add(stage, general),
                      add(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, hit.closest),
                      add(VK_SHADER_STAGE_ANY_HIT_BIT_KHR, hit.any),
                      add(VK_SHADER_STAGE_INTERSECTION_BIT_KHR, hit.intersection)});
  };
  add_group(VK_SHADER_STAGE_RAYGEN_BIT_KHR, info.generation);
  for (const Spirv miss : info.misses) add_group(VK_SHADER_STAGE_MISS_BIT_KHR, miss);
  for (const HitGroup& hit : info.hits) add_group(VK_SHADER_STAGE_ALL, {}, hit);
  for (const Spirv callable : info.callables) add_group(VK_SHADER_STAGE_CALLABLE_BIT_KHR, callable);

  const VkRayTracingPipelineCreateInfoKHR pipeline_info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                                        .stageCount = uint32_t(stages.infos().size()),
                                                        .pStages = stages.infos().data(),
                                                        .groupCount = uint32_t(groups.size()),
                                                        .pGroups = groups.data(),
                                                        .maxPipelineRayRecursionDepth = info.recursion_depth,
                                                        .layout = layout_};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateRayTracingPipelinesKHR(device, VK_NULL_HANDLE, info.cache, 1, &pipeline_info, nullptr, &pipeline),
        "vkCreateRayTracingPipelinesKHR");
  pipeline_ = {device, pipeline, vkDestroyPipeline};
}

VkPipelineBindPoint Pipeline::bind_point() const {
  if (stages_ == kRayStages) return VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
  return stages_ == VK_SHADER_STAGE_COMPUTE_BIT ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS;
}

}  // namespace tachylite::support
