// Gives a workgroup's waves their turns, and runs each one's instructions.
#include "hw/amd/simulator.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "base/thread_pool.h"
#include "hw/amd/decoded.h"

namespace tachylite::amd {
namespace {

/// A wave that waits for another in a loop must let it run.
constexpr uint64_t kInstructionsPerTurn = 1 << 14;

/// The bits of MODE that the quick handlers take for granted.
constexpr uint32_t kAssumedModeBits = 0x1ff;

constexpr size_t kCacheLineBytes = 64;

[[gnu::always_inline]] inline void check(const Context& context, const Op* op) {
  if (((op->vgpr_bits & context.pending_vgpr_bits) | (op->sgpr_bits & context.pending_sgpr_bits)) != 0) [[unlikely]] {
    check_waits(context, op);
  }
}

}  // namespace

Workgroup::Workgroup(const Program& program, unsigned wave_count, uint32_t lds_bytes)
    : program_(program), wave_count_(wave_count), waves_(new Wave[wave_count]) {
  if (wave_count == 0 || lds_bytes > kMostLdsBytes) {
    fail("a workgroup needs a wave, and has at most {} bytes of LDS, not {}", kMostLdsBytes, lds_bytes);
  }
  const size_t wave_words = size_t{program.code().vgpr_count} * program.wave_size();
  vgprs_.resize(wave_count * wave_words + kCacheLineBytes / 4);
  lds_.resize(lds_bytes);
  auto* const aligned = pointer_to<uint32_t>(align_up(address_of(vgprs_.data()), kCacheLineBytes));
  for (unsigned n = 0; n < wave_count; ++n) {
    waves_[n].size = program.wave_size();
    waves_[n].vgprs = aligned + n * wave_words;
  }
  restart();
}

void Workgroup::restart() {
  std::ranges::fill(vgprs_, 0);
  std::ranges::fill(lds_, std::byte{0});
  for (Wave& wave : waves()) {
    wave.s.fill(0);
    wave.set_pair(kExec, low_bits(wave.size));
    wave.pc = program_.address();
    wave.mode = kDefaultMode;
    wave.status = Wave::Status::running;
    for (Outstanding& queue : wave.outstanding) queue.first = queue.end;
  }
  current_ = 0;
  turn_ = kInstructionsPerTurn;
}

class Scheduler {
 public:
  Scheduler(Workgroup& workgroup, const sim::Memory& memory, const RunOptions& options)
      : workgroup_(workgroup), options_(options), context_(workgroup.program().code(), memory, workgroup.lds()) {
    if (options.observer != nullptr) context_.transfers = &transfers_;
  }

  sim::Outcome run() {
    try {
      outcome_.stop = run_waves();
      if (outcome_.stop == sim::Stop::over_budget) outcome_.message = locate("the instruction budget is spent");
    } catch (const Fault& fault) {
      outcome_.stop = sim::Stop::fault;
      outcome_.message = locate(fault.cause);
      outcome_.stray_address = fault.stray_address;
    }
    return std::move(outcome_);
  }

 private:
  std::string locate(std::string_view cause) const {
    const std::string wave = workgroup_.wave_count_ > 1 ? fmt::format(" in wave {}", workgroup_.current_) : "";
    return fmt::format("{},{} at {}", cause, wave, workgroup_.program().describe(workgroup_.current().pc));
  }

  sim::Stop run_waves() {
    while (choose_wave()) {
      if (outcome_.instructions >= options_.instruction_budget) return sim::Stop::over_budget;
      if (options_.cancel != nullptr && options_.cancel->load(std::memory_order_relaxed)) return sim::Stop::cancelled;
      run_stretch(std::min(workgroup_.turn_, options_.instruction_budget - outcome_.instructions));
      if (context_.trap) {
        outcome_.level = *context_.trap;
        return sim::Stop::system_call;
      }
    }
    return sim::Stop::finished;
  }

  /// False when all have ended. A barrier opens when no wave can run, so it does not wait for those that have ended.
  bool choose_wave() {
    Workgroup& group = workgroup_;
    if (group.current().status == Wave::Status::running && group.turn_ != 0) return true;
    group.turn_ = kInstructionsPerTurn;
    for (unsigned n = 1; n <= group.wave_count_; ++n) {
      const unsigned next = (group.current_ + n) % group.wave_count_;
      if (group.waves_[next].status != Wave::Status::running) continue;
      group.current_ = next;
      return true;
    }
    for (unsigned n = group.wave_count_; n-- > 0;) {
      if (group.waves_[n].status != Wave::Status::at_barrier) continue;
      group.waves_[n].status = Wave::Status::running;
      group.current_ = n;
    }
    return group.current().status == Wave::Status::running;
  }

  void enter(Wave& wave) {
    context_.wave = &wave;
    context_.v = wave.vgprs;
    context_.s = wave.s.data();
    context_.spaces = {wave.vgprs, wave.s.data(), context_.code.constants.data(), context_.temporaries.data()};
    find_pending_registers(context_);
  }

  /// Runs the current wave until a handler leaves, or for `most` instructions.
  void run_stretch(uint64_t most) {
    Wave& wave = workgroup_.current();
    if (context_.wave != &wave) enter(wave);
    context_.clock = workgroup_.clock_;
    const Op* op = context_.code.op_at(wave.pc);
    if (op == nullptr) throw Fault{"no instruction starts here"};
    const bool is_quick = options_.observer == nullptr && (wave.mode & kAssumedModeBits) == kDefaultMode;
    const uint64_t count = is_quick ? run_ops<true>(op, most) : run_ops<false>(op, most);
    outcome_.instructions += count;
    workgroup_.clock_ += count;
    workgroup_.turn_ = context_.yields ? 0 : workgroup_.turn_ - count;
    context_.yields = false;
  }

  template <bool kIsQuick>
  [[gnu::noinline]] uint64_t run_ops(const Op* op, uint64_t most) {
    Context& context = context_;
    uint64_t left = most;
    try {
      do {
        check(context, op);
        op = kIsQuick ? op->handler(context, op) : run_general(op);
      } while (--left != 0 && op != nullptr);
    } catch (const Fault&) {
      outcome_.instructions += most - left;
      context.leave(op);
      throw;
    }
    if (op != nullptr) context.leave(op);
    return most - left;
  }

  const Op* run_general(const Op* op) {
    const Detail& detail = *op->detail;
    const uint64_t exec = context_.exec();
    const bool scc = context_.s[kScc.code] != 0;
    transfers_.clear();
    const Op* next = detail.general(context_, op);
    if (options_.observer == nullptr) return next;
    if (next != nullptr) context_.leave(next);
    options_.observer->retire({4 * uint64_t{detail.word}, &detail.instruction, workgroup_.current_, workgroup_.waves(),
                               exec, scc, next != nullptr && next != op + 1, transfers_},
                              *context_.wave);
    return next;
  }

  Workgroup& workgroup_;
  const RunOptions& options_;
  Context context_;
  std::vector<sim::Transfer> transfers_;
  sim::Outcome outcome_;
};

sim::Outcome run(Workgroup& workgroup, const sim::Memory& memory, const RunOptions& options) {
  const StandardFloatMode standard;
  return Scheduler(workgroup, memory, options).run();
}

}  // namespace tachylite::amd
