// Fences, events and semaphores are all one thing here: a number that can be set and waited for.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/queue/monitor.h"

namespace tachylite::runtime {

class Device;

/// Change it through `Synchronizer::set`, which wakes those who wait.
using Timeline = std::atomic<uint64_t>;

/// It is reached when the timeline is at least the value. A queue shares the timeline because an application may
/// destroy one semaphore of a batch as soon as it has seen another signalled.
struct TimelinePoint {
  std::shared_ptr<Timeline> timeline;
  uint64_t value = 0;

  bool reached() const { return *timeline >= value; }
};

enum class WaitResult { reached, timed_out, device_lost };

/// All waiting on one device, and the device's loss, which ends every wait.
class Synchronizer {
 public:
  explicit Synchronizer(Device& device) : device_(device) {}

  void set(Timeline& timeline, uint64_t value) {
    timeline = value;
    monitor_.notify();
  }
  /// Never moves the timeline backwards.
  void signal(const TimelinePoint& point);

  /// For the application. The condition may read only timelines.
  template <typename Condition>
  WaitResult wait_on_host(Condition condition, uint64_t timeout_ns) {
    bool reached = false;
    monitor_.wait([&] { return lost() || (reached = condition()); }, timeout_ns);
    if (reached) return WaitResult::reached;
    return lost() ? WaitResult::device_lost : WaitResult::timed_out;
  }

  /// For a queue. Throws DeviceFault if the device stops first.
  void wait_on_device(const Timeline& timeline, uint64_t value);

  /// Cancels all work, for good. Returns whether this was the first call.
  bool stop();
  bool stopped() const { return stopped_; }
  /// The application hears of a stop only when no queue still uses its objects, since it may then destroy them.
  bool lost() const { return stopped_ && busy_queues_ == 0; }

  /// Held by a queue while it works on a submission. It must test `stopped` after making one.
  class Busy {
   public:
    explicit Busy(Synchronizer& owner) : owner_(owner) { ++owner_.busy_queues_; }
    ~Busy();
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;

   private:
    Synchronizer& owner_;
  };

 private:
  Device& device_;
  Monitor monitor_;
  std::atomic<bool> stopped_ = false;
  std::atomic<uint32_t> busy_queues_ = 0;
};

}  // namespace tachylite::runtime
