#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/inspect/checker.h"
#include "runtime/inspect/measures.h"
#include "runtime/inspect/watchdog.h"
#include "runtime/kernel.h"

namespace tachylite::runtime::inspect {

/// What the inspector keeps for a worker, and for those nested in it.
struct alignas(64) ThreadState {
  ThreadState(Inspector& inspector, const Worker& worker, std::shared_ptr<BufferHistory> buffers)
      : worker(worker), buffers(std::move(buffers)), checker(inspector, *this->buffers) {}

  /// Null outside a command.
  const Work* work() const { return worker.work; }

  const Worker& worker;
  const std::shared_ptr<BufferHistory> buffers;
  Checker checker;
  Heartbeat heartbeat;
  bool is_in_kernel = false;
  Timings timings;
  Counts counts;
  /// By lane: what `more_values` probes have brought.
  std::vector<std::vector<uint32_t>> early_values;
};

/// Runs work that must end within the time limit, if there is one. What it runs in turn is part of it.
template <typename Run>
void within_time_limit(Watchdog* watchdog, ThreadState& thread, const KernelName& name, Run run) {
  if (watchdog == nullptr || thread.heartbeat.is_running()) return run();
  const Heartbeat::Call call(thread.heartbeat, name, thread.work());
  try {
    run();
  } catch (const DeviceFault&) {
    watchdog->explain_fault(thread.heartbeat);
    throw;
  }
}

/// Adds to the heat map, at a pixel or an invocation's id. Only while the profile counts.
void count_traversal_steps(const Worker& worker, const std::array<uint32_t, 3>& id, uint32_t steps);

/// A debug label, from its opening to its closing or the end of the command buffer.
struct LabelSpan {
  std::string text;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
};

/// Follows one queue through its commands. It serves one thread at a time, and that never while the workers run.
class Track {
 public:
  Track(Inspector& inspector, std::span<Worker> workers);
  ~Track();

  /// Runs a primary command buffer.
  void follow(const std::function<void()>& run);

  /// `name` is a Vulkan command's, and lasts for ever. This ends the command before.
  void begin_command(const char* name, uint64_t command_buffer);
  /// The command that is running begins or ends a render pass.
  void begin_pass();
  void end_pass() { pass_ends_ = true; }
  void push_label(std::string_view text);
  void pop_label();

  /// Null outside a command.
  const Work* work() const { return current_; }

 private:
  void end_command();
  void end_command_buffer();
  uint64_t now() const;

  Inspector& inspector_;
  std::span<Worker> workers_;
  std::shared_ptr<BufferHistory> buffers_;
  /// The profile's number for this queue.
  uint32_t number_ = 0;

  std::deque<Work> works_;
  std::deque<Context> contexts_;
  bool context_changed_ = true;
  uint64_t command_buffer_ = 0;
  uint32_t command_count_ = 0;
  Work* current_ = nullptr;
  Work* pass_ = nullptr;
  bool pass_ends_ = false;
  /// A label may stay open from one command buffer to the next.
  std::vector<LabelSpan> open_labels_;
  std::vector<LabelSpan> closed_labels_;
};

}  // namespace tachylite::runtime::inspect
