#pragma once

#include <vector>

#include "icd/object.h"

namespace tachylite::icd {

/// A render pass, planned as one dynamic rendering for each subpass.
class RenderPass : public Object {
 public:
  struct Operations {
    VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_LOAD;
    VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;
  };

  /// An attachment as one subpass draws into it.
  struct Use {
    uint32_t attachment = VK_ATTACHMENT_UNUSED;
    uint32_t resolve_attachment = VK_ATTACHMENT_UNUSED;
    Operations color_or_depth;
    Operations stencil;

    bool exists() const { return attachment != VK_ATTACHMENT_UNUSED; }
  };

  /// A load operation that clears, but that a subpass's own rendering cannot carry out: the attachment is read as an
  /// input or resolved into, or only some of the subpass's views see it for the first time.
  struct Clear {
    uint32_t attachment;
    VkImageAspectFlags aspects;
    uint32_t view_mask;
  };

  struct Subpass {
    uint32_t view_mask = 0;
    /// Done before the rendering.
    std::vector<Clear> clears;
    std::vector<Use> colors;
    Use depth_stencil;
    VkResolveModeFlagBits depth_resolve_mode = VK_RESOLVE_MODE_NONE;
    VkResolveModeFlagBits stencil_resolve_mode = VK_RESOLVE_MODE_NONE;
  };

  explicit RenderPass(const VkRenderPassCreateInfo2& info);

  uint32_t attachment_count() const { return attachment_count_; }
  /// Whether any load operation clears. If none does, the pointer to the clear values may be anything.
  bool clears() const { return clears_; }
  /// Throws an Error if there is no such subpass.
  const Subpass& subpass(uint32_t index) const;

 private:
  uint32_t attachment_count_;
  bool clears_;
  std::vector<Subpass> subpasses_;
};

}  // namespace tachylite::icd
