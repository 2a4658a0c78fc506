#include "icd/framebuffer.h"

#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/structures.h"

namespace tachylite::icd {

Framebuffer::Framebuffer(const VkFramebufferCreateInfo& info) : layer_count_(info.layers) {
  if ((info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) != 0) return;
  views_.assign(info.pAttachments, info.pAttachments + info.attachmentCount);
}

std::span<const VkImageView> Framebuffer::views(const VkRenderPassBeginInfo& begin) const {
  const auto* given = find_in_chain<VkRenderPassAttachmentBeginInfo>(begin.pNext);
  if (given == nullptr || given->attachmentCount == 0) return views_;
  return {given->pAttachments, given->attachmentCount};
}

VkResult api::CreateFramebuffer(Device& device, const VkFramebufferCreateInfo* info,
                                const VkAllocationCallbacks* callbacks, VkFramebuffer* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyFramebuffer(Device& device, Framebuffer* framebuffer, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, framebuffer);
}

}  // namespace tachylite::icd
