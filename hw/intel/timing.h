// Counts the cycles that EUs of a described machine would take. It is a model, checked against no silicon.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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

  const uint32_t bytes_per_cycle_;
  uint64_t next_issue_;
  std::array<uint64_t, kTracked> ready_{};
  std::array<uint64_t, 4> pipe_free_{};
};

}  // namespace tachylite::intel
