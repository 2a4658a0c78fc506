#include "tests/dxil/runner/workgroup.h"

#include <algorithm>

namespace tachylite::test {
namespace {

constexpr size_t kStackBytes = 128 * 1024;

/// The compiled shader calls its operations with nothing that could lead here.
Workgroup*& running_workgroup() {
  static Workgroup* workgroup = nullptr;
  return workgroup;
}

}  // namespace

Workgroup::Workgroup(void (*entry)(), Triple size)
    : size(size), entry_(entry), invocations_(size_t{size[0]} * size[1] * size[2]) {
  for (Invocation& invocation : invocations_) invocation.stack.resize(kStackBytes);
}

Workgroup& Workgroup::current() { return *running_workgroup(); }

Triple Workgroup::local_id() const {
  return {running_ % size[0], running_ / size[0] % size[1], running_ / size[0] / size[1]};
}

void Workgroup::start() {
  current().entry_();
  current().wait(State::finished);
}

void Workgroup::wait(State state) {
  invocations_[running_].state = state;
  swapcontext(&invocations_[running_].context, &scheduler_);
}

void Workgroup::wait_at_barrier() { wait(State::at_barrier); }

void Workgroup::wait_for_wave(const Call& call, void (*combine)(const Wave&)) {
  invocations_[running_].call = &call;
  invocations_[running_].combine = combine;
  wait(State::in_wave_operation);
}

// The lanes that are furthest back in the code go first, so that those which parted meet again.
void Workgroup::run_wave(uint32_t first) {
  const uint32_t end = std::min<size_t>(first + kWaveLanes, invocations_.size());
  while (true) {
    std::map<uint64_t, Wave> waiting;
    for (running_ = first; running_ < end; ++running_) {
      Invocation& invocation = invocations_[running_];
      if (invocation.state == State::ready) swapcontext(&scheduler_, &invocation.context);
      if (invocation.state == State::in_wave_operation)
        waiting[invocation.call->site][running_ - first] = invocation.call;
    }
    if (waiting.empty()) return;
    const Wave& wave = waiting.begin()->second;
    invocations_[first + wave.begin()->first].combine(wave);
    for (const auto& [lane, call] : wave) invocations_[first + lane].state = State::ready;
  }
}

void Workgroup::run(Triple group) {
  running_workgroup() = this;
  id = group;
  for (Invocation& invocation : invocations_) {
    getcontext(&invocation.context);
    invocation.context.uc_stack = {.ss_sp = invocation.stack.data(), .ss_flags = 0, .ss_size = kStackBytes};
    makecontext(&invocation.context, start, 0);
    invocation.state = State::ready;
  }
  while (std::ranges::count(invocations_, State::ready, &Invocation::state) != 0) {
    for (uint32_t first = 0; first < invocations_.size(); first += kWaveLanes) run_wave(first);
    for (Invocation& invocation : invocations_) {
      if (invocation.state == State::at_barrier) invocation.state = State::ready;
    }
  }
}

}  // namespace tachylite::test
