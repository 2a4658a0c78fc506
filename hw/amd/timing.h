// Counts the cycles that a described machine would take. It is a model, checked against no silicon.
#pragma once

#include <memory>
#include <string_view>

#include "hw/amd/simulator.h"
#include "hw/sim/timing.h"

namespace tachylite::amd {

sim::MachineModel default_machine();

/// Workgroups that run one after another on a compute unit. Give it to each run of the job.
class TimedJob final : public sim::Job, public Observer {
 public:
  TimedJob(sim::TimingModel& model, std::string_view name);
  ~TimedJob() override;
  void retire(const Step& step, const Wave& wave) override;

 private:
  struct Unit;
  std::unique_ptr<Unit> unit_;
};

}  // namespace tachylite::amd
