#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace tachylite {

/// Runs optional work in order on a thread of its own, which starts with the first task. Tasks must not throw. Those
/// that have not begun when it is destroyed are dropped.
class TaskThread {
 public:
  void post(std::function<void()> task);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::function<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace tachylite
