// What the executors of all simulated devices share: their view of memory, the budget, faults and timing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hw/sim/memory.h"
#include "hw/sim/run.h"
#include "runtime/kernel.h"
#include "runtime/simulated/timing.h"

namespace tachylite::runtime {

/// Its kernels are never cached: selection and allocation cost less than the passes that made them.
class SimulatedExecutor : public Executor {
 public:
  /// The subgroup size and the debug settings are taken from the device.
  SimulatedExecutor(const Device& device, compiler::CompilerOptions options, const TimedMachine& machine);

  const compiler::CompilerOptions& options() const override { return options_; }
  const Device& device() const { return device_; }
  /// The driver's own structures at their host addresses, and device memory again in the abi::kDeviceWindow.
  const sim::Memory& memory() const { return memory_; }
  std::optional<Timing>& timing() { return timing_; }

 private:
  const Device& device_;
  compiler::CompilerOptions options_;
  sim::Memory memory_;
  std::optional<Timing> timing_;
};

class SimulatedKernel : public Kernel {
 public:
  SimulatedKernel(SimulatedExecutor& executor, std::string name) : executor_(executor), name_(std::move(name)) {}

  void expect(uint64_t /*invocation_count*/) override {}
  std::vector<compiler::Report::Statistic> counters() const override;

 protected:
  /// One call of the kernel, which takes any number of runs of the simulator.
  class Call {
   public:
    explicit Call(const SimulatedKernel& kernel);

    /// For the next run. `Job` is the class that the executor's TimedMachine makes.
    template <typename Observer, typename Job>
    sim::RunOptions<Observer> options() const {
      return {.instruction_budget = slice(), .observer = timed_ ? static_cast<Job*>(timed_->job()) : nullptr};
    }
    /// Takes what a run did and where it stopped. Throws DeviceFault if the call must not go on.
    void check(const sim::Outcome& outcome, uint64_t pc);

   private:
    uint64_t slice() const;

    const SimulatedKernel& kernel_;
    uint64_t budget_;
    std::optional<Timing::Scope> timed_;
  };

  const sim::Memory& memory() const { return executor_.memory(); }
  /// The disassembly of one instruction, for a message.
  virtual std::string instruction_at(uint64_t pc) const = 0;

 private:
  SimulatedExecutor& executor_;
  const std::string name_;
};

}  // namespace tachylite::runtime
