#include "runtime/simulated/timing.h"

#include <cstdio>

#include "base/log.h"

namespace tachylite::runtime {

Timing::Scope::Scope(Timing& timing, std::string_view name) : timing_(timing) {
  if (timing.thread_ == std::this_thread::get_id()) return;
  job_ = timing.machine_.start_job(timing.model_, name);
  timing.job_ = job_.get();
  timing.thread_ = std::this_thread::get_id();
}

Timing::Scope::~Scope() {
  if (job_) timing_.thread_ = std::thread::id();
}

Timing::Timing(const Settings& settings, const TimedMachine& machine)
    : machine_(machine),
      model_(sim::load_machine_model(settings.timing_model, machine.defaults())),
      report_path_(settings.timing_report) {}

Timing::~Timing() {
  const std::string report = model_.report();
  if (!report_path_.empty()) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(report_path_.c_str(), "we"), std::fclose);
    if (file && std::fputs(report.c_str(), file.get()) >= 0 && std::fflush(file.get()) == 0) return;
    log_message("the timing report could not be written to {}, and follows here", report_path_);
  }
  write_to_log(report);
}

std::vector<compiler::Report::Statistic> Timing::counters(const std::string& name) const {
  const sim::Counters counted = model_.by_name()[name];
  std::vector<compiler::Report::Statistic> list;
  list.reserve(sim::kCounters.size() + model_.machine().pipes.size());
  for (const auto& [title, member] : sim::kCounters) list.push_back({title, {}, counted.*member});
  for (size_t pipe = 0; pipe < model_.machine().pipes.size(); ++pipe) {
    list.push_back({model_.machine().pipes[pipe].name, {}, counted.by_pipe[pipe]});
  }
  return list;
}

}  // namespace tachylite::runtime
