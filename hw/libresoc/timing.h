// Counts the cycles that a described machine would take. It is a model, checked against no silicon.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "hw/libresoc/simulator.h"
#include "hw/sim/timing.h"

namespace tachylite::libresoc {

/// Its pipes are in the order of Pipe.
sim::MachineModel default_machine();

/// Give it to each run of the job.
class TimedJob final : public sim::Job, public Observer {
 public:
  TimedJob(sim::TimingModel& model, std::string_view name);
  void retire(const Step& step, const State& state) override;

 private:
  std::span<uint64_t> registers_of(File file, Operand operand, unsigned items, unsigned bits);
  uint64_t sources_ready(const Instruction& instruction, const Step& step, uint64_t duration);
  void write_results(const Instruction& instruction, const Step& step, uint64_t first_ready, uint64_t duration);

  /// The 64-bit elements that a pipe starts in a cycle; narrower ones are packed.
  const uint32_t lanes_;
  /// The instructions that a core starts in a cycle, in order.
  const uint32_t issue_width_;
  /// Whether masked-off elements give up their place in a pipe.
  const bool skips_masked_elements_;
  /// The cycle in which the last instruction started, and how many started in it.
  uint64_t cycle_;
  uint32_t issued_ = 0;
  /// For each pipe, its first free slot: a cycle has one for each lane.
  std::array<uint64_t, kPipeCount> pipe_slot_{};
  /// When each GPR, FPR and CR field is ready.
  std::array<std::array<uint64_t, kRegisterCount>, 3> ready_{};
};

}  // namespace tachylite::libresoc
