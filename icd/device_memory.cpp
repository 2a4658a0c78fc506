#include "icd/device_memory.h"

#include <unistd.h>

#include <utility>

#include "base/bits.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/inspection.h"
#include "icd/limits.h"
#include "icd/structures.h"
#include "runtime/device.h"

namespace tachylite::icd {
namespace {

bool can_import(VkExternalMemoryHandleTypeFlags type, uint64_t address) {
  return (type & kHostHandleTypes) != 0 && address != 0 && address % kHostPointerAlignmentBytes == 0;
}

}  // namespace

DeviceMemory::DeviceMemory(Device& device, const VkMemoryAllocateInfo& info)
    : physical_device_(device.physical_device()), size_bytes_(info.allocationSize) {
  const auto* pointer = find_in_chain<VkImportMemoryHostPointerInfoEXT>(info.pNext);
  const auto* imported = find_in_chain<VkImportMemoryFdInfoKHR>(info.pNext);
  const auto* exported = find_in_chain<VkExportMemoryAllocateInfo>(info.pNext);
  if (size_bytes_ > physical_device_.heap_bytes()) throw VulkanError(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  if (pointer != nullptr && pointer->handleType != 0) {
    address_ = address_of(pointer->pHostPointer);
    if (!can_import(pointer->handleType, address_)) {
      throw VulkanError(VK_ERROR_INVALID_EXTERNAL_HANDLE,
                        fmt::format("host memory must start at a multiple of {} bytes", kHostPointerAlignmentBytes));
    }
    return;
  }
  if (imported != nullptr && imported->handleType != 0) {
    SharedFile file = SharedFile::duplicate(imported->fd, size_bytes_);
    if (imported->handleType != VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT || !file) {
      throw VulkanError(VK_ERROR_INVALID_EXTERNAL_HANDLE,
                        fmt::format("file {} is not exported memory of {} bytes", imported->fd, size_bytes_));
    }
    show_file(device, std::move(file));
    // Only success takes the descriptor from the application.
    close(imported->fd);
  } else if (exported != nullptr && (exported->handleTypes & VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT) != 0) {
    show_file(device, SharedFile("tachylite-memory", size_bytes_));
  } else {
    block_ = device.allocate(size_bytes_);
  }
  address_ = block_.address();
  size_bytes_ = block_.size_bytes();
  physical_device_.used_bytes() += block_.size_bytes();
}

DeviceMemory::~DeviceMemory() { physical_device_.used_bytes() -= block_.size_bytes(); }

void DeviceMemory::show_file(Device& device, SharedFile file) {
  file_ = std::move(file);
  if (file_) block_ = device.runtime().heap().map_file(file_.descriptor(), size_bytes_);
  if (!block_) throw VulkanError(VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

int DeviceMemory::export_file() const {
  if (!file_) fail("the memory was not allocated for export");
  SharedFile copy = SharedFile::duplicate(file_.descriptor(), 0);
  if (!copy) throw VulkanError(VK_ERROR_TOO_MANY_OBJECTS);
  return copy.release();
}

uint64_t DeviceMemory::place(uint64_t offset_bytes, uint64_t size_bytes) const {
  if (offset_bytes > size_bytes_ || size_bytes > size_bytes_ - offset_bytes) {
    fail("{} bytes at offset {} do not fit in the memory that they are bound to", size_bytes, offset_bytes);
  }
  return address() + offset_bytes;
}

VkExternalMemoryProperties external_memory_properties(VkExternalMemoryHandleTypeFlags type) {
  if (type == VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT) {
    return {VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT, type, type};
  }
  // The specification has a handle type compatible with itself, supported or not.
  return {(type & kHostHandleTypes) != 0 ? VkFlags{VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT} : 0, 0, type};
}

void fill_requirements(uint64_t size_bytes, uint64_t alignment_bytes, bool allows_host_memory,
                       VkMemoryRequirements2& out) {
  // Outside the heap, nothing else promises that a load may pass the end.
  if (allows_host_memory) size_bytes += abi::kReadSlackBytes;
  out.memoryRequirements = {size_bytes, alignment_bytes, kMemoryTypeBits};
  if (auto* dedicated = find_in_chain<VkMemoryDedicatedRequirements>(out.pNext)) {
    dedicated->prefersDedicatedAllocation = VK_FALSE;
    dedicated->requiresDedicatedAllocation = VK_FALSE;
  }
}

VkResult api::AllocateMemory(Device& device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* callbacks,
                             VkDeviceMemory* out) {
  return create_object(device, callbacks, out, device, *info);
}

void api::FreeMemory(Device& device, DeviceMemory* memory, const VkAllocationCallbacks* callbacks) {
  if (memory != nullptr) note_freed_memory(device, memory->address(), memory->size_bytes());
  destroy_object(device, callbacks, memory);
}

void api::GetPhysicalDeviceExternalBufferProperties(PhysicalDevice&, const VkPhysicalDeviceExternalBufferInfo* info,
                                                    VkExternalBufferProperties* out) {
  out->externalMemoryProperties = external_memory_properties(info->handleType);
  // A shader's pointers are checked against the heap, and the application's memory lies outside it.
  if ((info->handleType & kHostHandleTypes) != 0 && (info->usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0) {
    out->externalMemoryProperties.externalMemoryFeatures = 0;
  }
}

VkResult api::GetMemoryFdKHR(Device&, const VkMemoryGetFdInfoKHR* info, int* out) {
  *out = from_handle(info->memory)->export_file();
  return VK_SUCCESS;
}

// It may be asked only of files that are not opaque, and none of those is supported.
VkResult api::GetMemoryFdPropertiesKHR(Device&, VkExternalMemoryHandleTypeFlagBits, int, VkMemoryFdPropertiesKHR*) {
  return VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

VkResult api::GetMemoryHostPointerPropertiesEXT(Device&, VkExternalMemoryHandleTypeFlagBits type, const void* pointer,
                                                VkMemoryHostPointerPropertiesEXT* out) {
  if (!can_import(type, address_of(pointer))) return VK_ERROR_INVALID_EXTERNAL_HANDLE;
  out->memoryTypeBits = kMemoryTypeBits;
  return VK_SUCCESS;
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

// With one heap, nothing is ever evicted.
void api::SetDeviceMemoryPriorityEXT(Device&, DeviceMemory*, float) {}

}  // namespace tachylite::icd
