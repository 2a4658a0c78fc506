#include "runtime/inspect/track.h"

#include <utility>
#include "runtime/inspect/profile.h"

namespace tachylite::runtime::inspect {
namespace {

/// A program that never closes its labels must not make each command cost more than the last.
constexpr size_t kMaxOpenLabels = 64;

}  // namespace

Track::Track(Inspector& inspector, std::span<Worker> workers)
    : inspector_(inspector), workers_(workers), buffers_(std::make_shared<BufferHistory>()) {
  for (Worker& worker : workers_) worker.inspection = std::make_shared<ThreadState>(inspector, worker, buffers_);
  if (inspector_.watchdog() == nullptr) return;
  for (const Worker& worker : workers_) inspector_.watchdog()->watch(worker.inspection->heartbeat);
}

Track::~Track() {
  if (inspector_.watchdog() == nullptr) return;
  for (const Worker& worker : workers_) inspector_.watchdog()->forget(worker.inspection->heartbeat);
}

uint64_t Track::now() const { return inspector_.profile() != nullptr ? now_ns() : 0; }

void Track::follow(const std::function<void()>& run) {
  try {
    run();
  } catch (...) {
    // What led up to a fault is the most wanted of all.
    end_command_buffer();
    inspector_.save(true);
    throw;
  }
  end_command_buffer();
}

void Track::begin_command(const char* name, uint64_t command_buffer) {
  end_command();
  if (std::exchange(context_changed_, false) || command_buffer != command_buffer_) {
    command_buffer_ = command_buffer;
    Context& context = contexts_.emplace_back(Context{inspector_.names().name_of(command_buffer), {}});
    for (const LabelSpan& label : open_labels_) context.labels += (context.labels.empty() ? "" : " > ") + label.text;
  }
  current_ = &works_.emplace_back(Work{name, ++command_count_, &contexts_.back(), pass_, now()});
  for (Worker& worker : workers_) worker.work = current_;
}

void Track::end_command() {
  if (current_ == nullptr) return;
  current_->end_ns = now();
  if (pass_ != nullptr) pass_->end_ns = current_->end_ns;
  if (std::exchange(pass_ends_, false)) pass_ = nullptr;
  current_ = nullptr;
  for (Worker& worker : workers_) {
    worker.work = nullptr;
    worker.inspection->checker.end_command();
  }
  buffers_->clear();
}

void Track::begin_pass() {
  // The next subpass begins in the command that ends the last, and both are one pass to the application.
  if (std::exchange(pass_ends_, false) || current_ == nullptr) return;
  pass_ = current_;
  pass_->pass = pass_;
}

void Track::push_label(std::string_view text) {
  end_command();
  if (open_labels_.size() == kMaxOpenLabels) open_labels_.erase(open_labels_.begin());
  open_labels_.push_back({std::string(text), now()});
  context_changed_ = true;
}

void Track::pop_label() {
  end_command();
  if (open_labels_.empty()) return;
  closed_labels_.emplace_back(std::move(open_labels_.back())).end_ns = now();
  open_labels_.pop_back();
  context_changed_ = true;
}

void Track::end_command_buffer() {
  end_command();
  if (Profile* profile = inspector_.profile()) {
    if (number_ == 0) number_ = profile->add_queue();
    profile->add_commands(number_, works_, closed_labels_);
    for (const Worker& worker : workers_) {
      profile->add_thread(number_, worker.slot(), worker.inspection->timings, worker.inspection->counts);
    }
  }
  works_.clear();
  contexts_.clear();
  closed_labels_.clear();
  context_changed_ = true;
  command_count_ = 0;
  pass_ = nullptr;
  inspector_.save(false);
}

}  // namespace tachylite::runtime::inspect
