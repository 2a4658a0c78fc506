#include "hw/libresoc/trace.h"

#include <fmt/core.h>

#include <bit>

namespace tachylite::libresoc {

void Tracer::retire(const Step& step, const State& state) {
  std::string changes;
  const auto note = [&](std::string_view name, uint64_t old, uint64_t now) {
    if (old != now) changes += fmt::format(" {}={:#x}", name, now);
  };
  for (unsigned n = 0; n < kRegisterCount; ++n) {
    if (state.gpr[n] != before_.gpr[n]) changes += fmt::format(" r{}={:#x}", n, state.gpr[n]);
  }
  for (unsigned n = 0; n < kRegisterCount; ++n) {
    if (state.fpr[n] == before_.fpr[n]) continue;
    changes += fmt::format(" f{}={:#x}({})", n, state.fpr[n], std::bit_cast<double>(state.fpr[n]));
  }
  for (unsigned n = 0; n < kRegisterCount; ++n) {
    if (state.cr[n] != before_.cr[n]) changes += fmt::format(" cr{}={:#x}", n, state.cr[n]);
  }
  note("lr", before_.lr, state.lr);
  note("ctr", before_.ctr, state.ctr);
  note("xer", before_.xer(), state.xer());
  note("fpscr", before_.fpscr, state.fpscr);
  if (state.svstate != before_.svstate) {
    changes += fmt::format(" svstate={:#x}(vl={},maxvl={})", state.svstate, state.vl(), state.max_vl());
  }
  changes += sim::describe_stores(step.transfers);
  note("pc", step.address + step.instruction->size_bytes(), state.pc);
  write_(sim::trace_line(step.address, to_text(*step.instruction), changes));
  before_ = state;
}

}  // namespace tachylite::libresoc
