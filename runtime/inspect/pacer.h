#pragma once

#include <chrono>
#include <cstdint>

namespace tachylite::runtime::inspect {

inline uint64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Many programs end without destroying their device, so files are rewritten as work goes on. This keeps that to a
/// small share of the time.
class Pacer {
 public:
  template <typename Write>
  void write_if_due(bool whatever_it_takes, Write write) {
    const uint64_t start_ns = now_ns();
    if (!is_stale_ || (!whatever_it_takes && start_ns < due_ns_)) return;
    // A file that cannot be written is complained of once.
    due_ns_ = UINT64_MAX;
    is_stale_ = false;
    write();
    const uint64_t end_ns = now_ns();
    due_ns_ = end_ns + (end_ns - start_ns) * kRestPerWork;
  }

  void note_change() { is_stale_ = true; }

 private:
  static constexpr uint64_t kRestPerWork = 20;

  uint64_t due_ns_ = 0;
  bool is_stale_ = false;
};

}  // namespace tachylite::runtime::inspect
