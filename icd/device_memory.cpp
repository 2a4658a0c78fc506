#include "icd/device_memory.h"

#include "base/bits.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/structures.h"

namespace tachylite::icd {

uint64_t DeviceMemory::place(uint64_t offset_bytes, uint64_t size_bytes) const {
  if (offset_bytes > block_.size_bytes() || size_bytes > block_.size_bytes() - offset_bytes) {
    fail("{} bytes at offset {} do not fit in the memory that they are bound to", size_bytes, offset_bytes);
  }
  return address() + offset_bytes;
}

void fill_requirements(uint64_t size_bytes, uint64_t alignment_bytes, VkMemoryRequirements2& out) {
  out.memoryRequirements = {size_bytes, alignment_bytes, kMemoryTypeBits};
  if (auto* dedicated = find_in_chain<VkMemoryDedicatedRequirements>(out.pNext)) {
    dedicated->prefersDedicatedAllocation = VK_FALSE;
    dedicated->requiresDedicatedAllocation = VK_FALSE;
  }
}

VkResult api::AllocateMemory(Device& device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* callbacks,
                             VkDeviceMemory* out) {
  return create_object(device, callbacks, out, device.allocate(info->allocationSize));
}

void api::FreeMemory(Device& device, DeviceMemory* memory, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, memory);
}

// All memory is always mapped and coherent, and none is of a lazily allocated type.

VkResult api::MapMemory(Device&, DeviceMemory* memory, VkDeviceSize offset, VkDeviceSize, VkMemoryMapFlags,
                        void** out) {
  *out = pointer_to<void>(memory->address() + offset);
  return VK_SUCCESS;
}

void api::UnmapMemory(Device&, DeviceMemory*) {}
VkResult api::FlushMappedMemoryRanges(Device&, uint32_t, const VkMappedMemoryRange*) { return VK_SUCCESS; }
VkResult api::InvalidateMappedMemoryRanges(Device&, uint32_t, const VkMappedMemoryRange*) { return VK_SUCCESS; }
void api::GetDeviceMemoryCommitment(Device&, DeviceMemory*, VkDeviceSize* out) { *out = 0; }

}  // namespace tachylite::icd
