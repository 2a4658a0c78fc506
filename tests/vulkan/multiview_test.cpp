#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

class Multiview : public DeviceTest {
 protected:
  Multiview() : DeviceTest({.features = {.v11 = {.multiview = VK_TRUE}}}) {}

  /// The one pixel of each of two views, drawn red for view 0 and green for view 1.
  Words draw_two_views(VkPipelineCreateFlags flags) const {
    const Image target(
        device_, {.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, .layers = 2, .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
    const Owned<VkPipeline> pipeline = make_pipeline(flags, target.info().format);
    const VkRenderingAttachmentInfo color{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                          .imageView = target.view(),
                                          .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    const VkRenderingInfo rendering{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, kArea, 1, kViews, 1, &color};
    run([&](Commands& commands) {
      vkCmdBeginRendering(commands, &rendering);
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
      vkCmdDraw(commands, 3, 1, 0, 0);
      vkCmdEndRendering(commands);
    });
    return target.read();
  }

 private:
  Owned<VkPipeline> make_pipeline(VkPipelineCreateFlags flags, VkFormat format) const {
    constexpr VkStructureType kStage = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    const auto vertex = make_shader_module(device_, shaders::kViewColorVert);
    const auto fragment = make_shader_module(device_, shaders::kPlainFrag);
    const VkPipelineShaderStageCreateInfo stages[] = {
        {kStage, nullptr, 0, VK_SHADER_STAGE_VERTEX_BIT, vertex, "main"},
        {kStage, nullptr, 0, VK_SHADER_STAGE_FRAGMENT_BIT, fragment, "main"}};
    const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, kViews, 1,
                                                  &format};
    const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport pixel{0, 0, 1, 1, 0, 1};
    const VkPipelineViewportStateCreateInfo viewport{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &pixel, 1, &kArea};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = 1,
                                                    .pAttachments = &kOpaque};
    const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            &rendering,
                                            flags,
                                            2,
                                            stages,
                                            &input,
                                            &assembly,
                                            nullptr,
                                            &viewport,
                                            &raster,
                                            &samples,
                                            nullptr,
                                            &blend,
                                            nullptr,
                                            layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(vkCreateGraphicsPipelines(device_, cache_, 1, &info, nullptr, &pipeline), "creating a pipeline");
    return {device_, pipeline, vkDestroyPipeline};
  }

  static constexpr uint32_t kViews = 0b11;
  static constexpr VkRect2D kArea{{0, 0}, {1, 1}};
  Owned<VkPipelineLayout> layout_ =
      device_.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO});
  Owned<VkPipelineCache> cache_ =
      device_.create(vkCreatePipelineCache, vkDestroyPipelineCache, {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
};

TEST_F(Multiview, TheViewIndexIsTheDevicesIfThePipelineSaysSo) {
  constexpr uint32_t kRed = 0xff0000ff;
  constexpr uint32_t kGreen = 0xff00ff00;
  EXPECT_EQ(draw_two_views(0), (Words{kRed, kGreen}));
  EXPECT_EQ(draw_two_views(VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT), (Words{kRed, kRed}));
}

}  // namespace
}  // namespace tachylite::test
