#include "icd/buffer.h"

#include "icd/device.h"
#include "icd/device_memory.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/inspection.h"
#include "icd/structures.h"
#include "runtime/image/descriptors.h"

namespace tachylite::icd {
namespace {

/// A cache line, so that a shader's vectors seldom straddle two.
constexpr uint64_t kBufferAlignmentBytes = 64;

}  // namespace

Buffer::Buffer(const VkBufferCreateInfo& info)
    : size_bytes_(info.size),
      allows_host_memory_(names_host_memory(find_in_chain<VkExternalMemoryBufferCreateInfo>(info.pNext))) {}

void Buffer::describe_memory(VkMemoryRequirements2& out) const {
  fill_requirements(size_bytes_, kBufferAlignmentBytes, allows_host_memory_, out);
}

void Buffer::fail_unbound() const { fail("a buffer of {} bytes is used before memory is bound to it", size_bytes_); }

BufferView::BufferView(const VkBufferViewCreateInfo& info) {
  const Buffer& buffer = *from_handle(info.buffer);
  descriptor_ = runtime::make_texel_buffer_descriptor(buffer.address(info.offset),
                                                      buffer.size_bytes(info.offset, info.range), info.format);
}

VkResult api::CreateBuffer(Device& device, const VkBufferCreateInfo* info, const VkAllocationCallbacks* callbacks,
                           VkBuffer* out) {
  if (info->size > device.physical_device().properties().maxBufferSize) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return create_object(device, callbacks, out, *info);
}

void api::DestroyBuffer(Device& device, Buffer* buffer, const VkAllocationCallbacks* callbacks) {
  note_destruction(device, buffer);
  destroy_object(device, callbacks, buffer);
}

void api::GetDeviceBufferMemoryRequirements(Device&, const VkDeviceBufferMemoryRequirements* info,
                                            VkMemoryRequirements2* out) {
  Buffer(*info->pCreateInfo).describe_memory(*out);
}

void api::GetBufferMemoryRequirements2(Device&, const VkBufferMemoryRequirementsInfo2* info,
                                       VkMemoryRequirements2* out) {
  from_handle(info->buffer)->describe_memory(*out);
}

void api::GetBufferMemoryRequirements(Device& device, Buffer* buffer, VkMemoryRequirements* out) {
  const VkBufferMemoryRequirementsInfo2 info = {.buffer = to_handle(buffer)};
  VkMemoryRequirements2 requirements{};
  GetBufferMemoryRequirements2(device, &info, &requirements);
  *out = requirements.memoryRequirements;
}

VkResult api::BindBufferMemory2(Device& device, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  for (const VkBindBufferMemoryInfo& info : std::span(infos, count)) {
    Buffer& buffer = *from_handle(info.buffer);
    buffer.bind(from_handle(info.memory)->place(info.memoryOffset, buffer.size_bytes()));
    note_binding(device, &buffer, buffer.address(), buffer.size_bytes(), false);
  }
  return VK_SUCCESS;
}

VkResult api::BindBufferMemory(Device& device, Buffer* buffer, DeviceMemory* memory, VkDeviceSize offset) {
  const VkBindBufferMemoryInfo info = {
      .buffer = to_handle(buffer), .memory = to_handle(memory), .memoryOffset = offset};
  return BindBufferMemory2(device, 1, &info);
}

VkDeviceAddress api::GetBufferDeviceAddress(Device&, const VkBufferDeviceAddressInfo* info) {
  return from_handle(info->buffer)->address();
}

VkResult api::CreateBufferView(Device& device, const VkBufferViewCreateInfo* info,
                               const VkAllocationCallbacks* callbacks, VkBufferView* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyBufferView(Device& device, BufferView* view, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, view);
}

}  // namespace tachylite::icd
