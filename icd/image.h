#pragma once

#include <vector>

#include "icd/object.h"
#include "runtime/image/image.h"

namespace tachylite::icd {

class Image : public Object {
 public:
  /// Throws for a format that is not supported, or an image that is too large.
  explicit Image(const VkImageCreateInfo& info);

  /// With an aspect, binds one plane of a disjoint image.
  void bind(uint64_t address, VkImageAspectFlags aspect = 0) { layout_.bind(address, aspect); }
  bool is_disjoint() const { return disjoint_; }
  /// Whether it may be bound to imported host memory.
  bool allows_host_memory() const { return allows_host_memory_; }
  const runtime::Image& layout() const { return layout_; }
  /// The same, but throws an Error if the image has no memory.
  const runtime::Image& bound() const;

 private:
  runtime::Image layout_;
  bool disjoint_;
  bool allows_host_memory_;
};

class ImageView : public Object {
 public:
  explicit ImageView(const VkImageViewCreateInfo& info);

  /// Only a view for a Y'CbCr conversion has several parts. One that it lacks is a null descriptor.
  const abi::ImageDescriptor& descriptor(uint32_t part = 0) const;
  /// One aspect as an attachment, whatever the view's own aspects are. Its format is undefined if the image lacks it.
  runtime::Surface surface(VkImageAspectFlags aspect) const;

 private:
  const runtime::Image& image_;
  VkFormat format_;
  VkImageSubresourceRange range_;
  abi::ImageDescriptor descriptor_;
  std::vector<abi::ImageDescriptor> chroma_;
};

}  // namespace tachylite::icd
