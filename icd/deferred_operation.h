#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "icd/object.h"
#include "runtime/ray/build.h"

namespace tachylite::icd {

/// A command's work, done by the application's threads. The first to join runs it, and the others share its loops.
class DeferredOperation : public Object {
 public:
  using Work = std::function<VkResult(const runtime::ray::ParallelFor& parallel_for)>;

  /// `command` names it in messages, and `concurrency` is how many threads it can keep busy.
  void start(const char* command, uint32_t concurrency, Work work);
  /// For a command that was given the operation, and did its work at once.
  VkResult decline();
  VkResult join(Device& device);
  VkResult result() const { return result_; }
  uint32_t concurrency() const { return result_ == VK_NOT_READY ? concurrency_ : 0; }

 private:
  struct Loop;

  void share(uint32_t count, const std::function<void(uint32_t)>& task);

  const char* command_ = "";
  uint32_t concurrency_ = 0;
  std::atomic<VkResult> result_ = VK_SUCCESS;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Empty once a thread has taken it.
  Work work_;
  Loop* loop_ = nullptr;
};

/// Hands the work to the operation, and gives VK_OPERATION_DEFERRED_KHR. With no operation, does it now on the device's
/// threads.
VkResult defer(Device& device, DeferredOperation* operation, const char* command, uint32_t concurrency,
               DeferredOperation::Work work);

}  // namespace tachylite::icd
