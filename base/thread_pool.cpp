#include "base/thread_pool.h"

#include <xmmintrin.h>

#include <algorithm>
#include <exception>

#include "base/blocked_signals.h"

namespace tachylite {
namespace {

constexpr unsigned kStandardMxcsr = 0x1f80;
/// The rest are flags that say what has happened.
constexpr unsigned kMxcsrControls = 0xffc0;

/// Jobs come in bursts, and a wake from sleep costs more than most gaps between them: look for some tens of
/// microseconds before sleeping.
template <typename Condition>
void spin_briefly_until(Condition condition) {
  constexpr int kSpins = 2000;
  for (int spin = 0; spin < kSpins && !condition(); ++spin) _mm_pause();
}

}  // namespace

// Every Vulkan call comes here, and writing the register costs several times as much as reading it.
StandardFloatMode::StandardFloatMode() : saved_(_mm_getcsr()) {
  if ((saved_ & kMxcsrControls) != kStandardMxcsr) _mm_setcsr(kStandardMxcsr);
}

StandardFloatMode::~StandardFloatMode() {
  if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
}

struct ThreadPool::Job {
  const Task& task;
  const uint64_t count;
  std::atomic<uint64_t> next = 0;
  std::atomic<uint32_t> helpers = 0;
  std::atomic_flag failed{};
  std::exception_ptr error{};

  void drain(uint32_t slot) noexcept {
    try {
      for (uint64_t index = next++; index < count; index = next++) task(static_cast<uint32_t>(index), slot);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
};

ThreadPool::ThreadPool(uint32_t thread_count) : thread_count_(std::max(thread_count, 1u)) {
  const BlockedSignals blocked;
  try {
    for (uint32_t slot = 1; slot < thread_count_; ++slot) workers_.emplace_back([this, slot] { work(slot); });
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_posted_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::parallel_for(uint32_t count, const Task& task) {
  const StandardFloatMode float_mode;
  if (count <= 1 || workers_.empty()) {
    for (uint32_t index = 0; index < count; ++index) task(index, 0);
    return;
  }
  Job job{task, count};
  std::unique_lock lock(mutex_);
  jobs_.push_back(&job);
  lock.unlock();
  ++jobs_posted_;
  work_posted_.notify_all();

  job.drain(0);

  const auto helpers_left = [&] { return job.helpers == 0; };
  spin_briefly_until(helpers_left);
  lock.lock();
  std::erase(jobs_, &job);
  helper_left_.wait(lock, helpers_left);
  if (job.error) std::rethrow_exception(job.error);
}

/// Prefers the job with the fewest helpers, so that queues share the pool evenly.
ThreadPool::Job* ThreadPool::find_job() {
  Job* best = nullptr;
  for (Job* job : jobs_) {
    if (job->next < job->count && (best == nullptr || job->helpers < best->helpers)) best = job;
  }
  return best;
}

void ThreadPool::work(uint32_t slot) {
  const StandardFloatMode float_mode;
  std::unique_lock lock(mutex_);
  while (true) {
    Job* job = nullptr;
    work_posted_.wait(lock, [&] { return stopping_ || (job = find_job()) != nullptr; });
    if (stopping_) return;
    ++job->helpers;
    lock.unlock();
    job->drain(slot);
    lock.lock();
    --job->helpers;
    helper_left_.notify_all();

    if (find_job() != nullptr) continue;
    const uint64_t seen = jobs_posted_;
    lock.unlock();
    spin_briefly_until([&] { return jobs_posted_ != seen; });
    lock.lock();
  }
}

}  // namespace tachylite
