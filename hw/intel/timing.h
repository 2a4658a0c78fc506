// Counts the cycles that EUs of a described machine would take. It is a model, checked against no silicon.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hw/intel/simulator.h"
#include "hw/sim/timing.h"

namespace tachylite::intel {

/// A core is one EU.
sim::MachineModel default_machine();

/// Give it to each run of the job's threads.
class TimedJob final : public sim::Job, public Observer {
 public:
  TimedJob(sim::TimingModel& model, std::string_view name);
  void retire(const Step& step, const State& state) override;

 private:
  /// The general registers, and then one entry for each file of architecture registers.
  static constexpr unsigned kTracked = kRegisterCount + static_cast<unsigned>(File::general);

  struct Thread {
    const State* state = nullptr;
    uint64_t next_issue = 0;
    uint32_t barriers = 0;
    std::array<uint64_t, kTracked> ready{};
  };

  Thread& thread_of(const State& state);
  void meet_at_barrier(Thread& thread);

  const uint32_t bytes_per_cycle_;
  std::vector<Thread> threads_;
  /// When each of the EU's places for a thread is free.
  std::vector<uint64_t> places_;
  /// The latest arrival at each of the workgroup's barriers.
  std::vector<uint64_t> arrivals_;
  /// The cycles that each pipe has been occupied.
  std::array<uint64_t, 4> occupied_{};
};

}  // namespace tachylite::intel
