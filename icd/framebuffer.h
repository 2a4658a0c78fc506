#pragma once

#include <span>
#include <vector>

#include "icd/object.h"

namespace tachylite::icd {

class Framebuffer : public Object {
 public:
  explicit Framebuffer(const VkFramebufferCreateInfo& info);

  uint32_t layer_count() const { return layer_count_; }
  /// Its own views, or those that `begin` gives an imageless framebuffer.
  std::span<const VkImageView> views(const VkRenderPassBeginInfo& begin) const;

 private:
  uint32_t layer_count_;
  std::vector<VkImageView> views_;
};

}  // namespace tachylite::icd
