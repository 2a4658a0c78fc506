#include "icd/semaphore.h"

#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/structures.h"

namespace tachylite::icd {

Semaphore::Semaphore(const VkSemaphoreCreateInfo& info) {
  const auto* type = find_in_chain<VkSemaphoreTypeCreateInfo>(info.pNext);
  is_timeline_ = type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
  if (is_timeline_) *timeline_ = type->initialValue;
}

VkResult api::CreateSemaphore(Device& device, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks* callbacks,
                              VkSemaphore* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroySemaphore(Device& device, Semaphore* semaphore, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, semaphore);
}

VkResult api::GetSemaphoreCounterValue(Device& device, Semaphore* semaphore, uint64_t* value) {
  *value = semaphore->value();
  return device.synchronizer().lost() ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult api::SignalSemaphore(Device& device, const VkSemaphoreSignalInfo* info) {
  device.synchronizer().signal(from_handle(info->semaphore)->next_signal(info->value));
  return VK_SUCCESS;
}

VkResult api::WaitSemaphores(Device& device, const VkSemaphoreWaitInfo* info, uint64_t timeout_ns) {
  const uint32_t needed = (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) != 0 ? 1 : info->semaphoreCount;
  const auto done = [&] {
    uint32_t reached = 0;
    for (uint32_t index = 0; index < info->semaphoreCount; ++index) {
      if (from_handle(info->pSemaphores[index])->value() >= info->pValues[index]) ++reached;
    }
    return reached >= needed;
  };
  return to_result(device.synchronizer().wait_on_host(done, timeout_ns));
}

}  // namespace tachylite::icd
