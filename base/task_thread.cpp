#include "base/task_thread.h"

#include "base/blocked_signals.h"

namespace tachylite {

void TaskThread::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) {
    const BlockedSignals blocked;
    thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  }
  tasks_.push_back(std::move(task));
  posted_.notify_one();
}

void TaskThread::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace tachylite
