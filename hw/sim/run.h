// How a run of simulated code is limited, and how it ends.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace tachylite::sim {

/// One element's load or store.
struct Transfer {
  uint64_t address;
  uint64_t value;
  uint8_t size_bytes;
  bool is_store;
};

/// `Observer` is the machine's own interface, which is told of each instruction after it has run.
template <typename Observer>
struct RunOptions {
  /// Both are looked at after each branch, so a run can go a little past its budget.
  uint64_t instruction_budget = ~uint64_t{0};
  const std::atomic<bool>* cancel = nullptr;
  Observer* observer = nullptr;
};

enum class Stop : uint8_t {
  finished,
  /// A call to a device unit, or whatever the caller makes of it. Run again to go on after it.
  system_call,
  cancelled,
  over_budget,
  /// An illegal instruction, a stray address or a trap. The program counter is at the instruction.
  fault,
};

struct Outcome {
  Stop stop = Stop::finished;
  /// Which system call it is.
  uint32_t level = 0;
  uint64_t instructions = 0;
  /// One for each scalar instruction, and one for each element that a vector one executed.
  uint64_t element_operations = 0;
  /// For a fault or a spent budget: the cause, the program counter and the disassembly.
  std::string message;
  /// The address that was out of reach, if that was the fault.
  std::optional<uint64_t> stray_address;
};

}  // namespace tachylite::sim
