#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/queue/sync.h"

namespace tachylite::runtime {

class CommandProcessor;
class CommandStream;

/// A queue does these things in this order.
struct Submission {
  std::vector<TimelinePoint> waits;
  std::vector<const CommandStream*> streams;
  /// Other work for the queue's thread, such as showing an image. May be empty. An exception loses the device.
  std::function<void()> action;
  std::vector<TimelinePoint> signals;
  /// The address of as many zeros as any descriptor set has bytes.
  uint64_t null_set = 0;
};

/// Runs submissions in order on a thread of its own. A failure is logged and loses the device;
/// later submissions are dropped.
class Queue {
 public:
  Queue(Device& device, Synchronizer& synchronizer) : device_(device), synchronizer_(synchronizer) {}
  /// Work that is still pending stops the device, since what it waits for can no longer come.
  ~Queue();

  /// Starts the thread, unless it runs already. This is the part of submitting that can fail.
  void start();
  void submit(std::list<Submission> submissions) noexcept;
  WaitResult wait_idle();

 private:
  void work();
  void execute(const Submission& submission, std::unique_ptr<CommandProcessor>& processor);

  Device& device_;
  Synchronizer& synchronizer_;
  std::mutex mutex_;
  std::list<Submission> pending_;
  Monitor work_posted_;
  std::atomic<uint64_t> submitted_ = 0;
  Timeline completed_ = 0;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

}  // namespace tachylite::runtime
