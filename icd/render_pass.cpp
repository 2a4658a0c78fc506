#include "icd/render_pass.h"

#include <deque>

#include "base/error.h"
#include "hw/abi/format.h"
#include "hw/abi/raster_limits.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

uint32_t attachment_of(const VkAttachmentReference2* reference) {
  return reference != nullptr ? reference->attachment : VK_ATTACHMENT_UNUSED;
}

VkImageAspectFlags cleared_aspects(const VkAttachmentDescription2& description) {
  VkImageAspectFlags aspects = 0;
  if (description.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR)
    aspects |= VK_IMAGE_ASPECT_COLOR_BIT | VK_IMAGE_ASPECT_DEPTH_BIT;
  if (description.stencilLoadOp == VK_ATTACHMENT_LOAD_OP_CLEAR) aspects |= VK_IMAGE_ASPECT_STENCIL_BIT;
  return aspects & abi::format_of(description.format).aspects;
}

/// Says which attachments a subpass draws into and resolves. Until it is planned, it loads and stores them all.
RenderPass::Subpass read_subpass(const VkSubpassDescription2& info) {
  if (info.colorAttachmentCount > abi::kMaxColorAttachments) {
    fail("a subpass has {} colour attachments, and the limit is {}", info.colorAttachmentCount,
         abi::kMaxColorAttachments);
  }
  RenderPass::Subpass subpass = {.view_mask = info.viewMask};
  for (uint32_t index = 0; index < info.colorAttachmentCount; ++index) {
    RenderPass::Use& use = subpass.colors.emplace_back();
    use.attachment = info.pColorAttachments[index].attachment;
    if (use.exists() && info.pResolveAttachments != nullptr) {
      use.resolve_attachment = info.pResolveAttachments[index].attachment;
    }
  }
  subpass.depth_stencil.attachment = attachment_of(info.pDepthStencilAttachment);
  if (const auto* resolve = find_in_chain<VkSubpassDescriptionDepthStencilResolve>(info.pNext)) {
    subpass.depth_stencil.resolve_attachment = attachment_of(resolve->pDepthStencilResolveAttachment);
    subpass.depth_resolve_mode = resolve->depthResolveMode;
    subpass.stencil_resolve_mode = resolve->stencilResolveMode;
  }
  return subpass;
}

/// Gives each attachment's load operation to its first use, view by view, and its store operation to its last.
class Planner {
 public:
  explicit Planner(const VkRenderPassCreateInfo2& info) {
    for (const auto& description : std::span(info.pAttachments, info.attachmentCount))
      attachments_.push_back({description});
  }

  /// The subpass must stay where it is until `finish`.
  void add(RenderPass::Subpass& subpass, const VkSubpassDescription2& info) {
    for (const auto& input : std::span(info.pInputAttachments, info.inputAttachmentCount)) {
      use_in_memory(subpass, input.attachment);
    }
    for (RenderPass::Use& color : subpass.colors) draw_into(subpass, color);
    draw_into(subpass, subpass.depth_stencil);
  }

  void finish() {
    for (const Attachment& attachment : attachments_) {
      const bool aliased = (attachment.description.flags & VK_ATTACHMENT_DESCRIPTION_MAY_ALIAS_BIT) != 0;
      if (attachment.last_use == nullptr || aliased) continue;
      attachment.last_use->color_or_depth.store = attachment.description.storeOp;
      attachment.last_use->stencil.store = attachment.description.stencilStoreOp;
    }
  }

 private:
  struct Attachment {
    VkAttachmentDescription2 description;
    uint32_t loaded_views = 0;
    /// Null where the last use reads or resolves into its memory.
    RenderPass::Use* last_use = nullptr;
  };

  static uint32_t views_of(const RenderPass::Subpass& subpass) {
    return subpass.view_mask != 0 ? subpass.view_mask : 1;
  }

  Attachment& attachment(uint32_t index) {
    if (index >= attachments_.size()) fail("a subpass uses attachment {} of {}", index, attachments_.size());
    return attachments_[index];
  }

  /// Sees to it that the attachment's memory is loaded before the subpass begins.
  void use_in_memory(RenderPass::Subpass& subpass, uint32_t index) {
    if (index == VK_ATTACHMENT_UNUSED) return;
    Attachment& used = attachment(index);
    const uint32_t new_views = views_of(subpass) & ~used.loaded_views;
    const VkImageAspectFlags aspects = cleared_aspects(used.description);
    if (new_views != 0 && aspects != 0) subpass.clears.push_back({index, aspects, subpass.view_mask & new_views});
    used.loaded_views |= new_views;
    used.last_use = nullptr;
  }

  void draw_into(RenderPass::Subpass& subpass, RenderPass::Use& use) {
    if (!use.exists()) return;
    Attachment& used = attachment(use.attachment);
    if ((used.loaded_views & views_of(subpass)) == 0) {
      use.color_or_depth.load = used.description.loadOp;
      use.stencil.load = used.description.stencilLoadOp;
      used.loaded_views |= views_of(subpass);
    } else {
      use_in_memory(subpass, use.attachment);
    }
    used.last_use = &use;
    use_in_memory(subpass, use.resolve_attachment);
  }

  std::vector<Attachment> attachments_;
};

/// A VkRenderPassCreateInfo in its newer form, without the dependencies: subpasses run one after another anyway.
class UpgradedRenderPass {
 public:
  explicit UpgradedRenderPass(const VkRenderPassCreateInfo& info) {
    for (const VkAttachmentDescription& old : std::span(info.pAttachments, info.attachmentCount)) {
      attachments_.push_back({VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2, nullptr, old.flags, old.format, old.samples,
                              old.loadOp, old.storeOp, old.stencilLoadOp, old.stencilStoreOp});
    }
    const auto* multiview = find_in_chain<VkRenderPassMultiviewCreateInfo>(info.pNext);
    for (uint32_t index = 0; index < info.subpassCount; ++index) {
      const VkSubpassDescription& old = info.pSubpasses[index];
      subpasses_.push_back(
          {.viewMask = multiview != nullptr && index < multiview->subpassCount ? multiview->pViewMasks[index] : 0,
           .inputAttachmentCount = old.inputAttachmentCount,
           .pInputAttachments = upgrade(old.pInputAttachments, old.inputAttachmentCount),
           .colorAttachmentCount = old.colorAttachmentCount,
           .pColorAttachments = upgrade(old.pColorAttachments, old.colorAttachmentCount),
           .pResolveAttachments = upgrade(old.pResolveAttachments, old.colorAttachmentCount),
           .pDepthStencilAttachment = upgrade(old.pDepthStencilAttachment, 1)});
    }
  }

  VkRenderPassCreateInfo2 info() const {
    return {.attachmentCount = static_cast<uint32_t>(attachments_.size()),
            .pAttachments = attachments_.data(),
            .subpassCount = static_cast<uint32_t>(subpasses_.size()),
            .pSubpasses = subpasses_.data()};
  }

 private:
  const VkAttachmentReference2* upgrade(const VkAttachmentReference* references, uint32_t count) {
    if (references == nullptr) return nullptr;
    std::vector<VkAttachmentReference2>& upgraded = references_.emplace_back();
    for (const VkAttachmentReference& old : std::span(references, count))
      upgraded.push_back({.attachment = old.attachment});
    return upgraded.data();
  }

  std::vector<VkAttachmentDescription2> attachments_;
  std::vector<VkSubpassDescription2> subpasses_;
  std::deque<std::vector<VkAttachmentReference2>> references_;
};

}  // namespace

RenderPass::RenderPass(const VkRenderPassCreateInfo2& info)
    : attachment_count_(info.attachmentCount),
      clears_(std::any_of(info.pAttachments, info.pAttachments + info.attachmentCount, cleared_aspects)) {
  Planner planner(info);
  subpasses_.reserve(info.subpassCount);
  for (const VkSubpassDescription2& subpass : std::span(info.pSubpasses, info.subpassCount)) {
    planner.add(subpasses_.emplace_back(read_subpass(subpass)), subpass);
  }
  planner.finish();
}

const RenderPass::Subpass& RenderPass::subpass(uint32_t index) const {
  if (index >= subpasses_.size()) fail("the render pass has no subpass {}", index);
  return subpasses_[index];
}

VkResult api::CreateRenderPass2(Device& device, const VkRenderPassCreateInfo2* info,
                                const VkAllocationCallbacks* callbacks, VkRenderPass* out) {
  return create_object(device, callbacks, out, *info);
}

VkResult api::CreateRenderPass(Device& device, const VkRenderPassCreateInfo* info,
                               const VkAllocationCallbacks* callbacks, VkRenderPass* out) {
  const UpgradedRenderPass upgraded(*info);
  const VkRenderPassCreateInfo2 newer = upgraded.info();
  return CreateRenderPass2(device, &newer, callbacks, out);
}

void api::DestroyRenderPass(Device& device, RenderPass* pass, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, pass);
}

void api::GetRenderAreaGranularity(Device&, RenderPass*, VkExtent2D* out) { *out = {1, 1}; }

}  // namespace tachylite::icd
