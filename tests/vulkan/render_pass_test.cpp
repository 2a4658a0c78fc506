// Render passes, dynamic rendering and secondary command buffers.
#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkClearValue kClearBlue{.color = {{0, 0, 1, 1}}};

class RenderPasses : public CanvasTest {
 protected:
  static VkAttachmentDescription describe(const Image& image, VkAttachmentLoadOp load) {
    return {.format = image.info().format,
            .samples = image.info().samples,
            .loadOp = load,
            .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
            .initialLayout = kGeneral,
            .finalLayout = kGeneral};
  }

  /// Each subpass may read the colours of the one before. Attachments that are cleared become blue.
  void make_pass(const std::vector<const Image*>& images, VkAttachmentLoadOp load,
                 const std::vector<VkSubpassDescription>& subpasses) {
    std::vector<VkAttachmentDescription> attachments;
    std::vector<VkImageView> views;
    for (const Image* image : images) {
      attachments.push_back(describe(*image, load));
      views.push_back(image->view());
    }
    std::vector<VkSubpassDependency> dependencies;
    for (uint32_t i = 1; i < subpasses.size(); ++i) {
      dependencies.push_back({i - 1, i, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                              VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                              VK_ACCESS_INPUT_ATTACHMENT_READ_BIT, VK_DEPENDENCY_BY_REGION_BIT});
    }
    pass_ = device_.create(
        vkCreateRenderPass, vkDestroyRenderPass,
        {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, uint32_t(attachments.size()), attachments.data(),
         uint32_t(subpasses.size()), subpasses.data(), uint32_t(dependencies.size()), dependencies.data()});
    framebuffer_ = device_.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                                  {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass_, uint32_t(views.size()),
                                   views.data(), size_, size_, 1});
  }

  void begin_pass(Commands& commands, VkRect2D area, VkSubpassContents contents = VK_SUBPASS_CONTENTS_INLINE) const {
    const VkClearValue clears[] = {kClearBlue, kClearBlue};
    const VkRenderPassBeginInfo info{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_, framebuffer_, area, 2, clears};
    set_area(commands, area);
    vkCmdBeginRenderPass(commands, &info, contents);
  }

  void set_area(VkCommandBuffer commands, VkRect2D area) const {
    const VkViewport viewport{0, 0, float(size_), float(size_), 0, 1};
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdSetScissor(commands, 0, 1, &area);
  }

  static constexpr VkRect2D kAll{{}, {8, 8}};
  static constexpr VkAttachmentReference kFirst{0, kGeneral}, kSecond{1, kGeneral};
  Owned<VkRenderPass> pass_;
  Owned<VkFramebuffer> framebuffer_;
};

TEST_F(RenderPasses, ClearKeepsToTheRenderArea) {
  const Image target = render({}, whole(kGreen));
  make_pass({&target}, VK_ATTACHMENT_LOAD_OP_CLEAR, {{.colorAttachmentCount = 1, .pColorAttachments = &kFirst}});
  const Pipeline pipeline = make_pipeline({.render_pass = pass_});
  run([&](Commands& commands) {
    begin_pass(commands, {{1, 0}, {5, 8}});
    commands.bind(pipeline);
    draw(commands, rectangle(4, 0, 8, 8));
    vkCmdEndRenderPass(commands);
  });
  EXPECT_EQ(picture_of(target), Picture(8, "GBBBRRGG"));
}

TEST_F(RenderPasses, SubpassReadsWhatTheOneBeforeDrew) {
  const Image earlier(device_,
                      {kBytes, 8, 8, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT});
  const Image later = make_target();
  make_pass({&earlier, &later}, VK_ATTACHMENT_LOAD_OP_CLEAR,
            {{.colorAttachmentCount = 1, .pColorAttachments = &kFirst},
             {.inputAttachmentCount = 1,
              .pInputAttachments = &kFirst,
              .colorAttachmentCount = 1,
              .pColorAttachments = &kSecond}});
  const DescriptorSet set(
      device_, {{.type = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .image = {VK_NULL_HANDLE, earlier.view(), kGeneral}}},
      VK_SHADER_STAGE_FRAGMENT_BIT);
  const Pipeline first = make_pipeline({.render_pass = pass_});
  const Pipeline second =
      make_pipeline({.fragment = shaders::kSwapInputFrag, .sets = {set.layout()}, .render_pass = pass_, .subpass = 1});
  run([&](Commands& commands) {
    begin_pass(commands, kAll);
    commands.bind(first);
    draw(commands, rectangle(0, 0, 5, 8));
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    commands.bind(second, {set});
    draw(commands, rectangle(1, 0, 3, 8));
    draw(commands, rectangle(3, 0, 7, 8, {}));
    vkCmdEndRenderPass(commands);
  });
  EXPECT_EQ(picture_of(earlier), Picture(8, "RRRRRBBB"));
  EXPECT_EQ(picture_of(later), Picture(8, "BYYGGBBB"));
}

TEST_F(RenderPasses, SubpassResolves) {
  const Image samples = make_target(kBytes, VK_SAMPLE_COUNT_4_BIT), resolved = make_target();
  make_pass({&samples, &resolved}, VK_ATTACHMENT_LOAD_OP_CLEAR,
            {{.colorAttachmentCount = 1, .pColorAttachments = &kFirst, .pResolveAttachments = &kSecond}});
  const Pipeline pipeline = make_pipeline({.samples = VK_SAMPLE_COUNT_4_BIT, .render_pass = pass_});
  run([&](Commands& commands) {
    begin_pass(commands, kAll);
    commands.bind(pipeline);
    draw(commands, rectangle(0, 0, 2.5, 8));
    vkCmdEndRenderPass(commands);
  });
  EXPECT_EQ(picture_of(resolved), Picture(8, "RR?BBBBB"));
}

TEST_F(RenderPasses, SecondaryCommandBuffersDrawInOrder) {
  const Image target = render({}, rectangle(0, 0, 7, 8, kBlue));
  make_pass({&target}, VK_ATTACHMENT_LOAD_OP_LOAD, {{.colorAttachmentCount = 1, .pColorAttachments = &kFirst}});
  const Pipeline pipeline = make_pipeline({.render_pass = pass_});
  const Buffer vertices[] = {{device_, rectangle(0, 0, 4, 8), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT},
                             {device_, rectangle(2, 0, 5, 8, kGreen), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT}};
  const auto pool = device_.create(vkCreateCommandPool, vkDestroyCommandPool,
                                   {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, device_.queue().family});
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                         VK_COMMAND_BUFFER_LEVEL_SECONDARY, 2};
  VkCommandBuffer secondaries[2];
  ASSERT_EQ(vkAllocateCommandBuffers(device_, &info, secondaries), VK_SUCCESS);
  for (size_t i = 0; i < 2; ++i) {
    const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, nullptr, pass_};
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                         VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inherited};
    ASSERT_EQ(vkBeginCommandBuffer(secondaries[i], &begin), VK_SUCCESS);
    set_area(secondaries[i], kAll);
    vkCmdBindPipeline(secondaries[i], VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    const VkBuffer buffer = vertices[i];
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(secondaries[i], 0, 1, &buffer, &offset);
    vkCmdDraw(secondaries[i], 6, 1, 0, 0);
    ASSERT_EQ(vkEndCommandBuffer(secondaries[i]), VK_SUCCESS);
  }
  run([&](Commands& commands) {
    begin_pass(commands, kAll, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(commands, 2, secondaries);
    vkCmdEndRenderPass(commands);
  });
  EXPECT_EQ(picture_of(target), Picture(8, "RRGGGBB."));
}

TEST_F(RenderPasses, ClearsBetweenDrawsKeepTheirPlace) {
  const Image color = make_target(), depth = make_depth_target(VK_FORMAT_D16_UNORM);
  const Pipeline pipeline = make_pipeline({.depth = VK_FORMAT_D16_UNORM});
  render({{&color}, &depth}, [&](Commands& commands) {
    commands.bind(pipeline);
    draw(commands, whole(kRed, 0.25f));
    const VkClearAttachment clears[] = {{VK_IMAGE_ASPECT_COLOR_BIT, 0, kClearBlue},
                                        {VK_IMAGE_ASPECT_DEPTH_BIT, 0, {.depthStencil = {1}}}};
    const VkClearRect area{{{1, 0}, {4, 8}}, 0, 1};
    vkCmdClearAttachments(commands, 2, clears, 1, &area);
    draw(commands, rectangle(3, 0, 8, 8, kGreen, 0.5f));
  });
  EXPECT_EQ(picture_of(color), Picture(8, "RBBGGRRR"));
}

TEST_F(RenderPasses, DynamicRenderingLoadsWhatAnEarlierPassStored) {
  size_ = 200;
  const Image color = make_target(), depth = make_depth_target(VK_FORMAT_D32_SFLOAT);
  const Pipeline pipeline = make_pipeline({.depth = VK_FORMAT_D32_SFLOAT});
  render({{&color}, &depth}, [&](Commands& commands) {
    commands.bind(pipeline);
    draw(commands, rectangle(0, 0, 70, 200, kRed, 0.25f));
  });
  render({.colors = {&color}, .depth = &depth, .load = VK_ATTACHMENT_LOAD_OP_LOAD}, [&](Commands& commands) {
    commands.bind(pipeline);
    draw(commands, rectangle(30, 0, 190, 200, kGreen, 0.5f));
  });
  EXPECT_EQ(picture_of(color), Picture(200, std::string(70, 'R') + std::string(120, 'G') + std::string(10, '.')));
}

}  // namespace
}  // namespace tachylite::test
