// Which of a DrawState's members each VkDynamicState stands for. commands/dynamic_state.cpp sets them.
#include "base/error.h"
#include "icd/graphics_state.h"

namespace tachylite::icd {
namespace {

/// Only its members' places matter.
constexpr const runtime::DrawState& kState = runtime::kInitialState.draw;

}  // namespace

DynamicState::DynamicState(const VkPipelineDynamicStateCreateInfo* info) {
  if (info == nullptr) return;
  for (const VkDynamicState state : std::span(info->pDynamicStates, info->dynamicStateCount)) add(state);
}

std::vector<runtime::StateRange> DynamicState::complement() const {
  std::vector<runtime::StateRange> ranges;
  for (auto begin = std::ranges::find(bytes_, false); begin != bytes_.end();) {
    const auto end = std::find(begin, bytes_.end(), true);
    ranges.push_back({static_cast<uint32_t>(begin - bytes_.begin()), static_cast<uint32_t>(end - begin)});
    begin = std::find(end, bytes_.end(), false);
  }
  return ranges;
}

void DynamicState::add(VkDynamicState state) {
  const auto& raster = kState.rasterization;
  const auto& depth = kState.depth_stencil;
  const auto mark_both_faces = [&](auto... members) { mark(depth.front.*members..., depth.back.*members...); };
  using Blend = VkPipelineColorBlendAttachmentState;
  const auto mark_each_attachment = [&](auto... members) {
    for (const Blend& attachment : kState.blend.attachments) mark(attachment.*members...);
  };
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
    case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT: return mark(kState.input.attributes, kState.input.bindings);
    case VK_DYNAMIC_STATE_TESSELLATION_DOMAIN_ORIGIN_EXT: return mark(kState.tessellation.domain_origin);
    case VK_DYNAMIC_STATE_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT: return mark(kState.viewport.negative_one_to_one);
    case VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT: return mark(raster.depth_clamp);
    case VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT: return mark(raster.depth_clip);
    case VK_DYNAMIC_STATE_POLYGON_MODE_EXT: return mark(raster.polygon_mode);
    case VK_DYNAMIC_STATE_RASTERIZATION_STREAM_EXT: return mark(raster.stream);
    case VK_DYNAMIC_STATE_PROVOKING_VERTEX_MODE_EXT: return mark(raster.provoking_vertex_last);
    case VK_DYNAMIC_STATE_LINE_RASTERIZATION_MODE_EXT: return mark(raster.line_mode);
    case VK_DYNAMIC_STATE_LINE_STIPPLE_ENABLE_EXT: return mark(raster.line_stipple);
    case VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT: return mark(kState.multisample.samples);
    case VK_DYNAMIC_STATE_SAMPLE_MASK_EXT: return mark(kState.multisample.sample_mask);
    case VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT: return mark(kState.multisample.alpha_to_coverage);
    case VK_DYNAMIC_STATE_ALPHA_TO_ONE_ENABLE_EXT: return mark(kState.multisample.alpha_to_one);
    case VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT: return mark(kState.blend.logic_op_enable);
    case VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT: return mark(kState.blend.written_attachments);
    case VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT: return mark_each_attachment(&Blend::blendEnable);
    case VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT: return mark_each_attachment(&Blend::colorWriteMask);
    case VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT:
      return mark_each_attachment(&Blend::srcColorBlendFactor, &Blend::dstColorBlendFactor, &Blend::colorBlendOp,
                                  &Blend::srcAlphaBlendFactor, &Blend::dstAlphaBlendFactor, &Blend::alphaBlendOp);
    default: fail("VkDynamicState {} is not supported", static_cast<int>(state));
  }
}

}  // namespace tachylite::icd
