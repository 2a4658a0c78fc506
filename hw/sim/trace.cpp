#include "hw/sim/trace.h"

#include <fmt/core.h>

namespace tachylite::sim {

std::string describe_stores(std::span<const Transfer> transfers) {
  std::string text;
  for (const Transfer& transfer : transfers) {
    if (!transfer.is_store) continue;
    text += fmt::format(" [{:#x}]={:#0{}x}", transfer.address, transfer.value, 2 + 2 * transfer.size_bytes);
  }
  return text;
}

std::string trace_line(uint64_t address, std::string_view instruction, std::string_view changes) {
  return fmt::format("{:8x}:  {:{}}{}\n", address, instruction, changes.empty() ? 0 : 36, changes);
}

}  // namespace tachylite::sim
