#include "hw/intel/trace.h"

#include <fmt/core.h>

#include "hw/intel/operands.h"

namespace tachylite::intel {
namespace {

std::string element_text(uint64_t bits, Type type) {
  if (type == Type::f) return fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (type == Type::df) return fmt::format("{}", std::bit_cast<double>(bits));
  const unsigned width = 8 * size_of(type);
  return is_signed(type) ? fmt::format("{}", sign_extend(bits, width)) : fmt::format("{:#x}", bits & low_bits(width));
}

/// Each channel's result, with "-" for one that was disabled.
std::string results_text(const Step& step, const State& state) {
  const Operand& dst = step.instruction->dst;
  std::string text = fmt::format(" {}=", register_text(dst));
  for (unsigned n = 0; n < step.instruction->size; ++n) {
    if (n != 0) text += ',';
    if ((step.enabled >> n & 1) == 0) {
      text += '-';
    } else if (dst.file == File::accumulator) {
      text += element_text(state.accumulator[accumulator_index(dst, true, n)], is_float(dst.type) ? Type::df : Type::q);
    } else {
      text += element_text(load<uint64_t>(bytes_of(state) + element_offset(dst, true, n, state)), dst.type);
    }
  }
  return text;
}

std::string response_text(const Instruction& in, const State& state) {
  std::string text;
  const unsigned end = std::min(in.dst.number + in.descriptor.response_length(), kRegisterCount);
  for (unsigned offset = in.dst.number * kRegisterBytes; offset < end * kRegisterBytes; offset += 4) {
    text += offset % kRegisterBytes == 0 ? fmt::format(" r{}=", offset / kRegisterBytes) : ",";
    text += fmt::format("{:#x}", load<uint32_t>(&state.general[offset]));
  }
  return text;
}

}  // namespace

void Tracer::retire(const Step& step, const State& state) {
  const Instruction& in = *step.instruction;
  std::string changes;
  if (in.dst.file != File::null && in.computes()) changes = results_text(step, state);
  if (in.dst.file != File::null && info(in.opcode).pipe == Pipe::send) changes = response_text(in, state);
  const bool has_condition = in.condition != Condition::none || in.function >= MathFunction::invm;
  if (has_condition && in.opcode != Opcode::sel && in.opcode != Opcode::csel) {
    const unsigned bits = flag_bits(state, in.flag) & low_bits(in.first_channel + in.size > 16 ? 32 : 16);
    changes += fmt::format(" {}={:#x}", register_text(flag_operand(in.flag)), bits);
  }
  changes += sim::describe_stores(step.transfers);
  if (in.has_jip() || in.opcode == Opcode::ret) changes += fmt::format(" ce={:#x}", state.active);
  if (state.pc != step.address + in.size_bytes() && !in.descriptor.end_of_thread) {
    changes += fmt::format(" pc={:#x}", state.pc);
  }
  write_(sim::trace_line(step.address, to_text(in, step.address), changes));
}

}  // namespace tachylite::intel
