#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tachylite {

/// Puts this thread in the floating-point mode that results are defined in (round to nearest, denormals kept, no
/// traps), whatever mode the application left it in, and restores that afterwards.
class StandardFloatMode {
 public:
  StandardFloatMode();
  ~StandardFloatMode();
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;

 private:
  unsigned saved_;
};

/// The threads that all of a device's queues share. Idle threads sleep.
class ThreadPool {
 public:
  /// `slot` is below `thread_count()`, and no two threads in one `parallel_for` hold the same slot: it indexes
  /// working memory that the caller keeps for each thread.
  using Task = std::function<void(uint32_t index, uint32_t slot)>;

  /// The caller of `parallel_for` counts as one of the threads.
  explicit ThreadPool(uint32_t thread_count);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  uint32_t thread_count() const { return thread_count_; }

  /// Runs `task` for each index below `count`, handed out in rising order to whichever thread is free, and returns
  /// when all are done. Several threads may call it at once. The first exception ends the job and is rethrown here.
  void parallel_for(uint32_t count, const Task& task);

 private:
  struct Job;

  void work(uint32_t slot);
  Job* find_job();
  void stop();

  const uint32_t thread_count_;
  std::mutex mutex_;
  std::condition_variable work_posted_;
  std::condition_variable helper_left_;
  std::vector<Job*> jobs_;
  std::atomic<uint64_t> jobs_posted_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace tachylite
