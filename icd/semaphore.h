#pragma once

#include "icd/object.h"
#include "runtime/queue/sync.h"

namespace tachylite::icd {

/// A binary semaphore is a timeline too: its nth wait is for its nth signal.
class Semaphore : public Object {
 public:
  explicit Semaphore(const VkSemaphoreCreateInfo& info);

  bool is_timeline() const { return is_timeline_; }
  uint64_t value() const { return *timeline_; }

  /// Call one of these once for each operation, in the order of submission. A binary semaphore ignores the value.
  runtime::TimelinePoint next_wait(uint64_t value) { return {timeline_, is_timeline_ ? value : ++waits_}; }
  runtime::TimelinePoint next_signal(uint64_t value) { return {timeline_, is_timeline_ ? value : ++signals_}; }

 private:
  std::shared_ptr<runtime::Timeline> timeline_ = std::make_shared<runtime::Timeline>(0);
  bool is_timeline_ = false;
  std::atomic<uint64_t> waits_ = 0;
  std::atomic<uint64_t> signals_ = 0;
};

}  // namespace tachylite::icd
