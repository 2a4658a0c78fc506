#pragma once

#include "icd/object.h"
#include "runtime/image/image.h"

namespace tachylite::icd {

class Image : public Object {
 public:
  /// Throws for a format that is not supported, or an image that is too large.
  explicit Image(const VkImageCreateInfo& info);

  void bind(uint64_t address) { layout_.bind(address); }
  const runtime::Image& layout() const { return layout_; }
  /// The same, but throws an Error if the image has no memory.
  const runtime::Image& bound() const;

 private:
  runtime::Image layout_;
};

class ImageView : public Object {
 public:
  explicit ImageView(const VkImageViewCreateInfo& info);

  const abi::ImageDescriptor& descriptor() const { return descriptor_; }
  /// One aspect as an attachment, whatever the view's own aspects are. Its format is undefined if the image lacks it.
  runtime::Surface surface(VkImageAspectFlags aspect) const;

 private:
  const runtime::Image& image_;
  VkFormat format_;
  VkImageSubresourceRange range_;
  abi::ImageDescriptor descriptor_;
};

}  // namespace tachylite::icd
