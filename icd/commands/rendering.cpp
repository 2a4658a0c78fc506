// Dynamic rendering, and render passes in terms of it.
#include "base/error.h"
#include "icd/command_buffer.h"
#include "icd/entry_points.h"
#include "icd/framebuffer.h"
#include "icd/image.h"
#include "icd/render_pass.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

runtime::Attachment read_attachment(const VkRenderingAttachmentInfo* info, VkImageAspectFlags aspect,
                                    VkRenderingFlags flags) {
  if (info == nullptr || info->imageView == VK_NULL_HANDLE) return {};
  // A suspended rendering leaves its attachments in memory, for the one that resumes it to load.
  const bool resuming = (flags & VK_RENDERING_RESUMING_BIT) != 0;
  const bool suspending = (flags & VK_RENDERING_SUSPENDING_BIT) != 0;
  runtime::Attachment attachment = {.surface = from_handle(info->imageView)->surface(aspect),
                                    .load = resuming ? VK_ATTACHMENT_LOAD_OP_LOAD : info->loadOp,
                                    .store = suspending ? VK_ATTACHMENT_STORE_OP_STORE : info->storeOp,
                                    .clear_value = info->clearValue};
  if (!attachment.exists()) return {};
  if (suspending || info->resolveMode == VK_RESOLVE_MODE_NONE || info->resolveImageView == VK_NULL_HANDLE) {
    return attachment;
  }
  attachment.resolve_surface = from_handle(info->resolveImageView)->surface(aspect);
  if (attachment.resolve_surface.format != VK_FORMAT_UNDEFINED) attachment.resolve_mode = info->resolveMode;
  return attachment;
}

VkRenderingAttachmentInfo describe_use(const RenderPassInstance& instance, const RenderPass::Use& use,
                                       const RenderPass::Operations& operations, VkResolveModeFlagBits resolve_mode) {
  if (!use.exists()) return {};
  const bool resolves = use.resolve_attachment != VK_ATTACHMENT_UNUSED;
  return {.imageView = instance.views[use.attachment],
          .resolveMode = resolve_mode,
          .resolveImageView = resolves ? instance.views[use.resolve_attachment] : VK_NULL_HANDLE,
          .loadOp = operations.load,
          .storeOp = operations.store,
          .clearValue = instance.clear_values[use.attachment]};
}

VkRenderingInfo without_attachments(const RenderPassInstance& instance, uint32_t view_mask) {
  return {.renderArea = instance.area, .layerCount = instance.layer_count, .viewMask = view_mask};
}

void record_clear(CommandBuffer& commands, const RenderPass::Clear& clear) {
  const RenderPassInstance& instance = commands.render_pass();
  const VkRenderingAttachmentInfo attachment =
      describe_use(instance, {clear.attachment}, {VK_ATTACHMENT_LOAD_OP_CLEAR}, VK_RESOLVE_MODE_NONE);
  VkRenderingInfo info = without_attachments(instance, clear.view_mask);
  info.pColorAttachments = &attachment;
  if ((clear.aspects & VK_IMAGE_ASPECT_COLOR_BIT) != 0) info.colorAttachmentCount = 1;
  if ((clear.aspects & VK_IMAGE_ASPECT_DEPTH_BIT) != 0) info.pDepthAttachment = &attachment;
  if ((clear.aspects & VK_IMAGE_ASPECT_STENCIL_BIT) != 0) info.pStencilAttachment = &attachment;
  api::CmdBeginRendering(commands, &info);
  api::CmdEndRendering(commands);
}

void begin_subpass(CommandBuffer& commands) {
  const RenderPassInstance& instance = commands.render_pass();
  if (instance.pass == nullptr) fail("no render pass has begun");
  const RenderPass::Subpass& subpass = instance.pass->subpass(instance.subpass);
  for (const RenderPass::Clear& clear : subpass.clears) record_clear(commands, clear);

  std::array<VkRenderingAttachmentInfo, abi::kMaxColorAttachments> colors{};
  std::ranges::transform(subpass.colors, colors.begin(), [&](const RenderPass::Use& use) {
    return describe_use(instance, use, use.color_or_depth, VK_RESOLVE_MODE_AVERAGE_BIT);
  });
  const RenderPass::Use& both = subpass.depth_stencil;
  const auto depth = describe_use(instance, both, both.color_or_depth, subpass.depth_resolve_mode);
  const auto stencil = describe_use(instance, both, both.stencil, subpass.stencil_resolve_mode);

  VkRenderingInfo info = without_attachments(instance, subpass.view_mask);
  info.colorAttachmentCount = subpass.colors.size();
  info.pColorAttachments = colors.data();
  info.pDepthAttachment = &depth;
  info.pStencilAttachment = &stencil;
  api::CmdBeginRendering(commands, &info);
}

/// A device group may give the render area in the chain instead.
VkRect2D render_area(const void* chain, const VkRect2D& area) {
  const auto* group = find_in_chain<VkDeviceGroupRenderPassBeginInfo>(chain);
  return group != nullptr && group->deviceRenderAreaCount != 0 ? group->pDeviceRenderAreas[0] : area;
}

}  // namespace

void api::CmdBeginRendering(CommandBuffer& commands, const VkRenderingInfo* info) {
  runtime::RenderTargets targets = {render_area(info->pNext, info->renderArea), info->layerCount, info->viewMask};
  if (info->colorAttachmentCount > targets.colors.size()) {
    fail("there are {} colour attachments, and the limit is {}", info->colorAttachmentCount, targets.colors.size());
  }
  for (uint32_t index = 0; index < info->colorAttachmentCount; ++index) {
    targets.colors[index] = read_attachment(&info->pColorAttachments[index], VK_IMAGE_ASPECT_COLOR_BIT, info->flags);
  }
  targets.depth = read_attachment(info->pDepthAttachment, VK_IMAGE_ASPECT_DEPTH_BIT, info->flags);
  targets.stencil = read_attachment(info->pStencilAttachment, VK_IMAGE_ASPECT_STENCIL_BIT, info->flags);
  commands.record(command::BeginRendering{targets});
}

void api::CmdEndRendering(CommandBuffer& commands) { commands.record(command::EndRendering{}); }

void api::CmdClearAttachments(CommandBuffer& commands, uint32_t attachment_count, const VkClearAttachment* attachments,
                              uint32_t rect_count, const VkClearRect* rects) {
  for (const VkClearAttachment& attachment : std::span(attachments, attachment_count)) {
    for (const VkClearRect& rect : std::span(rects, rect_count))
      commands.record(command::ClearAttachment{attachment, rect});
  }
}

void api::CmdBeginRenderPass2(CommandBuffer& commands, const VkRenderPassBeginInfo* info, const VkSubpassBeginInfo*) {
  const RenderPass& pass = *from_handle(info->renderPass);
  const Framebuffer& framebuffer = *from_handle(info->framebuffer);
  const std::span<const VkImageView> views = framebuffer.views(*info);
  if (views.size() < pass.attachment_count()) {
    fail("the render pass has {} attachments, and the framebuffer {}", pass.attachment_count(), views.size());
  }
  RenderPassInstance instance = {&pass,
                                 0,
                                 render_area(info->pNext, info->renderArea),
                                 framebuffer.layer_count(),
                                 {views.begin(), views.end()},
                                 std::vector<VkClearValue>(views.size())};
  if (pass.clears()) {
    std::copy_n(info->pClearValues, std::min<size_t>(info->clearValueCount, views.size()),
                instance.clear_values.data());
  }
  commands.render_pass() = std::move(instance);
  begin_subpass(commands);
}

void api::CmdNextSubpass2(CommandBuffer& commands, const VkSubpassBeginInfo*, const VkSubpassEndInfo*) {
  CmdEndRendering(commands);
  ++commands.render_pass().subpass;
  begin_subpass(commands);
}

void api::CmdEndRenderPass2(CommandBuffer& commands, const VkSubpassEndInfo*) {
  commands.render_pass().pass = nullptr;
  CmdEndRendering(commands);
}

void api::CmdBeginRenderPass(CommandBuffer& commands, const VkRenderPassBeginInfo* info, VkSubpassContents) {
  CmdBeginRenderPass2(commands, info, nullptr);
}

void api::CmdNextSubpass(CommandBuffer& commands, VkSubpassContents) { CmdNextSubpass2(commands, nullptr, nullptr); }

void api::CmdEndRenderPass(CommandBuffer& commands) { CmdEndRenderPass2(commands, nullptr); }

}  // namespace tachylite::icd
