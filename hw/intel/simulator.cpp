// The loop that runs a thread, and its control flow.
//
// As in the hardware, each channel has a program counter of its own. Those that differ from the thread's wait, and a
// channel is enabled again when the thread reaches its address. A JIP only saves running code that no channel wants.
#include "hw/intel/operands.h"

namespace tachylite::intel {
namespace {

using Decoded = Program::Decoded;

void park(State& state, uint32_t channels, uint32_t address) {
  if (channels == 0) return;
  state.active &= ~channels;
  for (uint32_t n = 0; n < state.waiting_count; ++n) {
    if (state.waiting[n].address != address) continue;
    state.waiting[n].channels |= channels;
    return;
  }
  if (state.waiting_count == state.waiting.size()) fail("more channels wait than the thread has");
  state.waiting[state.waiting_count++] = {address, channels};
}

void wake(State& state, uint32_t address) {
  for (uint32_t n = state.waiting_count; n-- > 0;) {
    if (state.waiting[n].address != address) continue;
    state.active |= state.waiting[n].channels;
    state.waiting[n] = state.waiting[--state.waiting_count];
    return;
  }
}

/// Where the thread goes next. A branch of one channel speaks for them all.
uint32_t branch(const Site& site, State& state) {
  const Instruction& in = site.instruction;
  const uint32_t own = predicate_of(in, state);
  const uint32_t range = in.size == 1 ? ~0U : channel_bits(in) << in.first_channel;
  const uint32_t passing = in.size == 1 ? 0U - (own & 1) : own << in.first_channel & range;
  const uint32_t taken = state.active & passing;
  const auto in_register = [&](unsigned channel) {
    return static_cast<uint32_t>(read_bits(site, in.src[0], channel, state));
  };

  switch (in.opcode) {
    case Opcode::jmpi:
      if ((own & 1) == 0) return site.next;
      return in.src[0].file == File::general ? site.next + in_register(0) : site.jump;
    case Opcode::if_:
      if ((in.no_mask ? passing : taken) == 0) return site.jump;
      park(state, state.active & range & ~passing, site.resume);
      return site.next;
    case Opcode::else_:
      park(state, state.active & range, site.resume);
      wake(state, site.next);
      return (state.active & range) != 0 ? site.next : site.jump;
    case Opcode::endif:
    case Opcode::join: return state.active != 0 ? site.next : site.jump;
    case Opcode::goto_:
      if (!in.branch_control) {
        // Going forwards it is like `if`: the channels that pass the predicate stay.
        park(state, state.active & range & ~passing, site.resume);
        return state.active != 0 ? site.next : site.jump;
      }
      [[fallthrough]];
    case Opcode::while_:
      if (taken == 0) return site.next;
      park(state, state.active & range & ~passing, site.resume);
      return site.jump;
    case Opcode::call:
    case Opcode::calla: {
      if (taken == 0) return site.next;
      const uint32_t base = in.opcode == Opcode::call ? site.address : 0;
      const uint32_t target = in.src[0].file == File::general ? base + in_register(0) : site.jump;
      store(bytes_of(state) + element_offset(in.dst, true, 0, state), site.next);
      store(bytes_of(state) + element_offset(in.dst, true, 1, state), state.active);
      state.active = taken;
      return target;
    }
    case Opcode::ret:
      state.active &= ~taken;
      if (state.active != 0) return site.next;
      state.active = in_register(1);
      return in_register(0);
    default: break;
  }
  park(state, taken, site.resume);
  return state.active != 0 ? site.next : site.jump;
}

class Thread {
 public:
  Thread(const Program& program, State& state, const Environment& environment, const RunOptions& options,
         sim::Outcome& outcome)
      : decoded_(program.decoded()), state_(state), options_(options), context_{environment}, outcome_(outcome) {
    if (options.observer != nullptr) context_.transfers = &transfers_;
  }

  void run() {
    const bool is_observed = options_.observer != nullptr;
    for (bool goes_on = true; goes_on;) {
      if (outcome_.instructions >= options_.instruction_budget) {
        outcome_.stop = sim::Stop::over_budget;
        return;
      }
      if (options_.cancel != nullptr && options_.cancel->load(std::memory_order_relaxed)) {
        outcome_.stop = sim::Stop::cancelled;
        return;
      }
      const Decoded::Entry entry = decoded_.at(state_.pc);
      const bool has_usual_mode = (state_.control[0] & (kKeepDenormals | kRoundingBits)) == kKeepDenormals;
      if (entry.block != Decoded::kNone && !is_observed && (has_usual_mode || !decoded_.blocks[entry.block].has_floats))
          [[likely]] {
        goes_on = run_block(decoded_.blocks[entry.block]);
      } else {
        if (entry.site == Decoded::kNone) fail("no instruction starts here");
        goes_on = step(decoded_.sites[entry.site]);
      }
    }
  }

 private:
  bool run_block(const Block& block) {
    if (block.is_meeting_place) wake(state_, state_.pc);
    const Op* const first = &decoded_.ops[block.first_op];
    first->run(first, state_, context_);
    outcome_.instructions += block.instructions;
    outcome_.element_operations += block.channels;
    if (block.exit != nullptr) return direct(*block.exit);
    state_.pc = block.next;
    return true;
  }

  [[gnu::noinline]] bool step(const Site& site) {
    const Instruction& in = site.instruction;
    if (site.is_meeting_place) wake(state_, site.address);
    const uint32_t enabled = enabled_channels(in, state_);
    transfers_.clear();
    bool goes_on = true;
    if (site.directs) {
      goes_on = direct(site);
    } else {
      if (in.computes()) compute(site, state_);
      if (info(in.opcode).pipe == Pipe::send) send_message(site, enabled, state_, context_);
      state_.pc = site.next;
    }
    ++outcome_.instructions;
    outcome_.element_operations += in.size;
    if (options_.observer != nullptr) options_.observer->retire({site.address, &in, enabled, transfers_}, state_);
    return goes_on;
  }

  /// False if the run ends here.
  bool direct(const Site& site) {
    const Instruction& in = site.instruction;
    state_.pc = site.address;
    switch (in.opcode) {
      case Opcode::illegal: fail("illegal instruction");
      case Opcode::wait:
        if (!state_.at_barrier) fail("the thread waits for a barrier that it has not signalled");
        state_.at_barrier = false;
        return call_out(site, kBarrierCall);
      case Opcode::send:
      case Opcode::sendc:
      case Opcode::sends:
      case Opcode::sendsc:
        if (!in.descriptor.end_of_thread) {
          state_.unit_channels = enabled_channels(in, state_) << in.first_channel;
          if (state_.unit_channels != 0) return call_out(site, site.message->unit);
          state_.pc = site.next;
          return true;
        }
        if (in.descriptor.function != SharedFunction::thread_spawner) {
          send_message(site, enabled_channels(in, state_), state_, context_);
        }
        return false;
      default: state_.pc = branch(site, state_); return true;
    }
  }

  bool call_out(const Site& site, uint32_t level) {
    state_.pc = site.next;
    outcome_.stop = sim::Stop::system_call;
    outcome_.level = level;
    return false;
  }

  const Decoded& decoded_;
  State& state_;
  const RunOptions& options_;
  Context context_;
  sim::Outcome& outcome_;
  std::vector<sim::Transfer> transfers_;
};

}  // namespace

sim::Outcome run(const Program& program, State& state, const Environment& environment, const RunOptions& options) {
  sim::Outcome outcome;
  try {
    Thread(program, state, environment, options, outcome).run();
    if (outcome.stop == sim::Stop::over_budget) outcome.message = "the instruction budget is spent";
  } catch (const Error& error) {
    outcome.stop = sim::Stop::fault;
    outcome.message = error.what();
    if (const auto* stray = dynamic_cast<const StrayAddress*>(&error)) outcome.stray_address = stray->address;
  }
  if (!outcome.message.empty()) outcome.message += ", at " + program.place(state.pc);
  return outcome;
}

}  // namespace tachylite::intel
