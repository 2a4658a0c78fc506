#pragma once

#include <csignal>

namespace tachylite {

/// Hold one while starting a thread, which inherits the mask. A signal sent to the process is the application's: on a
/// thread of ours it would interrupt none of its calls, or end a process that meant to `sigwait` for it.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    // Crash reporters, sandboxes and profilers need these on the thread that raises them.
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF}) {
      sigdelset(&blocked, number);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &saved_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t saved_;
};

}  // namespace tachylite
