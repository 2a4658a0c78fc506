// Each thread issues in order, and waits for the registers that it reads or writes, as the hardware's scoreboard makes
// it. An EU holds several threads, which fill each other's waits. A job therefore takes as long as its slowest thread
// would alone, or as its busiest pipe needs, whichever is longer.
#include "hw/intel/timing.h"

#include <algorithm>

#include "base/bits.h"

namespace tachylite::intel {
namespace {

/// The entries of a thread's scoreboard that an operand covers.
std::span<uint64_t> entries_of(std::span<uint64_t> ready, const Operand& operand, unsigned size_bytes) {
  if (operand.file == File::null || operand.file == File::immediate || size_bytes == 0) return {};
  if (operand.file != File::general) return ready.subspan(kRegisterCount + static_cast<unsigned>(operand.file), 1);
  if (operand.indirect) return ready.subspan(kRegisterCount + static_cast<unsigned>(File::address), 1);
  const unsigned count = divide_rounding_up(operand.offset_bytes + size_bytes, kRegisterBytes);
  return ready.subspan(operand.number, std::min(count, kRegisterCount - operand.number));
}

unsigned source_bytes(const Instruction& in, unsigned index) {
  if (info(in.opcode).pipe != Pipe::send) return source_offset(in.src[index], in.size - 1) + 1;
  return (index == 0 ? in.descriptor.payload_length() : in.descriptor.second_payload_length()) * kRegisterBytes;
}

unsigned destination_bytes(const Instruction& in) {
  if (info(in.opcode).pipe == Pipe::send) return in.descriptor.response_length() * kRegisterBytes;
  return (in.size - 1) * destination_stride(in.dst) * size_of(in.dst.type) + 1;
}

}  // namespace

sim::MachineModel default_machine() {
  // A GT2 part. Its EUs have no data cache of their own: `l1` stands for their share of the L3, and `l2` for the LLC.
  return {.cores = 24,
          .l1 = {32 << 10, 8, 100},
          .l2 = {4 << 20, 16, 200},
          .memory_latency = 350,
          .pipes = {{"alu", 8, 1}, {"math", 16, 4}, {"send", 20, 1}, {"control", 4, 1}},
          .parameters = {{"threads", 7, 1, 64}, {"bytes_per_cycle", 32, 1, 1024}}};
}

TimedJob::TimedJob(sim::TimingModel& model, std::string_view name)
    : Job(model, name),
      bytes_per_cycle_(machine().parameter("bytes_per_cycle")),
      places_(machine().parameter("threads"), start()) {}

TimedJob::Thread& TimedJob::thread_of(const State& state) {
  const auto known = std::ranges::find(threads_, &state, &Thread::state);
  if (known != threads_.end()) return *known;
  return threads_.emplace_back(Thread{.state = &state, .next_issue = std::ranges::min(places_)});
}

/// Threads are run one after the other, so a thread learns of later arrivals only when it goes on.
void TimedJob::meet_at_barrier(Thread& thread) {
  if (arrivals_.size() == thread.barriers) arrivals_.push_back(0);
  arrivals_[thread.barriers] = std::max(arrivals_[thread.barriers], thread.next_issue);
  ++thread.barriers;
}

void TimedJob::retire(const Step& step, const State& state) {
  const Instruction& in = *step.instruction;
  const Pipe pipe = info(in.opcode).pipe;
  const auto index = static_cast<size_t>(pipe);
  const sim::PipeModel& costs = machine().pipes[index];
  const uint32_t elements = pipe == Pipe::control ? 1 : std::popcount(step.enabled);
  count(index, in.size > 1 && pipe != Pipe::control, elements, pipe == Pipe::control ? 0 : in.size - elements);

  Thread& thread = thread_of(state);
  uint64_t cycle = std::max(thread.next_issue, thread.barriers == 0 ? 0 : arrivals_[thread.barriers - 1]);
  const auto wait_for = [&](std::span<uint64_t> entries) {
    for (const uint64_t ready : entries) cycle = std::max(cycle, ready);
  };
  const std::span<uint64_t> flags = entries_of(thread.ready, flag_operand(0), 1);
  const std::span<uint64_t> written = entries_of(thread.ready, in.dst, destination_bytes(in));
  unsigned sent_bytes = 0;
  for (unsigned n = 0; n < in.source_count(); ++n) {
    wait_for(entries_of(thread.ready, in.src[n], source_bytes(in, n)));
    sent_bytes += source_bytes(in, n);
  }
  if (in.predicate != Predicate::none) wait_for(flags);
  wait_for(written);

  // Every channel takes its place in a pipe, enabled or not.
  const unsigned bytes = pipe == Pipe::send ? sent_bytes + destination_bytes(in)
                         : pipe == Pipe::control
                             ? 1
                             : in.size * std::max(size_of(execution_type(in)), size_of(in.dst.type));
  const uint64_t duration = uint64_t{divide_rounding_up(bytes, bytes_per_cycle_)} * costs.interval;
  const uint64_t memory_cycles = access(step.transfers, cycle);
  const uint64_t done = cycle + duration + costs.latency + (written.empty() ? 0 : memory_cycles);
  std::ranges::fill(written, done);
  if (in.condition != Condition::none && in.opcode != Opcode::sel) flags[0] = done;
  const bool jumps = pipe == Pipe::control && state.pc != step.address + in.size_bytes();
  thread.next_issue = jumps ? done : cycle + duration;
  occupied_[index] += duration;
  busy_until(std::max(done, start() + occupied_[index]));

  if (in.opcode == Opcode::wait) meet_at_barrier(thread);
  if (in.descriptor.end_of_thread) {
    uint64_t& place = *std::ranges::min_element(places_);
    place = std::max(place, done);
    threads_.erase(threads_.begin() + (&thread - threads_.data()));
  }
}

}  // namespace tachylite::intel
