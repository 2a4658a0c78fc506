#include "samples/support/commands.h"

#include <utility>

#include "samples/support/pipelines.h"
#include "samples/support/resources.h"

namespace tachylite::support {
namespace {

constexpr VkPipelineStageFlags2 kAllCommands = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
constexpr VkAccessFlags2 kAnyAccess = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;

VkRenderingAttachmentInfo attachment(const Image& image, VkAttachmentLoadOp load, VkAttachmentStoreOp store,
                                     VkClearValue clear) {
  return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
          .imageView = image.view(),
          .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
          .loadOp = load,
          .storeOp = store,
          .clearValue = clear};
}

}  // namespace

Commands::Commands(const Device& device, const Queue& queue)
    : device_(device),
      queue_(queue.handle),
      pool_(device.create(vkCreateCommandPool, vkDestroyCommandPool,
                          {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = queue.family})),
      fence_(device.create(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO})) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                         VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vkAllocateCommandBuffers(device, &info, &buffer_), "vkAllocateCommandBuffers");
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(buffer_, &begin), "vkBeginCommandBuffer");
}

void Commands::bind(const Pipeline& pipeline, std::initializer_list<VkDescriptorSet> sets) {
  pipeline_ = &pipeline;
  vkCmdBindPipeline(buffer_, pipeline.bind_point(), pipeline);
  if (sets.size() == 0) return;
  vkCmdBindDescriptorSets(buffer_, pipeline.bind_point(), pipeline.layout(), 0, uint32_t(sets.size()), sets.begin(), 0,
                          nullptr);
}

void Commands::bind_set(uint32_t number, VkDescriptorSet set) {
  vkCmdBindDescriptorSets(buffer_, pipeline_->bind_point(), pipeline_->layout(), number, 1, &set, 0, nullptr);
}

void Commands::push_bytes(const void* constants, uint32_t size_bytes) {
  vkCmdPushConstants(buffer_, pipeline_->layout(), pipeline_->stages(), 0, size_bytes, constants);
}

void Commands::bind_vertices(VkBuffer buffer, uint32_t binding) {
  const VkDeviceSize offset = 0;
  vkCmdBindVertexBuffers(buffer_, binding, 1, &buffer, &offset);
}

void Commands::begin_rendering(const RenderTargets& targets) {
  std::vector<VkRenderingAttachmentInfo> colors;
  colors.reserve(targets.colors.size());
  for (const Image* image : targets.colors) {
    colors.push_back(attachment(*image, targets.load, targets.color_store, {.color = targets.clear_color}));
  }
  if (targets.resolve) {
    colors.at(0).resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
    colors[0].resolveImageView = targets.resolve->view();
    colors[0].resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
  }
  VkRenderingAttachmentInfo depth{};
  VkImageAspectFlags aspects = 0;
  if (targets.depth) {
    depth = attachment(*targets.depth, targets.load, targets.depth_store, {.depthStencil = targets.clear_depth});
    aspects = targets.depth->range().aspectMask;
  }

  const ImageInfo& first = (targets.depth ? targets.depth : targets.colors.at(0))->info();
  const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                             .renderArea = {.extent = {first.width, first.height}},
                             .layerCount = first.layers,
                             .colorAttachmentCount = uint32_t(colors.size()),
                             .pColorAttachments = colors.data(),
                             .pDepthAttachment = aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? &depth : nullptr,
                             .pStencilAttachment = aspects & VK_IMAGE_ASPECT_STENCIL_BIT ? &depth : nullptr};
  vkCmdBeginRendering(buffer_, &info);
  const VkViewport viewport{0, 0, float(first.width), float(first.height), 0, 1};
  vkCmdSetViewport(buffer_, 0, 1, &viewport);
  vkCmdSetScissor(buffer_, 0, 1, &info.renderArea);
}

void Commands::barrier() {
  const VkMemoryBarrier2 barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                 .srcStageMask = kAllCommands,
                                 .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                 .dstStageMask = kAllCommands | VK_PIPELINE_STAGE_2_HOST_BIT,
                                 .dstAccessMask = kAnyAccess};
  const VkDependencyInfo info{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &barrier};
  vkCmdPipelineBarrier2(buffer_, &info);
}

void Commands::transition(const Image& image, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier2 barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                      .srcStageMask = kAllCommands,
                                      .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                      .dstStageMask = kAllCommands,
                                      .dstAccessMask = kAnyAccess,
                                      .oldLayout = from,
                                      .newLayout = to,
                                      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                      .image = image,
                                      .subresourceRange = image.range()};
  const VkDependencyInfo info{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &barrier};
  vkCmdPipelineBarrier2(buffer_, &info);
}

VkCommandBuffer Commands::finish() {
  if (std::exchange(recording_, false)) {
    barrier();
    check(vkEndCommandBuffer(buffer_), "vkEndCommandBuffer");
  }
  return buffer_;
}

void Commands::run() {
  finish();
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer_};
  check(vkQueueSubmit(queue_, 1, &submit, fence_), "vkQueueSubmit");
  check(vkWaitForFences(device_, 1, fence_.address(), VK_TRUE, UINT64_MAX), "vkWaitForFences");
  check(vkResetFences(device_, 1, fence_.address()), "vkResetFences");
}

}  // namespace tachylite::support
