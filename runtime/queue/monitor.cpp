#include "runtime/queue/monitor.h"

#include <xmmintrin.h>

namespace tachylite::runtime {

void Monitor::notify() {
  // A sleeper counts itself before it tests its condition, so either it sees the change or it is seen here.
  if (sleepers_ == 0) return;
  {
    const std::lock_guard lock(mutex_);
  }
  changed_.notify_all();
}

// Not a yield: on a busy machine that gives away a whole time slice, where a sleeper is woken at once.
void Monitor::pause() { _mm_pause(); }

}  // namespace tachylite::runtime
