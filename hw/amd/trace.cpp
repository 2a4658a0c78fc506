#include "hw/amd/trace.h"

#include <fmt/core.h>

#include <bit>

namespace tachylite::amd {
namespace {

/// The enabled lanes in order, or one value if they agree.
std::string describe_vgpr(const Wave& wave, unsigned index, uint64_t lanes) {
  if (lanes == 0) return {};
  const std::span<const uint32_t> values = wave.v(index);
  const uint32_t first = values[std::countr_zero(lanes)];
  std::string list;
  bool agree = true;
  for (; lanes != 0; lanes &= lanes - 1) {
    const uint32_t value = values[std::countr_zero(lanes)];
    agree = agree && value == first;
    list += fmt::format("{}{:#x}", list.empty() ? "" : ",", value);
  }
  return agree ? fmt::format(" v{}={:#x}", index, first) : fmt::format(" v{}=[{}]", index, list);
}

}  // namespace

void Tracer::retire(const Step& step, const Wave& wave) {
  if (wave_ != step.wave) write_(fmt::format("wave {}:\n", step.wave));
  wave_ = wave.status == Wave::Status::ended ? std::nullopt : std::optional(step.wave);

  const Instruction& instruction = *step.instruction;
  const uint64_t lanes = instruction.opcode == Opcode::v_writelane_b32 ? ~uint64_t{0} >> (64 - wave.size) : step.exec;
  std::string changes;
  for (const RegisterUses::Use& use : register_uses(instruction, wave.size)) {
    for (uint16_t code = use.first; use.is_written && code < use.first + use.count; ++code) {
      const Operand written{code};
      if (written.is_vgpr()) {
        changes += describe_vgpr(wave, written.index(), lanes);
      } else if (code < kExec.code) {
        changes += fmt::format(" {}={:#x}", operand_text(written), wave.s[code]);
      }
    }
  }
  if (wave.exec() != step.exec) changes += fmt::format(" exec={:#x}", wave.exec());
  if ((wave.s[kScc.code] != 0) != step.scc) changes += fmt::format(" scc={}", wave.s[kScc.code]);
  changes += sim::describe_stores(step.transfers);
  write_(sim::trace_line(step.offset, to_text(instruction, wave.size), changes));
}

}  // namespace tachylite::amd
