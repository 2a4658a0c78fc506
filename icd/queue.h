#pragma once

#include <functional>
#include <span>

#include "icd/device.h"
#include "runtime/queue/queue.h"

namespace tachylite::icd {

class Queue : public Object {
 public:
  Queue(Device& device, uint32_t family, uint32_t index)
      : device_(device), family_(family), index_(index), queue_(device.runtime(), device.synchronizer()) {}

  Device& device() const { return device_; }
  uint32_t family() const { return family_; }
  uint32_t index() const { return index_; }

  /// These throw VK_ERROR_DEVICE_LOST. `fence` may be null.
  void submit(std::span<const VkSubmitInfo2> batches, Fence* fence);
  /// Has the queue's thread call `action` after the work so far and the binary semaphores. If the device is lost first,
  /// the action is destroyed without being called.
  void submit(std::span<const VkSemaphore> waits, std::function<void()> action);

  VkResult wait_idle() { return to_result(queue_.wait_idle()); }

 private:
  Device& device_;
  uint32_t family_;
  uint32_t index_;
  runtime::Queue queue_;
};

}  // namespace tachylite::icd
