#include "runtime/queue/sync.h"

#include "runtime/device.h"

namespace tachylite::runtime {

void Synchronizer::signal(const TimelinePoint& point) {
  uint64_t current = *point.timeline;
  while (current < point.value && !point.timeline->compare_exchange_weak(current, point.value)) {
  }
  monitor_.notify();
}

void Synchronizer::wait_on_device(const Timeline& timeline, uint64_t value) {
  monitor_.wait([&] { return stopped_ || timeline >= value; });
  if (stopped_) throw DeviceFault("the device was stopped");
}

bool Synchronizer::stop() {
  const bool first = !stopped_.exchange(true);
  device_.cancel();
  monitor_.notify();
  return first;
}

Synchronizer::Busy::~Busy() {
  --owner_.busy_queues_;
  if (owner_.stopped_) owner_.monitor_.notify();
}

}  // namespace tachylite::runtime
