// Executes gfx1030 machine code, one workgroup at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/instruction_set.h"
#include "hw/amd/instruction.h"
#include "hw/sim/memory.h"
#include "hw/sim/run.h"

namespace tachylite::amd {

/// Where flat addresses find LDS and scratch. Each is 4 GiB, and no host address is in them.
inline constexpr uint64_t kSharedAperture = uint64_t{0xfffe} << 48;
inline constexpr uint64_t kPrivateAperture = uint64_t{0xffff} << 48;

inline constexpr uint32_t kMostLdsBytes = 1 << 16;

/// The MODE register: round to nearest, keep denormals, and let `clamp` make 0 of a NaN. Other float modes are slower.
inline constexpr uint32_t kDefaultMode = 0x1f0;

/// The last word of a resource whose offsets count bytes, and are checked against its third word.
inline constexpr uint32_t kRawBufferFlags = 0x31016fac;

/// Machine code, decoded once. Any number of threads may run it. An illegal word is a fault only when it is reached.
class Program {
 public:
  /// `wave_size` is 32 or 64. `address` is where `s_getpc_b64` says that the code is; it is not fetched from there.
  Program(std::span<const uint32_t> words, unsigned wave_size, uint64_t address = 0,
          InstructionSet host_cap = InstructionSet::avx512);
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  std::span<const uint32_t> words() const;
  uint64_t address() const;
  unsigned wave_size() const;
  /// "0x40: v_mov_b32_e32 v0, 0", with the offset from the start of the code.
  std::string describe(uint64_t pc) const;

  struct Code;
  const Code& code() const { return *code_; }

 private:
  std::unique_ptr<Code> code_;
};

struct Op;

/// The loads of one counter that the wave has not waited for, the oldest first.
struct Outstanding {
  struct Entry {
    const Op* op;
    uint64_t lanes;
  };
  uint32_t first = 0;
  uint32_t end = 0;
  std::array<Entry, 64> ring;
};

struct Wave {
  enum class Status : uint8_t { running, at_barrier, ended };

  /// By Operand::code, so that VCC, M0, exec and SCC are here too.
  std::array<uint32_t, 256> s;
  uint64_t pc = 0;
  uint32_t mode = kDefaultMode;
  /// The address of the wave's scratch, which holds the lanes' first words, then their second words, and so on.
  uint64_t flat_scratch = 0;
  /// Of each lane. A `scratch` or `flat` access past it is a fault.
  uint32_t scratch_bytes = 0;

  // The rest is the simulator's.
  Status status = Status::running;
  unsigned size = 0;
  uint32_t* vgprs = nullptr;
  /// Vector memory, LDS and scalar memory.
  std::array<Outstanding, 3> outstanding;

  /// The lanes of one VGPR. Those that the program never names, beyond the first four, do not exist.
  std::span<uint32_t> v(unsigned index) const { return {vgprs + index * size, size}; }
  uint64_t pair(Operand first) const { return s[first.code] | uint64_t{s[first.code + 1]} << 32; }
  void set_pair(Operand first, uint64_t value) {
    s[first.code] = static_cast<uint32_t>(value);
    s[first.code + 1] = static_cast<uint32_t>(value >> 32);
  }
  uint64_t exec() const { return size == 32 ? s[kExec.code] : pair(kExec); }
};

/// Waves that share LDS and a barrier. The program must outlive it.
class Workgroup {
 public:
  /// It starts as after `restart`.
  Workgroup(const Program& program, unsigned wave_count, uint32_t lds_bytes);

  /// Zeroes the registers and LDS, and puts each wave at the start of the code with all lanes on.
  void restart();

  const Program& program() const { return program_; }
  std::span<Wave> waves() { return {waves_.get(), wave_count_}; }
  std::span<std::byte> lds() { return lds_; }
  /// The wave that made the call, faulted or spent the budget.
  Wave& current() { return waves_[current_]; }

 private:
  friend class Scheduler;

  const Program& program_;
  unsigned wave_count_;
  std::unique_ptr<Wave[]> waves_;
  std::vector<uint32_t> vgprs_;
  std::vector<std::byte> lds_;
  unsigned current_ = 0;
  /// The instructions that the current wave may take before the next has its turn, and those of all waves so far.
  uint64_t turn_ = 0;
  uint64_t clock_ = 0;
};

/// What one instruction did.
struct Step {
  /// From the start of the code.
  uint64_t offset = 0;
  const Instruction* instruction = nullptr;
  /// Which of the workgroup's waves ran it.
  unsigned wave = 0;
  std::span<const Wave> waves;
  /// These two are from before it ran.
  uint64_t exec = 0;
  bool scc = false;
  bool jumped = false;
  /// Those of LDS have addresses in its aperture.
  std::span<const sim::Transfer> transfers;
};

/// Is told of each instruction, after it has run. A run with an observer is many times slower.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void retire(const Step& step, const Wave& wave) = 0;
};

using RunOptions = sim::RunOptions<Observer>;

/// Runs until every wave has ended. `s_trap` is a system call, whose level is its operand; run again to go on after it,
/// or after a spent budget. Threads may share memory: atomics and fences are the host's. Element operations are not
/// counted.
sim::Outcome run(Workgroup& workgroup, const sim::Memory& memory, const RunOptions& options = {});

}  // namespace tachylite::amd
