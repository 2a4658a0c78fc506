#pragma once

#include "base/shared_file.h"
#include "icd/object.h"
#include "runtime/heap.h"

namespace tachylite::icd {

/// A block of the heap, which may show a file that is shared with others, or else the application's own memory.
class DeviceMemory : public Object {
 public:
  DeviceMemory(Device& device, const VkMemoryAllocateInfo& info);
  ~DeviceMemory();

  uint64_t address() const { return address_; }
  uint64_t size_bytes() const { return size_bytes_; }
  /// The address for a resource that is bound here. Throws an Error if the resource does not fit.
  uint64_t place(uint64_t offset_bytes, uint64_t size_bytes) const;
  /// A new descriptor of its file, for the application to close.
  int export_file() const;

 private:
  void show_file(Device& device, SharedFile file);

  PhysicalDevice& physical_device_;
  SharedFile file_;
  runtime::Heap::Block block_;
  uint64_t address_ = 0;
  uint64_t size_bytes_;
};

/// Of buffers and images alike. A type that is not supported has no features.
VkExternalMemoryProperties external_memory_properties(VkExternalMemoryHandleTypeFlags type);

inline constexpr VkExternalMemoryHandleTypeFlags kHostHandleTypes =
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT |
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_MAPPED_FOREIGN_MEMORY_BIT_EXT;

/// For a VkExternalMemoryBufferCreateInfo or VkExternalMemoryImageCreateInfo, or null.
template <typename ExternalInfo>
bool names_host_memory(const ExternalInfo* info) {
  return info != nullptr && (info->handleTypes & kHostHandleTypes) != 0;
}

/// The answer to any of the vkGet*MemoryRequirements2 commands.
void fill_requirements(uint64_t size_bytes, uint64_t alignment_bytes, bool allows_host_memory,
                       VkMemoryRequirements2& out);

}  // namespace tachylite::icd
