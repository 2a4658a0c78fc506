#include "runtime/host/tier_policy.h"

#include <algorithm>

#include "base/bits.h"

namespace tachylite::runtime {
namespace {

// LLVM takes about as long as this many interpreted steps, and this many more for each step that it compiles.
constexpr uint64_t kCompileCost = 300'000;
constexpr uint64_t kCompileCostPerStep = 5'000;
/// A guess, for a kernel that has not run yet.
constexpr uint64_t kStepsPerLoopStep = 8;
/// By then a job that runs once has its result, and LLVM takes no core from it.
constexpr std::chrono::milliseconds kSettlingTime{30};

uint64_t steps_per_interpreted_step(SlowTier tier) {
  return tier == SlowTier::direct ? 16 : tier == SlowTier::quick ? 8 : 1;
}

}  // namespace

TierPolicy::TierPolicy(const host::VectorKernel& kernel, SlowTier tier)
    : kernel_(kernel),
      step_count_(kernel.step_count()),
      compile_steps_((kCompileCost + kCompileCostPerStep * step_count_) * steps_per_interpreted_step(tier)) {}

uint64_t TierPolicy::steps_of_job(uint64_t invocation_count) const {
  const uint64_t batches = divide_rounding_up(invocation_count, uint64_t{kernel_.lanes} * kernel_.batch_subgroups);
  return std::min<uint64_t>(batches, UINT32_MAX) * step_count_ * (kernel_.has_loops ? kStepsPerLoopStep : 1);
}

// A job that large is seldom the only one.
bool TierPolicy::is_worth_waiting_for(uint64_t steps) const { return steps > compile_steps_ / 4; }

bool TierPolicy::charge(uint64_t steps) {
  if (has_asked_.load(std::memory_order_relaxed)) return false;
  const uint64_t total = charged_.fetch_add(steps, std::memory_order_relaxed) + steps;
  if (total < compile_steps_ / 32) return false;
  if (total < compile_steps_ / 2 && std::chrono::steady_clock::now() - made_ < kSettlingTime) return false;
  return !has_asked_.exchange(true);
}

}  // namespace tachylite::runtime
