#include "icd/graphics_state.h"

#include <array>

#include "base/error.h"
#include "hw/abi/format.h"
#include "icd/render_pass.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

/// Only its members' places matter.
constexpr const runtime::DrawState& kState = runtime::kInitialState.draw;

/// The bytes of a DrawState that a pipeline leaves to commands.
class DynamicState {
 public:
  explicit DynamicState(const VkPipelineDynamicStateCreateInfo* info) {
    if (info == nullptr) return;
    for (const VkDynamicState state : std::span(info->pDynamicStates, info->dynamicStateCount)) add(state);
  }

  template <typename T>
  bool has(const T& member) const {
    return bytes_[runtime::range_of(member).offset_bytes];
  }

  std::vector<runtime::StateRange> complement() const {
    std::vector<runtime::StateRange> ranges;
    for (auto begin = std::ranges::find(bytes_, false); begin != bytes_.end();) {
      const auto end = std::find(begin, bytes_.end(), true);
      ranges.push_back({static_cast<uint32_t>(begin - bytes_.begin()), static_cast<uint32_t>(end - begin)});
      begin = std::find(end, bytes_.end(), false);
    }
    return ranges;
  }

 private:
  template <typename... T>
  void mark(const T&... members) {
    (std::fill_n(&bytes_[runtime::range_of(members).offset_bytes], sizeof members, true), ...);
  }

  template <typename... T>
  void mark_both_faces(T VkStencilOpState::*... members) {
    mark(kState.depth_stencil.front.*members..., kState.depth_stencil.back.*members...);
  }

  void add(VkDynamicState state);

  std::array<bool, sizeof(runtime::DrawState)> bytes_{};
};

void DynamicState::add(VkDynamicState state) {
  const auto& raster = kState.rasterization;
  const auto& depth = kState.depth_stencil;
  switch (state) {
    case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
      for (const runtime::VertexBinding& binding : kState.input.bindings) mark(binding.stride_bytes);
      return;
    case VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY: return mark(kState.input.topology);
    case VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE: return mark(kState.input.primitive_restart);
    case VK_DYNAMIC_STATE_VIEWPORT: return mark(kState.viewport.viewports);
    case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT: return mark(kState.viewport.viewports, kState.viewport.count);
    case VK_DYNAMIC_STATE_SCISSOR:
    case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT: return mark(kState.viewport.scissors);
    case VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE: return mark(raster.discard);
    case VK_DYNAMIC_STATE_CULL_MODE: return mark(raster.cull_mode);
    case VK_DYNAMIC_STATE_FRONT_FACE: return mark(raster.front_face);
    case VK_DYNAMIC_STATE_LINE_WIDTH: return mark(raster.line_width);
    case VK_DYNAMIC_STATE_LINE_STIPPLE_EXT: return mark(raster.stipple_factor, raster.stipple_pattern);
    case VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT: return mark(kState.tessellation.patch_control_points);
    case VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE: return mark(raster.depth_bias);
    case VK_DYNAMIC_STATE_DEPTH_BIAS:
      return mark(raster.depth_bias_constant, raster.depth_bias_clamp, raster.depth_bias_slope);
    case VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE: return mark(depth.depth_test);
    case VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE: return mark(depth.depth_write);
    case VK_DYNAMIC_STATE_DEPTH_COMPARE_OP: return mark(depth.depth_compare);
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE: return mark(depth.depth_bounds_test);
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS: return mark(depth.min_depth_bounds, depth.max_depth_bounds);
    case VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE: return mark(depth.stencil_test);
    case VK_DYNAMIC_STATE_STENCIL_OP:
      return mark_both_faces(&VkStencilOpState::failOp, &VkStencilOpState::passOp, &VkStencilOpState::depthFailOp,
                             &VkStencilOpState::compareOp);
    case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK: return mark_both_faces(&VkStencilOpState::compareMask);
    case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK: return mark_both_faces(&VkStencilOpState::writeMask);
    case VK_DYNAMIC_STATE_STENCIL_REFERENCE: return mark_both_faces(&VkStencilOpState::reference);
    case VK_DYNAMIC_STATE_LOGIC_OP_EXT: return mark(kState.blend.logic_op);
    case VK_DYNAMIC_STATE_BLEND_CONSTANTS: return mark(kState.blend.constants);
    default: fail("VkDynamicState {} is not supported", static_cast<int>(state));
  }
}

void check_limit(uint64_t count, size_t limit, const char* what) {
  if (count > limit) fail("the pipeline needs {} {}, and the limit is {}", count, what, limit);
}

void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info, runtime::VertexInputState& state) {
  for (const auto& binding : std::span(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    check_limit(uint64_t{binding.binding} + 1, state.bindings.size(), "vertex bindings");
    state.bindings[binding.binding] = {binding.stride, binding.inputRate};
  }
  for (const auto& attribute : std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    check_limit(uint64_t{attribute.location} + 1, state.attributes.size(), "vertex attributes");
    check_limit(uint64_t{attribute.binding} + 1, state.bindings.size(), "vertex bindings");
    if ((abi::buffer_features(attribute.format) & VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT) == 0) {
      fail("vertex attributes of VkFormat {} are not supported", static_cast<int>(attribute.format));
    }
    state.attributes[attribute.location] = {attribute.format, attribute.binding, attribute.offset};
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
  check_limit(std::max(info.viewportCount, info.scissorCount), state.viewports.size(), "viewports");
  state.count = info.viewportCount;
  if (!dynamic.has(kState.viewport.viewports)) std::copy_n(info.pViewports, info.viewportCount, state.viewports.data());
  if (!dynamic.has(kState.viewport.scissors)) std::copy_n(info.pScissors, info.scissorCount, state.scissors.data());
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

runtime::MultisampleState read_multisample(const VkPipelineMultisampleStateCreateInfo& info) {
  check_limit(info.rasterizationSamples, abi::kMaxSamples, "samples");
  return {.samples = static_cast<uint32_t>(info.rasterizationSamples),
          .sample_mask = info.pSampleMask != nullptr ? *info.pSampleMask : ~0U,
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

runtime::BlendState read_blend(const VkPipelineColorBlendStateCreateInfo& info) {
  runtime::BlendState state = {.logic_op_enable = info.logicOpEnable != VK_FALSE, .logic_op = info.logicOp};
  check_limit(info.attachmentCount, state.attachments.size(), "colour attachments");
  std::copy_n(info.pAttachments, info.attachmentCount, state.attachments.data());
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
  const auto* rendering = find_in_chain<VkPipelineRenderingCreateInfo>(info.pNext);
  if (rendering == nullptr) return {};
  return {rendering->colorAttachmentCount != 0, rendering->depthAttachmentFormat != VK_FORMAT_UNDEFINED ||
                                                    rendering->stencilAttachmentFormat != VK_FORMAT_UNDEFINED};
}

}  // namespace

GraphicsState read_graphics_state(const VkGraphicsPipelineCreateInfo& info) {
  const DynamicState dynamic(info.pDynamicState);
  GraphicsState result = {.static_ranges = dynamic.complement()};
  runtime::DrawState& state = result.draw;
  VkShaderStageFlags stages = 0;
  for (const auto& stage : std::span(info.pStages, info.stageCount)) stages |= stage.stage;
  // State that the stages do not use may point anywhere.
  if ((stages & VK_SHADER_STAGE_MESH_BIT_EXT) == 0) {
    if (info.pVertexInputState != nullptr) read_vertex_input(*info.pVertexInputState, state.input);
    if (info.pInputAssemblyState != nullptr) read_input_assembly(*info.pInputAssemblyState, state.input);
  }
  if ((stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) != 0 && info.pTessellationState != nullptr) {
    state.tessellation = read_tessellation(*info.pTessellationState);
  }
  if (info.pRasterizationState != nullptr) state.rasterization = read_rasterization(*info.pRasterizationState);
  if (state.rasterization.discard && !dynamic.has(kState.rasterization.discard)) return result;

  if (info.pViewportState != nullptr) read_viewports(*info.pViewportState, dynamic, state.viewport);
  if (info.pMultisampleState != nullptr) state.multisample = read_multisample(*info.pMultisampleState);
  const AttachmentKinds attachments = attachment_kinds(info);
  if (attachments.depth_stencil && info.pDepthStencilState != nullptr) {
    state.depth_stencil = read_depth_stencil(*info.pDepthStencilState);
  }
  if (attachments.color && info.pColorBlendState != nullptr) state.blend = read_blend(*info.pColorBlendState);
  return result;
}

}  // namespace tachylite::icd
