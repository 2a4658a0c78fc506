#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/inspect/inspector.h"
#include "runtime/inspect/work.h"

namespace tachylite::runtime::inspect {

/// How a thread shows that it is getting on.
class Heartbeat {
 public:
  /// Lasts for one call of a kernel, or one wave of rays.
  class Call {
   public:
    Call(Heartbeat& heartbeat, const KernelName& kernel, const Work* work) : heartbeat_(heartbeat) {
      heartbeat_.kernel_ = &kernel;
      heartbeat_.work_ = work;
      heartbeat_.beat();
    }
    ~Call() { heartbeat_.beat(); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

   private:
    Heartbeat& heartbeat_;
  };

  bool is_running() const { return beats_.load(std::memory_order_relaxed) % 2 != 0; }

 private:
  friend class Watchdog;

  void beat() { beats_.store(beats_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }

  /// Odd during a call.
  std::atomic<uint64_t> beats_ = 0;
  /// For its own thread alone.
  const KernelName* kernel_ = nullptr;
  const Work* work_ = nullptr;
  /// Under the watchdog's mutex.
  uint64_t beats_seen_ = 0;
  uint32_t looks_unchanged_ = 0;
};

/// Cancels the device when one call of a kernel outlasts the time limit. Thread-safe.
class Watchdog {
 public:
  Watchdog(Device& device, Inspector& inspector);
  ~Watchdog();

  /// Those in progress. Any thread may be waiting for one.
  std::atomic<uint32_t> compilations = 0;

  void watch(Heartbeat& heartbeat);
  void forget(Heartbeat& heartbeat);
  /// For a thread whose kernel has faulted. If the time limit was the cause, throws a DeviceFault that says so.
  void explain_fault(const Heartbeat& heartbeat);

 private:
  void look();

  Device& device_;
  Inspector& inspector_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Heartbeat*> watched_;
  const Heartbeat* culprit_ = nullptr;
  std::string explanation_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace tachylite::runtime::inspect
