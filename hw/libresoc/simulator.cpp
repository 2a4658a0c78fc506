#include "hw/libresoc/simulator.h"

#include <fmt/core.h>

#include <cfenv>

#include "base/thread_pool.h"
#include "hw/libresoc/decoded.h"

namespace tachylite::libresoc {
namespace {

/// Gives the host the simulated rounding mode for the length of a run.
class RoundingScope {
 public:
  explicit RoundingScope(const State& state) : saved_(std::fegetround()) {
    if ((state.fpscr & 3) != 0) apply_rounding_mode(state);
  }
  ~RoundingScope() {
    if (std::fegetround() != saved_) std::fesetround(saved_);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;

 private:
  StandardFloatMode standard_;
  int saved_;
};

std::string locate(const Program::Decoded& program, const Detail& detail) {
  const size_t word = (detail.address - program.address) / 4;
  if (detail.instruction) return fmt::format("at {:#x}: {}", detail.address, to_text(*detail.instruction));
  return fmt::format("at {:#x}: .long {:#010x}", detail.address, program.words[word]);
}

const Op* run_observed(State& state, const Op* op, Context& context, Observer& observer) {
  const Detail& detail = context.program.detail(op);
  const uint32_t slots =
      detail.instruction && detail.instruction->prefix ? state.vl() * detail.instruction->prefix->group_size : 1;
  const uint64_t elements_before = context.extra_elements;
  context.transfers->clear();
  const Op* next = jump(state, op, context, execute(state, detail, context));
  const auto elements = static_cast<uint32_t>(context.extra_elements + 1 - elements_before);
  observer.retire({detail.address, &*detail.instruction, slots, elements, *context.transfers}, state);
  return context.system_call ? nullptr : next;
}

/// Returns the Op that a spent budget or a cancellation stopped at, or null.
const Op* run_blocks(State& state, const Op* op, Context& context, const RunOptions& options, uint64_t& instructions) {
  const std::atomic<bool> never = false;
  const std::atomic<bool>& cancel = options.cancel != nullptr ? *options.cancel : never;
  const uint64_t budget = options.instruction_budget;
  const auto may_go_on = [&] { return instructions < budget && !cancel.load(std::memory_order_relaxed); };
  if (options.observer == nullptr) {
    while (op != nullptr && (may_go_on() || op->remaining == 0)) {
      instructions += op->remaining;
      op = op->handler(state, op, context);
    }
    return op;
  }
  std::vector<Step::Transfer> transfers;
  context.transfers = &transfers;
  while (op != nullptr && (may_go_on() || op->remaining == 0)) {
    if (op->remaining != 0) ++instructions;
    op = op->remaining == 0 ? op->handler(state, op, context) : run_observed(state, op, context, *options.observer);
  }
  context.transfers = nullptr;
  return op;
}

}  // namespace

Context::Context(const Program::Decoded& program, const Memory& memory)
    : program(program), memory(memory), fixed_regions(std::min<size_t>(memory.regions.size(), kNearRegions - 4)) {
  std::copy_n(memory.regions.begin(), fixed_regions, near.begin());
  next_region = fixed_regions;
}

void Context::refresh(const State& state) {
  const unsigned length = state.vl();
  const bool is_plain = (state.svstate & low_bits(50)) == 0 && !state.summary_overflow;
  quick_length = is_plain && length >= 1 && length <= kMaxVectorLength ? length : kNoQuickLength;
  lanes = low_bits(length);
}

std::byte* Context::reach(const Detail& detail, uint64_t address, uint64_t size_bytes, bool writes) {
  const Op& op = program.ops[&detail - program.details.data()];
  const auto serves = [&](const Region& region) {
    return region.holds(address, size_bytes) && (region.writable || !writes);
  };
  const Region* region = &hinted_region(&op, *this);
  if (!serves(*region)) {
    region = std::ranges::find_if(near, serves);
    if (region == near.end()) {
      const std::optional<Region> other = memory.find(address);
      if (!other || !serves(*other)) return nullptr;
      region = &(near[next_region] = *other);
      if (++next_region == kNearRegions) next_region = fixed_regions;
    }
    __atomic_store_n(&op.region_hint, region - near.data(), __ATOMIC_RELAXED);
  }
  return region->bytes + (address - region->address);
}

Outcome run(const Program& program, State& state, const Memory& memory, const RunOptions& options) {
  const Program::Decoded& decoded = program.decoded();
  Outcome outcome;
  const Op* op = decoded.op_at(state.pc);
  if (op == nullptr) {
    if (state.pc == kExitAddress) return outcome;
    return {.stop = Stop::fault, .message = fmt::format("no instruction starts at {:#x}", state.pc)};
  }
  const RoundingScope rounding(state);
  Context context(decoded, memory);
  state.gpr[kZeroRegister] = 0;
  context.refresh(state);
  try {
    op = run_blocks(state, op, context, options, outcome.instructions);
    if (op != nullptr) {
      state.pc = decoded.detail(op).address;
      outcome.stop = outcome.instructions >= options.instruction_budget ? Stop::over_budget : Stop::cancelled;
      if (outcome.stop == Stop::over_budget) {
        outcome.message = fmt::format("the instruction budget is spent, {}", locate(decoded, decoded.detail(op)));
      }
    } else if (context.system_call) {
      outcome.stop = Stop::system_call;
      outcome.level = *context.system_call;
    }
  } catch (const Fault& fault) {
    state.pc = fault.detail->address;
    outcome.stop = Stop::fault;
    outcome.stray_address = fault.stray_address;
    outcome.instructions -= options.observer != nullptr ? 1 : decoded.op_at(state.pc)->remaining;
    outcome.message = fmt::format("{}, {}", fault.cause, locate(decoded, *fault.detail));
  }
  // An instruction that faulted before its first element has taken one away.
  outcome.element_operations = std::max<int64_t>(outcome.instructions + context.extra_elements, 0);
  return outcome;
}

}  // namespace tachylite::libresoc
