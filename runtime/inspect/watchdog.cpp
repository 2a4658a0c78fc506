#include "runtime/inspect/watchdog.h"

#include <pthread.h>

#include <utility>

#include "base/blocked_signals.h"
#include "runtime/device.h"
#include "runtime/inspect/findings.h"

namespace tachylite::runtime::inspect {
namespace {

/// Looks are counted in place of time, so that a process that a debugger has stopped for a while goes on unharmed.
constexpr uint32_t kLooksPerLimit = 8;
/// Other threads are cancelled too, and wait this long for the one at fault to say what it was running.
constexpr std::chrono::seconds kExplanationPatience{1};

}  // namespace

Watchdog::Watchdog(Device& device, Inspector& inspector) : device_(device), inspector_(inspector) {
  const std::chrono::duration<double> interval(device.settings().inspect.time_limit_seconds / kLooksPerLimit);
  const BlockedSignals blocked;
  thread_ = std::thread([this, interval] {
    pthread_setname_np(pthread_self(), "tachylite-limit");
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, interval, [&] { return stopping_ || culprit_ != nullptr; })) look();
  });
}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Watchdog::watch(Heartbeat& heartbeat) {
  const std::lock_guard lock(mutex_);
  watched_.push_back(&heartbeat);
}

void Watchdog::forget(Heartbeat& heartbeat) {
  const std::lock_guard lock(mutex_);
  std::erase(watched_, &heartbeat);
}

void Watchdog::look() {
  if (compilations != 0) return;
  for (Heartbeat* heartbeat : watched_) {
    const uint64_t beats = heartbeat->beats_;
    const bool is_stuck = beats % 2 != 0 && std::exchange(heartbeat->beats_seen_, beats) == beats;
    heartbeat->looks_unchanged_ = is_stuck ? heartbeat->looks_unchanged_ + 1 : 0;
    if (heartbeat->looks_unchanged_ < kLooksPerLimit) continue;
    culprit_ = heartbeat;
    return device_.cancel();
  }
}

void Watchdog::explain_fault(const Heartbeat& heartbeat) {
  std::unique_lock lock(mutex_);
  if (culprit_ == nullptr) return;
  const std::string overrun = fmt::format("ran for longer than the time limit of {} s, which TACHYLITE_TIME_LIMIT sets",
                                          inspector_.settings().time_limit_seconds);
  if (culprit_ == &heartbeat && explanation_.empty()) {
    Finding finding{.kind = "time-limit", .message = "a shader " + overrun, .shader = heartbeat.kernel_->text};
    finding.place(inspector_.names(), heartbeat.kernel_->entry, heartbeat.work_);
    explanation_ = fmt::format("{} {}", printable(finding.shader), overrun);
    if (inspector_.settings().check) ++inspector_.findings().add(std::move(finding));
    changed_.notify_all();
  }
  changed_.wait_for(lock, kExplanationPatience, [&] { return !explanation_.empty(); });
  throw DeviceFault(explanation_.empty() ? "a shader " + overrun : explanation_);
}

}  // namespace tachylite::runtime::inspect
