#include "runtime/queue/queue.h"

#include <pthread.h>

#include "base/blocked_signals.h"
#include "base/cause.h"
#include "base/log.h"
#include "runtime/queue/command_processor.h"

namespace tachylite::runtime {

Queue::~Queue() {
  if (!thread_.joinable()) return;
  // The application may have seen the last signal a moment before the count rose; stopping then costs it nothing.
  if (completed_ != submitted_) synchronizer_.stop();
  closing_ = true;
  work_posted_.notify();
  thread_.join();
}

void Queue::start() {
  if (thread_.joinable()) return;
  const BlockedSignals blocked;
  thread_ = std::thread([this] { work(); });
}

void Queue::submit(std::list<Submission> submissions) noexcept {
  {
    const std::lock_guard lock(mutex_);
    const size_t count = submissions.size();
    pending_.splice(pending_.end(), submissions);
    submitted_ += count;
  }
  work_posted_.notify();
}

WaitResult Queue::wait_idle() {
  const uint64_t submitted = submitted_;
  return synchronizer_.wait_on_host([&] { return completed_ >= submitted; }, Monitor::kForever);
}

void Queue::work() {
  pthread_setname_np(pthread_self(), "tachylite-queue");
  const StandardFloatMode float_mode;
  std::unique_ptr<CommandProcessor> processor;
  for (uint64_t taken = 0;; ++taken) {
    work_posted_.wait([&] { return closing_ || submitted_ > taken; });
    if (closing_) return;
    std::list<Submission> current;
    {
      const std::lock_guard lock(mutex_);
      current.splice(current.end(), pending_, pending_.begin());
    }
    const Synchronizer::Busy busy(synchronizer_);
    if (synchronizer_.stopped()) continue;
    try {
      execute(current.front(), processor);
      synchronizer_.set(completed_, taken + 1);
    } catch (const std::exception& error) {
      // Once one queue has failed, the others only find themselves cancelled.
      if (synchronizer_.stop()) log_message("the device is lost: {}", cause_of(error));
    }
  }
}

void Queue::execute(const Submission& submission, std::unique_ptr<CommandProcessor>& processor) {
  for (const TimelinePoint& point : submission.waits) synchronizer_.wait_on_device(*point.timeline, point.value);
  for (const CommandStream* stream : submission.streams) {
    if (!processor) processor = std::make_unique<CommandProcessor>(device_, synchronizer_);
    processor->run(*stream, submission.null_set);
  }
  if (submission.action) submission.action();
  for (const TimelinePoint& point : submission.signals) synchronizer_.signal(point);
}

}  // namespace tachylite::runtime
