#pragma once

#include <algorithm>

#include "hw/abi/image_descriptor.h"
#include "icd/object.h"

namespace tachylite::icd {

class Buffer : public Object {
 public:
  explicit Buffer(const VkBufferCreateInfo& info);

  void describe_memory(VkMemoryRequirements2& out) const;
  void bind(uint64_t address) { address_ = address; }
  /// Throws an Error if the buffer has no memory.
  uint64_t address(uint64_t offset_bytes = 0) const {
    if (address_ == 0) fail_unbound();
    return address_ + offset_bytes;
  }
  /// The bytes of a range that lie in the buffer, so that VK_WHOLE_SIZE needs no special case.
  uint64_t size_bytes(uint64_t offset_bytes = 0, uint64_t range_bytes = VK_WHOLE_SIZE) const {
    return std::min(range_bytes, size_bytes_ - std::min(offset_bytes, size_bytes_));
  }

 private:
  [[noreturn]] void fail_unbound() const;

  uint64_t address_ = 0;
  uint64_t size_bytes_;
  bool allows_host_memory_;
};

class BufferView : public Object {
 public:
  explicit BufferView(const VkBufferViewCreateInfo& info);

  const abi::ImageDescriptor& descriptor() const { return descriptor_; }

 private:
  abi::ImageDescriptor descriptor_;
};

}  // namespace tachylite::icd
