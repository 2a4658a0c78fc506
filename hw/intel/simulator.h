// Executes EU machine code, one hardware thread at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "hw/intel/encoding.h"
#include "hw/sim/memory.h"
#include "hw/sim/run.h"

namespace tachylite::intel {

/// Bits of cr0.0. A thread starts with none, and so flushes denormals. It runs quickly only with kKeepDenormals and
/// rounding to nearest.
inline constexpr uint32_t kKeepDoubleDenormals = 1 << 6, kKeepSingleDenormals = 1 << 7, kKeepHalfDenormals = 1 << 10;
inline constexpr uint32_t kKeepDenormals = kKeepDoubleDenormals | kKeepSingleDenormals | kKeepHalfDenormals;
/// To nearest even, up, down or to zero.
inline constexpr uint32_t kRoundingShift = 4, kRoundingBits = 3 << kRoundingShift;

/// One hardware thread. It holds no pointer: copy it, or keep one for each subgroup that waits at a barrier.
struct State {
  alignas(64) std::array<uint8_t, kGeneralBytes> general{};
  /// The architecture registers a0, f0 and f1, cr0, sr0 and n0.
  std::array<uint16_t, 16> address{};
  std::array<uint16_t, 4> flags{};
  std::array<uint32_t, 4> control{};
  std::array<uint32_t, 4> status{};
  std::array<uint32_t, 4> notification{};
  /// The channels that are at `pc`.
  uint32_t active = 0;
  uint32_t pc = 0;
  /// The enabled channels of the last unit call.
  uint32_t unit_channels = 0;
  /// The thread has sent a barrier message, and has not yet waited.
  bool at_barrier = false;
  /// The other channels, by the address at which they wait for the thread.
  struct Waiting {
    uint32_t address;
    uint32_t channels;
  };
  uint32_t waiting_count = 0;
  std::array<Waiting, kMaxChannels> waiting{};
  /// By element: integers with all their bits, and floats as doubles.
  std::array<uint64_t, kMaxChannels> accumulator{};

  /// The simulator's own, and meaningless between instructions.
  uint32_t predicated = 0;
  uint32_t all_channels = ~0U;
  alignas(64) std::array<uint8_t, 1024> staging{};

  /// Makes it a new thread of these channels. The general registers keep their contents.
  void start(uint32_t dispatch_mask) {
    active = status[2] = dispatch_mask;
    waiting_count = pc = control[0] = 0;
    at_barrier = false;
  }
  uint8_t* register_bytes(unsigned number) { return &general[number * kRegisterBytes]; }
};

/// What a thread's messages can reach.
struct Environment {
  /// For 64-bit addresses.
  const sim::Memory* memory = nullptr;
  /// The binding table. Outside a surface or shared memory, reads give zero and writes do nothing. Outside anything
  /// else is a fault.
  std::span<const std::span<std::byte>> surfaces;
  /// The workgroup's shared local memory.
  std::span<std::byte> shared;
  /// For scratch messages, which add bits 31 to 10 of r0.5 to their offset, and for 32-bit stateless addresses.
  std::span<std::byte> scratch;
  /// The sampler's quirk: its size query gives 0 for an image of one layer.
  bool reports_zero_layers = false;
};

/// Machine code, decoded once. Any number of threads may run it. An illegal instruction is a fault only when reached.
class Program {
 public:
  explicit Program(std::span<const uint8_t> bytes, const Generation& generation = gen9());
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  /// Such as "pc 0x40: add (8|M0) ...".
  std::string place(uint32_t pc) const;

  struct Decoded;
  const Decoded& decoded() const { return *decoded_; }

 private:
  std::unique_ptr<Decoded> decoded_;
};

/// What one instruction did.
struct Step {
  uint32_t address = 0;
  const Instruction* instruction = nullptr;
  /// A bit for each of its channels that was enabled.
  uint32_t enabled = 0;
  /// Those outside 64-bit memory are at their host addresses.
  std::span<const sim::Transfer> transfers;
};

/// Is told of each instruction, after it has run. A run with an observer is many times slower.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void retire(const Step& step, const State& state) = 0;
};

using RunOptions = sim::RunOptions<Observer>;

/// The level of the system call that a thread makes by waiting at its barrier. Run it again once the workgroup's other
/// threads have made it too, or have finished. Any other level is the number of a unit.
inline constexpr uint32_t kBarrierCall = 256;

/// Runs from `state.pc` to the end of the thread, or to a system call. Threads may share memory: atomics and fences are
/// the host's. The outcome's element operations count every channel of an instruction, enabled or not.
sim::Outcome run(const Program& program, State& state, const Environment& environment, const RunOptions& options = {});

}  // namespace tachylite::intel
