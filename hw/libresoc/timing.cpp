// In-order cores whose pipes are a number of lanes wide. Each register has the cycle at which it is ready, so a vector
// instruction can start on the first elements of one that has not finished.
#include "hw/libresoc/timing.h"

#include <algorithm>

#include "base/bits.h"

namespace tachylite::libresoc {

sim::MachineModel default_machine() {
  // The latency of `load` comes on top of the cache's, and that of `branch` is what a taken one costs.
  return {.pipes = {{"integer", 1, 1},
                    {"multiply", 3, 1},
                    {"divide", 20, 8},
                    {"condition", 1, 1},
                    {"float", 4, 1},
                    {"float_divide", 14, 4},
                    {"transcendental", 24, 4},
                    {"load", 1, 1},
                    {"store", 1, 1},
                    {"branch", 2, 1},
                    {"system", 20, 20}},
          .parameters = {{"lanes", 4, 1, 256}, {"issue_width", 2, 1, 64}, {"skips_masked_elements", 0, 0, 1}}};
}

TimedJob::TimedJob(sim::TimingModel& model, std::string_view name)
    : Job(model, name),
      lanes_(machine().parameter("lanes")),
      issue_width_(machine().parameter("issue_width")),
      skips_masked_elements_(machine().parameter("skips_masked_elements") != 0),
      cycle_(start()) {}

/// The registers that an operand covers.
std::span<uint64_t> TimedJob::registers_of(File file, Operand operand, unsigned items, unsigned bits) {
  const bool is_cr = file == File::cr_field || file == File::cr_bit;
  const unsigned first = file == File::cr_bit ? operand.value / 4 : operand.value;
  const unsigned count = !operand.is_vector ? 1 : is_cr ? items : divide_rounding_up(items * bits, 64);
  return std::span(ready_[is_cr               ? 2
                          : file == File::fpr ? 1
                                              : 0])
      .subspan(first, std::min(count, kRegisterCount - first));
}

/// The first cycle at which the registers that the instruction reads come in time for it.
uint64_t TimedJob::sources_ready(const Instruction& instruction, const Step& step, uint64_t duration) {
  const Prefix prefix = instruction.prefix.value_or(Prefix{});
  const Form& form = instruction.form();
  uint64_t cycle = 0;
  const auto wait_for = [&](File file, Operand operand) {
    const auto ready = registers_of(file, operand, step.element_slots, bits_of(prefix.source_width));
    for (size_t n = 0; n < ready.size(); ++n)
      cycle = std::max(cycle, ready[n] - std::min(ready[n], n * duration / ready.size()));
  };
  for (unsigned n = 0; n < form.operand_count; ++n) {
    const Field& field = form.operands[n];
    const bool is_zero = field.access == Access::read_or_zero && instruction.operands[n] == Operand{};
    if (field.is_read() && !is_zero) wait_for(field.file, instruction.operands[n]);
  }
  for (const Mask mask : {prefix.mask, prefix.source_mask.value_or(Mask::none)}) {
    if (mask >= Mask::lt) wait_for(File::cr_field, vec(Conventions{}.cr_mask_base));
    if (mask != Mask::none && mask < Mask::lt) wait_for(File::gpr, mask_register(mask));
  }
  if (instruction.opcode == Opcode::mfcr || instruction.opcode == Opcode::mfocrf) {
    for (int field = 0; field < 8; ++field) wait_for(File::cr_field, field);
  }
  return cycle;
}

void TimedJob::write_results(const Instruction& instruction, const Step& step, uint64_t first_ready,
                             uint64_t duration) {
  const unsigned bits = instruction.prefix ? bits_of(instruction.prefix->destination_width) : 64;
  const auto write = [&](File file, Operand operand) {
    const auto ready = registers_of(file, operand, step.element_slots, bits);
    for (size_t n = 0; n < ready.size(); ++n) ready[n] = first_ready + ((n + 1) * duration - 1) / ready.size();
  };
  const Form& form = instruction.form();
  for (unsigned n = 0; n < form.operand_count; ++n) {
    if (form.operands[n].is_written()) write(form.operands[n].file, instruction.operands[n]);
  }
  if (instruction.records())
    write(File::cr_field, instruction.operands[0].is_vector ? vec(Conventions{}.cr_result_base) : 0);
}

void TimedJob::retire(const Step& step, const State& state) {
  const Instruction& instruction = *step.instruction;
  const Pipe pipe = info(instruction.opcode).pipe;
  const auto index = static_cast<size_t>(pipe);
  const bool is_vector = std::ranges::any_of(instruction.operands, &Operand::is_vector);
  const bool is_masked = is_vector && (instruction.prefix->mask != Mask::none || instruction.prefix->source_mask);
  // A scalar destination ends the loop, so that the rest of VL was never on offer.
  const bool loops =
      is_vector && (instruction.operands[0].is_vector || instruction.prefix->reduce || pipe == Pipe::store);
  const uint32_t masked_off = is_masked && loops ? step.element_slots - step.elements : 0;
  count(index, is_vector, step.elements, masked_off);
  const sim::PipeModel& costs = machine().pipes[index];

  const unsigned bits =
      is_vector ? bits_of(std::min(instruction.prefix->source_width, instruction.prefix->destination_width)) : 64;
  const uint64_t elements = step.elements + (skips_masked_elements_ ? 0 : masked_off);
  const uint64_t beats = std::max<uint64_t>(divide_rounding_up(divide_rounding_up(elements * bits, 64), lanes_), 1);
  // Each element of a reduction waits for the one before it.
  const uint64_t duration = is_vector && instruction.prefix->reduce
                                ? std::max<uint64_t>(elements, 1) * std::max(costs.latency, costs.interval)
                                : beats * costs.interval;
  const uint64_t start = std::max({cycle_ + (issued_ == issue_width_ ? 1 : 0), pipe_slot_[index] / lanes_,
                                   sources_ready(instruction, step, duration)});
  issued_ = start == cycle_ ? issued_ + 1 : 1;
  cycle_ = start;
  // Scalars share a cycle of a pipe, one to a lane.
  const uint64_t slots = is_vector ? duration * lanes_ : duration;
  pipe_slot_[index] = std::max(pipe_slot_[index], start * lanes_) + slots;

  const uint64_t memory_cycles = access(step.transfers, start);
  const uint64_t first_ready = start + costs.latency + (pipe == Pipe::load ? memory_cycles : 0);
  const uint64_t spread =
      is_vector && instruction.prefix->reduce ? duration - costs.latency + 1 : duration - costs.interval + 1;
  write_results(instruction, step, first_ready, spread);
  const bool is_taken = pipe == Pipe::branch && state.pc != step.address + instruction.size_bytes();
  busy_until(pipe == Pipe::branch && !is_taken ? start + 1 : first_ready + spread - 1);
  if (is_taken || instruction.opcode == Opcode::sc) {
    cycle_ = first_ready;
    issued_ = 0;
  }
}

}  // namespace tachylite::libresoc
