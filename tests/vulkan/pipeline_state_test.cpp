// State that comes from elsewhere than one whole pipeline: from libraries, from commands, and from a buffer.
#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

struct StateFeatures {
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT library{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  VkPhysicalDeviceVertexInputDynamicStateFeaturesEXT input{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_INPUT_DYNAMIC_STATE_FEATURES_EXT, &library, VK_TRUE};
  VkPhysicalDeviceColorWriteEnableFeaturesEXT writes{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COLOR_WRITE_ENABLE_FEATURES_EXT,
                                                     &input, VK_TRUE};
  VkPhysicalDeviceConditionalRenderingFeaturesEXT conditional{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, &writes, VK_TRUE};
  VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, &conditional, VK_TRUE, VK_TRUE};
  VkPhysicalDeviceExtendedDynamicState3FeaturesEXT first{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT,
      .pNext = &feedback,
      .extendedDynamicState3ColorBlendEnable = VK_TRUE,
      .extendedDynamicState3ColorBlendEquation = VK_TRUE,
      .extendedDynamicState3ColorWriteMask = VK_TRUE,
      .extendedDynamicState3RasterizationStream = VK_TRUE};
};

class PipelineState : StateFeatures, public CanvasTest {
 protected:
  PipelineState()
      : CanvasTest({.extension_features = &first,
                    .extensions = {"VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library",
                                   "VK_EXT_vertex_input_dynamic_state", "VK_EXT_color_write_enable",
                                   "VK_EXT_conditional_rendering", "VK_EXT_extended_dynamic_state3",
                                   "VK_EXT_transform_feedback"}}) {
    size_ = 4;
  }

  Owned<VkPipeline> create(VkGraphicsPipelineCreateInfo info) const {
    info.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO;
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "creating a pipeline");
    return {device_, pipeline, vkDestroyPipeline};
  }

  Owned<VkPipeline> create_library(VkFlags part, VkGraphicsPipelineCreateInfo info) const {
    VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0,
                                            info.pColorBlendState != nullptr ? 1u : 0u, &kBytes};
    const VkGraphicsPipelineLibraryCreateInfoEXT parts{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                       &rendering, part};
    info.pNext = &parts;
    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    return create(info);
  }

  void set_vertex_layout(Commands& commands) const {
    const VkVertexInputBindingDescription2EXT binding{VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT,
                                                      nullptr,
                                                      0,
                                                      sizeof(Vertex),
                                                      VK_VERTEX_INPUT_RATE_VERTEX,
                                                      1};
    constexpr VkStructureType kType = VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT;
    const VkVertexInputAttributeDescription2EXT attributes[] = {{kType, nullptr, 0, 0, kFloats, 0},
                                                                {kType, nullptr, 1, 0, kFloats, sizeof(Vec4)}};
    vkCmdSetVertexInputEXT(commands, 1, &binding, 2, attributes);
  }

  Vertices column(float x, const Vec4& color) const { return rectangle(x, 0, x + 1, 4, color); }
};

VkPipelineDynamicStateCreateInfo dynamic_states(std::span<const VkDynamicState> states) {
  return {VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, uint32_t(states.size()), states.data()};
}

TEST_F(PipelineState, EachLibraryGivesItsOwnPart) {
  const auto layout =
      device_.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO});
  const auto vertex = make_shader_module(device_, shaders::kPlainVert);
  const auto fragment = make_shader_module(device_, shaders::kPlainFrag);
  const VkPipelineShaderStageCreateInfo stages[] = {
      {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_VERTEX_BIT, vertex, "main"},
      {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_FRAGMENT_BIT, fragment,
       "main"}};
  const VkPipelineVertexInputStateCreateInfo no_input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                        nullptr, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport whole_view{0, 0, 4, 4, 0, 1};
  const VkRect2D left_half{{0, 0}, {2, 4}};
  const VkPipelineViewportStateCreateInfo viewport{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &whole_view, 1, &left_half};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr,
                                                     0, VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineDepthStencilStateCreateInfo depth{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  const VkPipelineColorBlendAttachmentState only_green{.colorWriteMask = VK_COLOR_COMPONENT_G_BIT};
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = 1,
                                                  .pAttachments = &only_green};
  // The scissor is not this part's to make dynamic.
  constexpr std::array kInputStates = {VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, VK_DYNAMIC_STATE_SCISSOR};
  const VkPipelineDynamicStateCreateInfo dynamic = dynamic_states(kInputStates);

  const std::array libraries = {
      create_library(VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT,
                     {.pVertexInputState = &no_input, .pInputAssemblyState = &assembly, .pDynamicState = &dynamic}),
      create_library(VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT, {.stageCount = 1,
                                                                                      .pStages = &stages[0],
                                                                                      .pViewportState = &viewport,
                                                                                      .pRasterizationState = &raster,
                                                                                      .layout = layout}),
      create_library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT, {.stageCount = 1,
                                                                            .pStages = &stages[1],
                                                                            .pMultisampleState = &samples,
                                                                            .pDepthStencilState = &depth,
                                                                            .layout = layout}),
      create_library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
                     {.pMultisampleState = &samples, .pColorBlendState = &blend})};
  const std::vector<VkPipeline> handles(libraries.begin(), libraries.end());
  const VkPipelineLibraryCreateInfoKHR linked{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 4,
                                              handles.data()};
  const auto pipeline = create({.pNext = &linked, .layout = layout});

  const Image target = make_target();
  render({{&target}}, [&](Commands& commands) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    set_vertex_layout(commands);
    draw(commands, whole({1, 1, 1, 1}));
  });
  EXPECT_EQ(picture_of(target), Picture(4, "GG.."));
}

TEST_F(PipelineState, AVertexShaderDrawsOnTheFirstStreamAlone) {
  const Pipeline pipeline = make_pipeline({.dynamic = {VK_DYNAMIC_STATE_RASTERIZATION_STREAM_EXT}});
  const Image target = make_target();
  render({{&target}}, [&](Commands& commands) {
    commands.bind(pipeline);
    for (const uint32_t stream : {0, 1}) {
      vkCmdSetRasterizationStreamEXT(commands, stream);
      draw(commands, whole(stream == 0 ? kGreen : kRed));
    }
  });
  EXPECT_EQ(target.read()[0], 0xff00ff00);
}

TEST_F(PipelineState, BlendingChangesBetweenDraws) {
  const Pipeline pipeline =
      make_pipeline({.dynamic = {VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT,
                                 VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT}});
  const Image target = make_target();
  render({.colors = {&target}, .clear_color = {{1, 0, 0, 1}}}, [&](Commands& commands) {
    const VkColorBlendEquationEXT sum{VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD};
    vkCmdSetColorBlendEquationEXT(commands, 0, 1, &sum);
    commands.bind(pipeline);
    const auto draw_green = [&](float x, VkBool32 blends, VkColorComponentFlags mask, VkBool32 writes) {
      vkCmdSetColorBlendEnableEXT(commands, 0, 1, &blends);
      vkCmdSetColorWriteMaskEXT(commands, 0, 1, &mask);
      vkCmdSetColorWriteEnableEXT(commands, 1, &writes);
      draw(commands, column(x, kGreen));
    };
    draw_green(0, VK_FALSE, 0xf, VK_TRUE);
    draw_green(1, VK_TRUE, 0xf, VK_TRUE);
    draw_green(2, VK_FALSE, VK_COLOR_COMPONENT_R_BIT, VK_TRUE);
    draw_green(3, VK_FALSE, 0xf, VK_FALSE);
  });
  EXPECT_EQ(picture_of(target), Picture(4, "GY.R"));
}

TEST_F(PipelineState, APipelineWithoutAttachmentsLeavesTheirDynamicStateAlone) {
  constexpr VkFormat kDepth = VK_FORMAT_D32_SFLOAT;
  const Pipeline bare = make_pipeline({.colors = {}});
  const Pipeline pipeline =
      make_pipeline({.blend = {VK_TRUE, VK_BLEND_FACTOR_CONSTANT_COLOR, VK_BLEND_FACTOR_ZERO, VK_BLEND_OP_ADD,
                               VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ZERO, VK_BLEND_OP_ADD, 0xf},
                     .depth = kDepth,
                     .dynamic = {VK_DYNAMIC_STATE_BLEND_CONSTANTS, VK_DYNAMIC_STATE_DEPTH_COMPARE_OP}});
  const Image target = make_target(), depth = make_depth_target(kDepth);
  run([&](Commands& commands) {
    vkCmdSetBlendConstants(commands, kGreen.data());
    vkCmdSetDepthCompareOp(commands, VK_COMPARE_OP_GREATER);
    commands.bind(bare);
    commands.bind(pipeline);
    commands.begin_rendering({.colors = {&target}, .depth = &depth, .clear_depth = {0.5f}});
    draw(commands, rectangle(0, 0, 2, 4, {1, 1, 1, 1}, 0.25f));
    draw(commands, rectangle(2, 0, 4, 4, {1, 1, 1, 1}, 0.75f));
    vkCmdEndRendering(commands);
  });
  EXPECT_EQ(picture_of(target), Picture(4, "..GG"));
  // A validation layer may count even the state that a pipeline ignores as overwritten.
  device_.take_messages();
}

TEST_F(PipelineState, ConditionsAreReadAsTheCommandsRun) {
  const Buffer conditions(device_, Words{0, 0}, VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT);
  const Pipeline pipeline = make_pipeline();
  const Image target = make_target();
  render({{&target}}, [&](Commands& commands) {
    commands.bind(pipeline);
    for (uint32_t x = 0; x < 4; ++x) {
      const VkConditionalRenderingBeginInfoEXT info{VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT, nullptr,
                                                    conditions, x % 2 * sizeof(uint32_t), x / 2};
      vkCmdBeginConditionalRenderingEXT(commands, &info);
      draw(commands, column(float(x), kGreen));
      const VkClearAttachment blue{VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{0, 0, 1, 1}}}};
      const VkClearRect top{{{int(x), 0}, {1, 1}}, 0, 1};
      vkCmdClearAttachments(commands, 1, &blue, 1, &top);
      vkCmdEndConditionalRenderingEXT(commands);
    }
    draw(commands, rectangle(0, 3, 4, 4));
    conditions.view<uint32_t>()[1] = 256;
  });
  EXPECT_EQ(picture_of(target), (Picture{".BB.", ".GG.", ".GG.", "RRRR"}));
}

}  // namespace
}  // namespace tachylite::test
