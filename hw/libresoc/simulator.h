// Executes Power ISA and SVP64 machine code.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "hw/libresoc/instruction.h"
#include "hw/sim/memory.h"
#include "hw/sim/run.h"

namespace tachylite::libresoc {

using sim::Memory;
using sim::Outcome;
using sim::Region;
using sim::Stop;

/// The bits of a CR field.
inline constexpr uint8_t kLt = 8, kGt = 4, kEq = 2, kSo = 1;

/// Put this in LR, and returning from the entry point finishes the run.
inline constexpr uint64_t kExitAddress = ~uint64_t{3};

/// The simulator moves several elements at a time, so it reads and rewrites a few places past a file's last register.
inline constexpr unsigned kRegisterSlack = 8;

/// One hardware thread. It holds no pointer: copy it, or keep one for each subgroup that waits at a barrier.
struct State {
  alignas(64) std::array<uint64_t, kRegisterCount + kRegisterSlack> gpr{};
  /// Singles are held in double format.
  std::array<uint64_t, kRegisterCount + kRegisterSlack> fpr{};
  std::array<uint8_t, kRegisterCount + kRegisterSlack> cr{};
  uint64_t pc = 0;
  uint64_t lr = 0;
  uint64_t ctr = 0;
  uint64_t svstate = 0;
  /// Only the rounding mode has an effect, and arithmetic sets none of the status bits.
  uint64_t fpscr = 0;
  /// XER.
  bool carry = false;
  bool overflow = false;
  bool summary_overflow = false;

  uint64_t xer() const { return uint64_t{summary_overflow} << 31 | uint64_t{overflow} << 30 | uint64_t{carry} << 29; }
  unsigned vl() const { return svstate >> 50 & 127; }
  unsigned max_vl() const { return svstate >> 57; }
  void set_lengths(uint64_t new_max_vl, uint64_t new_vl) {
    svstate = (svstate & ((uint64_t{1} << 50) - 1)) | new_max_vl << 57 | new_vl << 50;
  }
};

/// The CR fields that no instruction names. The defaults are the specification's.
struct Conventions {
  /// Element 0 of a CR mask.
  uint8_t cr_mask_base = 32;
  /// Element 0 of a vector's Rc=1 results.
  uint8_t cr_result_base = 8;
};

/// Machine code, decoded once. Any number of threads may run it. An illegal word is a fault only when it is reached.
class Program {
 public:
  explicit Program(std::span<const uint32_t> words, uint64_t address = 0, Conventions conventions = {});
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  std::span<const uint32_t> words() const;
  uint64_t address() const;

  struct Decoded;
  const Decoded& decoded() const { return *decoded_; }

 private:
  std::unique_ptr<Decoded> decoded_;
};

/// What one instruction did.
struct Step {
  uint64_t address = 0;
  const Instruction* instruction = nullptr;
  /// The elements that it could have worked on (1 without a prefix), and those that it did.
  uint32_t element_slots = 0;
  uint32_t elements = 0;
  using Transfer = sim::Transfer;
  std::span<const Transfer> transfers;
};

/// Is told of each instruction, after it has run. A run with an observer is several times slower.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void retire(const Step& step, const State& state) = 0;
};

using RunOptions = sim::RunOptions<Observer>;

/// Runs from `state.pc` to kExitAddress, the end of the code, or `sc`, whose operand is the outcome's level.
/// Threads may share memory: reservations and `sync` are atomic on the host.
Outcome run(const Program& program, State& state, const Memory& memory, const RunOptions& options = {});

}  // namespace tachylite::libresoc
