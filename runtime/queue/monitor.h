#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace tachylite::runtime {

/// Lets threads wait for a condition on atomics. Changing one costs no system call unless somebody sleeps.
class Monitor {
 public:
  static constexpr uint64_t kForever = UINT64_MAX;

  /// Call it after each change to what a condition reads.
  void notify();

  /// Returns whether the condition held before the time ran out.
  template <typename Condition>
  bool wait(Condition condition, uint64_t timeout_ns = kForever) {
    if (condition()) return true;
    if (timeout_ns == 0) return false;
    const Clock::time_point start = Clock::now();
    const Clock::duration timeout = std::chrono::nanoseconds(std::min(timeout_ns, kLongestTimeoutNs));
    // Waking a sleeper takes longer than a small job does.
    do {
      pause();
      if (condition()) return true;
    } while (Clock::now() - start < std::min<Clock::duration>(timeout, kSpinTime));

    std::unique_lock lock(mutex_);
    ++sleepers_;
    const bool held = changed_.wait_until(lock, start + timeout, condition);
    --sleepers_;
    return held;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::microseconds kSpinTime{50};
  /// More than a century, and still safe to add to the clock.
  static constexpr uint64_t kLongestTimeoutNs = uint64_t{1} << 62;

  static void pause();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<uint32_t> sleepers_ = 0;
};

}  // namespace tachylite::runtime
