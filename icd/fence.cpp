#include "icd/fence.h"

#include <algorithm>

#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {

VkResult api::CreateFence(Device& device, const VkFenceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkFence* out) {
  return create_object(device, callbacks, out, (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0);
}

void api::DestroyFence(Device& device, Fence* fence, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, fence);
}

VkResult api::ResetFences(Device&, uint32_t count, const VkFence* fences) {
  for (VkFence fence : std::span(fences, count)) from_handle(fence)->reset();
  return VK_SUCCESS;
}

VkResult api::GetFenceStatus(Device& device, Fence* fence) {
  return to_result(device.synchronizer().wait_on_host([&] { return fence->signalled().reached(); }, 0), VK_NOT_READY);
}

VkResult api::WaitForFences(Device& device, uint32_t count, const VkFence* fences, VkBool32 all, uint64_t timeout_ns) {
  const auto done = [&] {
    const auto signalled = [](VkFence fence) { return from_handle(fence)->signalled().reached(); };
    return all != VK_FALSE ? std::all_of(fences, fences + count, signalled)
                           : std::any_of(fences, fences + count, signalled);
  };
  return to_result(device.synchronizer().wait_on_host(done, timeout_ns));
}

}  // namespace tachylite::icd
