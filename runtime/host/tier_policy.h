#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "compiler/backends/host/vector_ir.h"

namespace tachylite::runtime {

/// The ways in which a kernel runs before it has its final code.
enum class SlowTier { interpreter, quick, direct };

/// Decides when one kernel is worth LLVM's time, from what the kernel has cost so far. Thread-safe.
class TierPolicy {
 public:
  TierPolicy(const host::VectorKernel& kernel, SlowTier tier);

  /// A guess.
  uint64_t steps_of_job(uint64_t invocation_count) const;
  /// Whether such a job should wait for the next tier.
  bool is_worth_waiting_for(uint64_t steps) const;
  /// Counts steps that have run. True once, when the next tier should be made in the background.
  bool charge(uint64_t steps);

 private:
  const host::VectorKernel& kernel_;
  const uint64_t step_count_;
  /// How many steps run in the time that LLVM takes.
  const uint64_t compile_steps_;
  const std::chrono::steady_clock::time_point made_ = std::chrono::steady_clock::now();
  std::atomic<uint64_t> charged_ = 0;
  std::atomic<bool> has_asked_ = false;
};

}  // namespace tachylite::runtime
