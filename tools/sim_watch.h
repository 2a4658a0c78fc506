// The trace and the timing that `tachylite sim` was asked for, on any of the simulated machines.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <string_view>

#include "base/log.h"
#include "hw/sim/timing.h"
#include "tools/commands.h"
#include "tools/files.h"

namespace tachylite::tools {

/// The parameters are a machine's own classes.
template <typename Observer, typename Tracer, typename TimedJob, typename Step, typename State>
class Watch final : public Observer {
 public:
  Watch(const SimulateRequest& request, const sim::MachineModel& defaults, std::FILE* trace = stdout)
      : request_(request), trace_(trace) {
    if (!request.timing.empty()) timing_.emplace(sim::load_machine_model(request.timing, defaults));
  }

  /// Ends the last job. Returns what to give the new one's runs, which is null if nothing is watched.
  /// `start` is whatever the Tracer is made from, besides its writer.
  template <typename... Start>
  Observer* start_job(std::string_view name, const Start&... start) {
    job_.reset();
    if (timing_) job_ = std::make_unique<TimedJob>(*timing_, name);
    if (request_.trace) tracer_.emplace(start..., [this](std::string_view line) { fmt::print(trace_, "{}", line); });
    return job_ || tracer_ ? this : nullptr;
  }

  void report_timing() {
    job_.reset();
    if (!timing_) return;
    if (request_.report.empty()) return write_to_log(timing_->report());
    write_file(request_.report, timing_->report());
  }

  void retire(const Step& step, const State& state) override {
    if (tracer_) tracer_->retire(step, state);
    if (job_) job_->retire(step, state);
  }

 private:
  const SimulateRequest& request_;
  std::FILE* trace_;
  std::optional<sim::TimingModel> timing_;
  std::unique_ptr<TimedJob> job_;
  std::optional<Tracer> tracer_;
};

}  // namespace tachylite::tools
