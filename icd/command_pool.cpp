#include "icd/command_buffer.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/pool.h"

namespace tachylite::icd {

class CommandPool : public Object {
 public:
  explicit CommandPool(const Allocator& allocator) : buffers(allocator) {}

  Pool<CommandBuffer> buffers;
};

VkResult api::CreateCommandPool(Device& device, const VkCommandPoolCreateInfo*, const VkAllocationCallbacks* callbacks,
                                VkCommandPool* out) {
  return create_object(device, callbacks, out, device.allocator().overridden_by(callbacks));
}

void api::DestroyCommandPool(Device& device, CommandPool* pool, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, pool);
}

VkResult api::ResetCommandPool(Device&, CommandPool* pool, VkCommandPoolResetFlags flags) {
  for (CommandBuffer* commands : pool->buffers)
    commands->reset((flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT) != 0);
  return VK_SUCCESS;
}

// A pool keeps no memory but its command buffers'.
void api::TrimCommandPool(Device&, CommandPool*, VkCommandPoolTrimFlags) {}

VkResult api::AllocateCommandBuffers(Device& device, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* out) {
  Pool<CommandBuffer>& buffers = from_handle(info->commandPool)->buffers;
  return allocate_all(
      std::span(out, info->commandBufferCount), [&](size_t) { return buffers.create(device); },
      [&](CommandBuffer* commands) { buffers.destroy(commands); });
}

void api::FreeCommandBuffers(Device&, CommandPool* pool, uint32_t count, const VkCommandBuffer* buffers) {
  for (VkCommandBuffer commands : std::span(buffers, count)) {
    if (commands != VK_NULL_HANDLE) pool->buffers.destroy(from_handle(commands));
  }
}

}  // namespace tachylite::icd
