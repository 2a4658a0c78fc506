#include "base/error.h"
#include "icd/command_buffer.h"
#include "icd/entry_points.h"
#include "icd/graphics_state.h"

namespace tachylite::icd {
namespace {

constexpr const runtime::DrawState& kState = kInitialState.draw;

template <typename T>
void set_stencil(CommandBuffer& commands, VkStencilFaceFlags faces, T VkStencilOpState::* member, T value) {
  if ((faces & VK_STENCIL_FACE_FRONT_BIT) != 0) commands.set(kState.depth_stencil.front.*member, value);
  if ((faces & VK_STENCIL_FACE_BACK_BIT) != 0) commands.set(kState.depth_stencil.back.*member, value);
}

using Blend = VkPipelineColorBlendAttachmentState;

std::span<const Blend> blend_registers(uint32_t first, uint32_t count) {
  if (uint64_t{first} + count > kState.blend.attachments.size()) {
    fail("{} colour attachments from number {} on pass the limit of {}", count, first, kState.blend.attachments.size());
  }
  return std::span(kState.blend.attachments).subspan(first, count);
}

}  // namespace

void api::CmdSetPrimitiveTopology(CommandBuffer& commands, VkPrimitiveTopology topology) {
  commands.set(kState.input.topology, topology);
}

void api::CmdSetPrimitiveRestartEnable(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.input.primitive_restart, enable != VK_FALSE);
}

void api::CmdSetViewport(CommandBuffer& commands, uint32_t first, uint32_t count, const VkViewport* viewports) {
  commands.set(kState.viewport.viewports, first, {viewports, count});
}

void api::CmdSetViewportWithCount(CommandBuffer& commands, uint32_t count, const VkViewport* viewports) {
  CmdSetViewport(commands, 0, count, viewports);
  commands.set(kState.viewport.count, count);
}

void api::CmdSetScissor(CommandBuffer& commands, uint32_t first, uint32_t count, const VkRect2D* scissors) {
  commands.set(kState.viewport.scissors, first, {scissors, count});
}

// There must be as many scissors as viewports, so one count serves.
void api::CmdSetScissorWithCount(CommandBuffer& commands, uint32_t count, const VkRect2D* scissors) {
  CmdSetScissor(commands, 0, count, scissors);
}

void api::CmdSetRasterizerDiscardEnable(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.rasterization.discard, enable != VK_FALSE);
}

void api::CmdSetCullMode(CommandBuffer& commands, VkCullModeFlags mode) {
  commands.set(kState.rasterization.cull_mode, mode);
}

void api::CmdSetFrontFace(CommandBuffer& commands, VkFrontFace face) {
  commands.set(kState.rasterization.front_face, face);
}

void api::CmdSetLineWidth(CommandBuffer& commands, float width) {
  commands.set(kState.rasterization.line_width, width);
}

void api::CmdSetLineStippleEXT(CommandBuffer& commands, uint32_t factor, uint16_t pattern) {
  commands.set(kState.rasterization.stipple_factor, factor);
  commands.set(kState.rasterization.stipple_pattern, pattern);
}

void api::CmdSetPatchControlPointsEXT(CommandBuffer& commands, uint32_t count) {
  commands.set(kState.tessellation.patch_control_points, count);
}

void api::CmdSetDepthBiasEnable(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.rasterization.depth_bias, enable != VK_FALSE);
}

void api::CmdSetDepthBias(CommandBuffer& commands, float constant, float clamp, float slope) {
  commands.set(kState.rasterization.depth_bias_constant, constant);
  commands.set(kState.rasterization.depth_bias_clamp, clamp);
  commands.set(kState.rasterization.depth_bias_slope, slope);
}

void api::CmdSetDepthTestEnable(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.depth_stencil.depth_test, enable != VK_FALSE);
}

void api::CmdSetDepthWriteEnable(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.depth_stencil.depth_write, enable != VK_FALSE);
}

void api::CmdSetDepthCompareOp(CommandBuffer& commands, VkCompareOp compare) {
  commands.set(kState.depth_stencil.depth_compare, compare);
}

void api::CmdSetDepthBoundsTestEnable(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.depth_stencil.depth_bounds_test, enable != VK_FALSE);
}

void api::CmdSetDepthBounds(CommandBuffer& commands, float min, float max) {
  commands.set(kState.depth_stencil.min_depth_bounds, min);
  commands.set(kState.depth_stencil.max_depth_bounds, max);
}

void api::CmdSetStencilTestEnable(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.depth_stencil.stencil_test, enable != VK_FALSE);
}

void api::CmdSetStencilOp(CommandBuffer& commands, VkStencilFaceFlags faces, VkStencilOp on_fail, VkStencilOp on_pass,
                          VkStencilOp on_depth_fail, VkCompareOp compare) {
  set_stencil(commands, faces, &VkStencilOpState::failOp, on_fail);
  set_stencil(commands, faces, &VkStencilOpState::passOp, on_pass);
  set_stencil(commands, faces, &VkStencilOpState::depthFailOp, on_depth_fail);
  set_stencil(commands, faces, &VkStencilOpState::compareOp, compare);
}

void api::CmdSetStencilCompareMask(CommandBuffer& commands, VkStencilFaceFlags faces, uint32_t mask) {
  set_stencil(commands, faces, &VkStencilOpState::compareMask, mask);
}

void api::CmdSetStencilWriteMask(CommandBuffer& commands, VkStencilFaceFlags faces, uint32_t mask) {
  set_stencil(commands, faces, &VkStencilOpState::writeMask, mask);
}

void api::CmdSetStencilReference(CommandBuffer& commands, VkStencilFaceFlags faces, uint32_t reference) {
  set_stencil(commands, faces, &VkStencilOpState::reference, reference);
}

void api::CmdSetLogicOpEXT(CommandBuffer& commands, VkLogicOp operation) {
  commands.set(kState.blend.logic_op, operation);
}

void api::CmdSetBlendConstants(CommandBuffer& commands, const float constants[4]) {
  commands.set(kState.blend.constants, 0, {constants, 4});
}

void api::CmdSetVertexInputEXT(CommandBuffer& commands, uint32_t binding_count,
                               const VkVertexInputBindingDescription2EXT* bindings, uint32_t attribute_count,
                               const VkVertexInputAttributeDescription2EXT* attributes) {
  runtime::VertexInputState state;
  for (const auto& binding : std::span(bindings, binding_count)) {
    set_vertex_binding(state, binding.binding, {binding.stride, binding.inputRate, binding.divisor});
  }
  for (const auto& attribute : std::span(attributes, attribute_count)) {
    set_vertex_attribute(state, attribute.location, {attribute.format, attribute.binding, attribute.offset});
  }
  commands.set(kState.input.bindings, state.bindings);
  commands.set(kState.input.attributes, state.attributes);
}

void api::CmdSetTessellationDomainOriginEXT(CommandBuffer& commands, VkTessellationDomainOrigin origin) {
  commands.set(kState.tessellation.domain_origin, origin);
}

void api::CmdSetDepthClipNegativeOneToOneEXT(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.viewport.negative_one_to_one, enable != VK_FALSE);
}

void api::CmdSetDepthClampEnableEXT(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.rasterization.depth_clamp, enable != VK_FALSE);
}

void api::CmdSetDepthClipEnableEXT(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.rasterization.depth_clip, enable != VK_FALSE ? runtime::DepthClip::on : runtime::DepthClip::off);
}

void api::CmdSetPolygonModeEXT(CommandBuffer& commands, VkPolygonMode mode) {
  commands.set(kState.rasterization.polygon_mode, mode);
}

void api::CmdSetRasterizationStreamEXT(CommandBuffer& commands, uint32_t stream) {
  commands.set(kState.rasterization.stream, stream);
}

void api::CmdSetProvokingVertexModeEXT(CommandBuffer& commands, VkProvokingVertexModeEXT mode) {
  commands.set(kState.rasterization.provoking_vertex_last, mode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT);
}

void api::CmdSetLineRasterizationModeEXT(CommandBuffer& commands, VkLineRasterizationModeEXT mode) {
  commands.set(kState.rasterization.line_mode, mode);
}

void api::CmdSetLineStippleEnableEXT(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.rasterization.line_stipple, enable != VK_FALSE);
}

void api::CmdSetRasterizationSamplesEXT(CommandBuffer& commands, VkSampleCountFlagBits samples) {
  commands.set(kState.multisample.samples, samples);
}

void api::CmdSetSampleMaskEXT(CommandBuffer& commands, VkSampleCountFlagBits, const VkSampleMask* mask) {
  commands.set(kState.multisample.sample_mask, mask != nullptr ? *mask : ~0U);
}

void api::CmdSetAlphaToCoverageEnableEXT(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.multisample.alpha_to_coverage, enable != VK_FALSE);
}

void api::CmdSetAlphaToOneEnableEXT(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.multisample.alpha_to_one, enable != VK_FALSE);
}

void api::CmdSetLogicOpEnableEXT(CommandBuffer& commands, VkBool32 enable) {
  commands.set(kState.blend.logic_op_enable, enable != VK_FALSE);
}

void api::CmdSetColorWriteEnableEXT(CommandBuffer& commands, uint32_t count, const VkBool32* enables) {
  commands.set(kState.blend.written_attachments, mask_of({enables, count}));
}

void api::CmdSetColorBlendEnableEXT(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBool32* enables) {
  for (const Blend& attachment : blend_registers(first, count)) commands.set(attachment.blendEnable, *enables++);
}

void api::CmdSetColorWriteMaskEXT(CommandBuffer& commands, uint32_t first, uint32_t count,
                                  const VkColorComponentFlags* masks) {
  for (const Blend& attachment : blend_registers(first, count)) commands.set(attachment.colorWriteMask, *masks++);
}

void api::CmdSetColorBlendEquationEXT(CommandBuffer& commands, uint32_t first, uint32_t count,
                                      const VkColorBlendEquationEXT* equations) {
  for (const Blend& attachment : blend_registers(first, count)) {
    const VkColorBlendEquationEXT& equation = *equations++;
    commands.set(attachment.srcColorBlendFactor, equation.srcColorBlendFactor);
    commands.set(attachment.dstColorBlendFactor, equation.dstColorBlendFactor);
    commands.set(attachment.colorBlendOp, equation.colorBlendOp);
    commands.set(attachment.srcAlphaBlendFactor, equation.srcAlphaBlendFactor);
    commands.set(attachment.dstAlphaBlendFactor, equation.dstAlphaBlendFactor);
    commands.set(attachment.alphaBlendOp, equation.alphaBlendOp);
  }
}

}  // namespace tachylite::icd
