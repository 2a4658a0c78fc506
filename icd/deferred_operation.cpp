#include "icd/deferred_operation.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "runtime/device.h"

namespace tachylite::icd {

/// The operation's mutex guards all of it.
struct DeferredOperation::Loop {
  const std::function<void(uint32_t)>& task;
  uint32_t count;
  uint32_t next = 0;
  uint32_t running = 0;
  std::exception_ptr error{};

  void drain(std::unique_lock<std::mutex>& lock) {
    while (next < count) {
      const uint32_t index = next++;
      std::exception_ptr failure;
      ++running;
      lock.unlock();
      try {
        task(index);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      --running;
      if (failure && !error) error = failure;
      if (failure) next = count;
    }
  }
};

void DeferredOperation::start(const char* command, uint32_t concurrency, Work work) {
  const std::lock_guard lock(mutex_);
  if (result_ == VK_NOT_READY) fail("the deferred operation has not finished {}", command_);
  command_ = command;
  concurrency_ = std::max(concurrency, 1U);
  work_ = std::move(work);
  result_ = VK_NOT_READY;
}

VkResult DeferredOperation::decline() {
  const std::lock_guard lock(mutex_);
  if (result_ != VK_NOT_READY) result_ = VK_SUCCESS;
  return VK_OPERATION_NOT_DEFERRED_KHR;
}

void DeferredOperation::share(uint32_t count, const std::function<void(uint32_t)>& task) {
  Loop loop{task, count};
  std::unique_lock lock(mutex_);
  // A loop inside another's task keeps to its thread.
  const bool shared = loop_ == nullptr && count > 1;
  if (shared) {
    loop_ = &loop;
    changed_.notify_all();
  }
  loop.drain(lock);
  changed_.wait(lock, [&] { return loop.running == 0; });
  if (shared) loop_ = nullptr;
  if (loop.error) std::rethrow_exception(loop.error);
}

VkResult DeferredOperation::join(Device& device) {
  std::unique_lock lock(mutex_);
  if (Work work = std::exchange(work_, nullptr)) {
    lock.unlock();
    VkResult result = VK_SUCCESS;
    try {
      result = work([this](uint32_t count, const std::function<void(uint32_t)>& task) { share(count, task); });
    } catch (...) {
      result = report_exception(&device, command_, VK_ERROR_UNKNOWN);
    }
    // What the work holds may belong to objects that the application destroys as soon as it sees the result.
    work = nullptr;
    lock.lock();
    result_ = result;
    changed_.notify_all();
    return VK_SUCCESS;
  }
  if (result_ == VK_NOT_READY && concurrency_ == 1) return VK_THREAD_DONE_KHR;
  while (result_ == VK_NOT_READY) {
    if (loop_ != nullptr && loop_->next < loop_->count) {
      loop_->drain(lock);
      changed_.notify_all();
    } else {
      changed_.wait(lock);
    }
  }
  return VK_SUCCESS;
}

VkResult defer(Device& device, DeferredOperation* operation, const char* command, uint32_t concurrency,
               DeferredOperation::Work work) {
  if (operation != nullptr) {
    operation->start(command, concurrency, std::move(work));
    return VK_OPERATION_DEFERRED_KHR;
  }
  return work([&](uint32_t count, const std::function<void(uint32_t)>& task) {
    device.runtime().threads().parallel_for(count, [&](uint32_t index, uint32_t) { task(index); });
  });
}

VkResult api::CreateDeferredOperationKHR(Device& device, const VkAllocationCallbacks* callbacks,
                                         VkDeferredOperationKHR* out) {
  return create_object(device, callbacks, out);
}

void api::DestroyDeferredOperationKHR(Device& device, DeferredOperation* operation,
                                      const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, operation);
}

uint32_t api::GetDeferredOperationMaxConcurrencyKHR(Device&, DeferredOperation* operation) {
  return operation->concurrency();
}

VkResult api::GetDeferredOperationResultKHR(Device&, DeferredOperation* operation) { return operation->result(); }

VkResult api::DeferredOperationJoinKHR(Device& device, DeferredOperation* operation) { return operation->join(device); }

}  // namespace tachylite::icd
