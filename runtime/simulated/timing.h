#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/settings.h"
#include "compiler/report.h"
#include "hw/sim/timing.h"

namespace tachylite::runtime {

/// What a target adds to the timing model's frame.
struct TimedMachine {
  sim::MachineModel (*defaults)();
  std::unique_ptr<sim::Job> (*start_job)(sim::TimingModel& model, std::string_view name);

  template <typename Job>
  static TimedMachine of(sim::MachineModel (*defaults)()) {
    return {defaults, [](sim::TimingModel& model, std::string_view name) -> std::unique_ptr<sim::Job> {
              return std::make_unique<Job>(model, name);
            }};
  }
};

/// The timing model, and the job that it is counting. The report is written when it is destroyed.
class Timing {
 public:
  /// A call of a kernel is a job. The kernels that its unit calls start are part of that job.
  class Scope {
   public:
    Scope(Timing& timing, std::string_view name);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    sim::Job* job() const { return timing_.job_; }

   private:
    Timing& timing_;
    std::unique_ptr<sim::Job> job_;
  };

  Timing(const Settings& settings, const TimedMachine& machine);
  ~Timing();
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;

  /// Of all kernels with this name: the totals, and then the element operations of each pipe.
  std::vector<compiler::Report::Statistic> counters(const std::string& name) const;

 private:
  const TimedMachine machine_;
  sim::TimingModel model_;
  const std::string report_path_;
  /// The model runs one job at a time, and these two belong to whichever thread has it.
  std::atomic<std::thread::id> thread_;
  sim::Job* job_ = nullptr;
};

}  // namespace tachylite::runtime
