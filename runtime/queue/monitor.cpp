#include "runtime/queue/monitor.h"

#include <thread>

namespace tachylite::runtime {

void Monitor::notify() {
  // A sleeper counts itself before it tests its condition, so either it sees the change or it is seen here.
  if (sleepers_ == 0) return;
  {
    const std::lock_guard lock(mutex_);
  }
  changed_.notify_all();
}

// The thread that is waited for may have been woken onto this very core.
void Monitor::pause() { std::this_thread::yield(); }

}  // namespace tachylite::runtime
