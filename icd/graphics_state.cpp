#include "icd/graphics_state.h"

#include <array>
#include <cstring>

#include "base/error.h"
#include "hw/abi/format.h"
#include "icd/render_pass.h"
#include "icd/shader_stages.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

/// Only its members' places matter.
constexpr const runtime::DrawState& kState = runtime::kInitialState.draw;

constexpr VkFlags kInputPart = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
constexpr VkFlags kGeometryPart = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
constexpr VkFlags kFragmentPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
constexpr VkFlags kOutputPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

/// Calls `visit(part, range)` for all of a DrawState.
template <typename Visit>
void for_each_member(const Visit& visit) {
  const auto in_part = [&](VkFlags part, const auto&... members) { (visit(part, runtime::range_of(members)), ...); };
  const runtime::MultisampleState& multisample = kState.multisample;
  in_part(kInputPart, kState.input);
  in_part(kGeometryPart, kState.tessellation, kState.viewport, kState.rasterization);
  in_part(kFragmentPart, kState.depth_stencil, multisample.min_sample_shading);
  in_part(kOutputPart, kState.blend, multisample.samples, multisample.sample_mask, multisample.alpha_to_coverage,
          multisample.alpha_to_one);
  for (const StageKind& kind : kStageKinds) {
    if (kind.program == nullptr) continue;
    in_part(kind.flag == VK_SHADER_STAGE_FRAGMENT_BIT ? kFragmentPart : kGeometryPart, kState.*kind.program);
  }
}

VkFlags parts_of(const VkGraphicsPipelineCreateInfo& info) {
  if (const auto* given = find_in_chain<VkGraphicsPipelineLibraryCreateInfoEXT>(info.pNext)) return given->flags;
  const auto* linked = find_in_chain<VkPipelineLibraryCreateInfoKHR>(info.pNext);
  if ((info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0 || (linked != nullptr && linked->libraryCount != 0))
    return 0;
  return kInputPart | kGeometryPart | kFragmentPart | kOutputPart;
}

void check_limit(uint64_t count, size_t limit, const char* what) {
  if (count > limit) fail("the pipeline needs {} {}, and the limit is {}", count, what, limit);
}

void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info, runtime::VertexInputState& state) {
  for (const auto& binding : std::span(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    set_vertex_binding(state, binding.binding, {binding.stride, binding.inputRate});
  }
  for (const auto& attribute : std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    set_vertex_attribute(state, attribute.location, {attribute.format, attribute.binding, attribute.offset});
  }
  if (const auto* divisors = find_in_chain<VkPipelineVertexInputDivisorStateCreateInfoEXT>(info.pNext)) {
    for (const auto& each : std::span(divisors->pVertexBindingDivisors, divisors->vertexBindingDivisorCount)) {
      check_limit(uint64_t{each.binding} + 1, state.bindings.size(), "vertex bindings");
      state.bindings[each.binding].divisor = each.divisor;
    }
  }
}

runtime::TessellationState read_tessellation(const VkPipelineTessellationStateCreateInfo& info) {
  runtime::TessellationState state = {.patch_control_points = info.patchControlPoints};
  if (const auto* origin = find_in_chain<VkPipelineTessellationDomainOriginStateCreateInfo>(info.pNext)) {
    state.domain_origin = origin->domainOrigin;
  }
  return state;
}

void read_input_assembly(const VkPipelineInputAssemblyStateCreateInfo& info, runtime::VertexInputState& state) {
  state.topology = info.topology;
  state.primitive_restart = info.primitiveRestartEnable != VK_FALSE;
}

void read_viewports(const VkPipelineViewportStateCreateInfo& info, const DynamicState& dynamic,
                    runtime::ViewportState& state) {
  if (!dynamic.has(kState.viewport.count)) {
    check_limit(info.viewportCount, state.viewports.size(), "viewports");
    state.count = info.viewportCount;
  }
  if (!dynamic.has(kState.viewport.viewports)) std::copy_n(info.pViewports, info.viewportCount, state.viewports.data());
  if (!dynamic.has(kState.viewport.scissors)) {
    check_limit(info.scissorCount, state.scissors.size(), "scissors");
    std::copy_n(info.pScissors, info.scissorCount, state.scissors.data());
  }
  if (const auto* control = find_in_chain<VkPipelineViewportDepthClipControlCreateInfoEXT>(info.pNext)) {
    state.negative_one_to_one = control->negativeOneToOne != VK_FALSE;
  }
}

void read_rasterization_extensions(const void* chain, runtime::RasterizationState& state) {
  if (const auto* clip = find_in_chain<VkPipelineRasterizationDepthClipStateCreateInfoEXT>(chain)) {
    state.depth_clip = clip->depthClipEnable != VK_FALSE ? runtime::DepthClip::on : runtime::DepthClip::off;
  }
  if (const auto* provoking = find_in_chain<VkPipelineRasterizationProvokingVertexStateCreateInfoEXT>(chain)) {
    state.provoking_vertex_last = provoking->provokingVertexMode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
  }
  if (const auto* lines = find_in_chain<VkPipelineRasterizationLineStateCreateInfoEXT>(chain)) {
    state.line_mode = lines->lineRasterizationMode;
    state.line_stipple = lines->stippledLineEnable != VK_FALSE;
    state.stipple_pattern = lines->lineStipplePattern;
    state.stipple_factor = lines->lineStippleFactor;
  }
  if (const auto* stream = find_in_chain<VkPipelineRasterizationStateStreamCreateInfoEXT>(chain)) {
    state.stream = stream->rasterizationStream;
  }
}

runtime::RasterizationState read_rasterization(const VkPipelineRasterizationStateCreateInfo& info) {
  runtime::RasterizationState state = {.discard = info.rasterizerDiscardEnable != VK_FALSE,
                                       .depth_clamp = info.depthClampEnable != VK_FALSE,
                                       .depth_bias = info.depthBiasEnable != VK_FALSE,
                                       .polygon_mode = info.polygonMode,
                                       .cull_mode = info.cullMode,
                                       .front_face = info.frontFace,
                                       .depth_bias_constant = info.depthBiasConstantFactor,
                                       .depth_bias_clamp = info.depthBiasClamp,
                                       .depth_bias_slope = info.depthBiasSlopeFactor,
                                       .line_width = info.lineWidth};
  read_rasterization_extensions(info.pNext, state);
  return state;
}

runtime::MultisampleState read_multisample(const VkPipelineMultisampleStateCreateInfo& info,
                                           const DynamicState& dynamic) {
  const bool has_mask = !dynamic.has(kState.multisample.sample_mask) && info.pSampleMask != nullptr;
  if (!dynamic.has(kState.multisample.samples)) check_limit(info.rasterizationSamples, abi::kMaxSamples, "samples");
  return {.samples = static_cast<uint32_t>(info.rasterizationSamples),
          .sample_mask = has_mask ? *info.pSampleMask : ~0U,
          .min_sample_shading = info.sampleShadingEnable != VK_FALSE ? info.minSampleShading : 0,
          .alpha_to_coverage = info.alphaToCoverageEnable != VK_FALSE,
          .alpha_to_one = info.alphaToOneEnable != VK_FALSE};
}

runtime::DepthStencilState read_depth_stencil(const VkPipelineDepthStencilStateCreateInfo& info) {
  return {.depth_test = info.depthTestEnable != VK_FALSE,
          .depth_write = info.depthWriteEnable != VK_FALSE,
          .depth_bounds_test = info.depthBoundsTestEnable != VK_FALSE,
          .stencil_test = info.stencilTestEnable != VK_FALSE,
          .depth_compare = info.depthCompareOp,
          .min_depth_bounds = info.minDepthBounds,
          .max_depth_bounds = info.maxDepthBounds,
          .front = info.front,
          .back = info.back};
}

runtime::BlendState read_blend(const VkPipelineColorBlendStateCreateInfo& info, const DynamicState& dynamic) {
  runtime::BlendState state = {.logic_op_enable = info.logicOpEnable != VK_FALSE, .logic_op = info.logicOp};
  const VkPipelineColorBlendAttachmentState& any = kState.blend.attachments[0];
  if (!dynamic.has(any.blendEnable) || !dynamic.has(any.colorBlendOp) || !dynamic.has(any.colorWriteMask)) {
    check_limit(info.attachmentCount, state.attachments.size(), "colour attachments");
    std::copy_n(info.pAttachments, info.attachmentCount, state.attachments.data());
  }
  const auto* writes = find_in_chain<VkPipelineColorWriteCreateInfoEXT>(info.pNext);
  if (writes != nullptr && !dynamic.has(kState.blend.written_attachments)) {
    state.written_attachments = mask_of({writes->pColorWriteEnables, writes->attachmentCount});
  }
  std::ranges::copy(info.blendConstants, state.constants.data());
  return state;
}

struct AttachmentKinds {
  bool color = false;
  bool depth_stencil = false;
};

AttachmentKinds attachment_kinds(const VkGraphicsPipelineCreateInfo& info) {
  if (const RenderPass* pass = from_handle(info.renderPass)) {
    const RenderPass::Subpass& subpass = pass->subpass(info.subpass);
    return {std::ranges::any_of(subpass.colors, &RenderPass::Use::exists), subpass.depth_stencil.exists()};
  }
  // Without the output part the formats are not known yet.
  if ((parts_of(info) & kOutputPart) == 0) return {.depth_stencil = true};
  const auto* rendering = find_in_chain<VkPipelineRenderingCreateInfo>(info.pNext);
  if (rendering == nullptr) return {};
  return {rendering->colorAttachmentCount != 0, rendering->depthAttachmentFormat != VK_FORMAT_UNDEFINED ||
                                                    rendering->stencilAttachmentFormat != VK_FORMAT_UNDEFINED};
}

VkShaderStageFlags stage_flags(const VkGraphicsPipelineCreateInfo& info) {
  VkShaderStageFlags flags = 0;
  for (const VkPipelineShaderStageCreateInfo& stage : stages_of(info)) flags |= stage.stage;
  return flags;
}

bool always_discards(const GraphicsState& state) {
  return state.draw.rasterization.discard && !state.dynamic.has(kState.rasterization.discard);
}

void read_input_part(const VkGraphicsPipelineCreateInfo& info, GraphicsState& state) {
  if ((stage_flags(info) & VK_SHADER_STAGE_MESH_BIT_EXT) != 0) return;
  if (info.pVertexInputState != nullptr && !state.dynamic.has(kState.input.attributes)) {
    read_vertex_input(*info.pVertexInputState, state.draw.input);
  }
  if (info.pInputAssemblyState != nullptr) read_input_assembly(*info.pInputAssemblyState, state.draw.input);
}

void read_geometry_part(const VkGraphicsPipelineCreateInfo& info, GraphicsState& state) {
  if ((stage_flags(info) & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) != 0 && info.pTessellationState != nullptr) {
    state.draw.tessellation = read_tessellation(*info.pTessellationState);
  }
  if (info.pRasterizationState != nullptr) state.draw.rasterization = read_rasterization(*info.pRasterizationState);
  if (!always_discards(state) && info.pViewportState != nullptr) {
    read_viewports(*info.pViewportState, state.dynamic, state.draw.viewport);
  }
}

void read_fragment_and_output_parts(const VkGraphicsPipelineCreateInfo& info, GraphicsState& state) {
  if (info.pMultisampleState != nullptr)
    state.draw.multisample = read_multisample(*info.pMultisampleState, state.dynamic);
  const AttachmentKinds attachments = attachment_kinds(info);
  if ((state.parts & kFragmentPart) != 0 && attachments.depth_stencil && info.pDepthStencilState != nullptr) {
    state.draw.depth_stencil = read_depth_stencil(*info.pDepthStencilState);
  }
  if ((state.parts & kOutputPart) != 0 && attachments.color && info.pColorBlendState != nullptr) {
    state.draw.blend = read_blend(*info.pColorBlendState, state.dynamic);
  }
  // Binding must not disturb the state whose description is ignored.
  if (!attachments.depth_stencil) state.dynamic.mark(kState.depth_stencil);
  if (!attachments.color) state.dynamic.mark(kState.blend);
}

}  // namespace

void GraphicsState::take_parts(const GraphicsState& other, VkGraphicsPipelineLibraryFlagsEXT wanted) {
  parts |= wanted;
  for_each_member([&](VkFlags part, runtime::StateRange range) {
    if ((part & wanted) == 0) return;
    std::memcpy(reinterpret_cast<std::byte*>(&draw) + range.offset_bytes,
                reinterpret_cast<const std::byte*>(&other.draw) + range.offset_bytes, range.size_bytes);
    dynamic.copy_from(other.dynamic, range);
  });
}

void GraphicsState::read(const VkGraphicsPipelineCreateInfo& info) {
  GraphicsState own = {.parts = parts_of(info)};
  if (own.parts == 0) return;
  own.dynamic = DynamicState(info.pDynamicState);
  if ((own.parts & kInputPart) != 0) read_input_part(info, own);
  if ((own.parts & kGeometryPart) != 0) read_geometry_part(info, own);
  if ((own.parts & (kFragmentPart | kOutputPart)) != 0 && !always_discards(own) && !always_discards(*this)) {
    read_fragment_and_output_parts(info, own);
  }
  take_parts(own, own.parts);
}

std::vector<runtime::StateRange> GraphicsState::static_ranges() const {
  // State that a pipeline has no use for is left as it is.
  DynamicState kept = dynamic;
  if (draw.mesh != nullptr) kept.mark(kState.input);
  if (draw.tess_control == nullptr) kept.mark(kState.tessellation);
  if (always_discards(*this)) kept.mark(kState.viewport, kState.depth_stencil, kState.multisample, kState.blend);
  return kept.complement();
}

std::span<const VkPipelineShaderStageCreateInfo> stages_of(const VkGraphicsPipelineCreateInfo& info) {
  if ((parts_of(info) & (kGeometryPart | kFragmentPart)) == 0) return {};
  return {info.pStages, info.stageCount};
}

void set_vertex_binding(runtime::VertexInputState& state, uint32_t binding, const runtime::VertexBinding& description) {
  check_limit(uint64_t{binding} + 1, state.bindings.size(), "vertex bindings");
  state.bindings[binding] = description;
}

void set_vertex_attribute(runtime::VertexInputState& state, uint32_t location,
                          const runtime::VertexAttribute& attribute) {
  check_limit(uint64_t{location} + 1, state.attributes.size(), "vertex attributes");
  check_limit(uint64_t{attribute.binding} + 1, state.bindings.size(), "vertex bindings");
  if ((abi::buffer_features(attribute.format) & VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT) == 0) {
    fail("vertex attributes of VkFormat {} are not supported", static_cast<int>(attribute.format));
  }
  state.attributes[location] = attribute;
}

uint32_t mask_of(std::span<const VkBool32> flags) {
  uint32_t mask = 0;
  for (size_t index = 0; index < std::min<size_t>(flags.size(), 32); ++index) {
    if (flags[index] != VK_FALSE) mask |= 1U << index;
  }
  return mask;
}

}  // namespace tachylite::icd
