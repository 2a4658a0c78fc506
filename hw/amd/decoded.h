// Decoded code, and what its handlers share while a wave runs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hw/amd/simulator.h"

namespace tachylite::amd {

struct Context;

/// Executes one instruction and gives the next, or null after `Context::leave`.
using Handler = const Op* (*)(Context& context, const Op* op);

/// A row of the table for one lane, on the operands' bits.
using Meaning = uint64_t (*)(uint64_t a, uint64_t b, uint64_t c, bool& flag, unsigned lane);
Meaning meaning_of(Opcode opcode);

/// Places in Wave::s that no operand names: two zeros to read, and room for what is written to null.
inline constexpr uint16_t kZeros = 128, kSink = 130;

enum class Space : uint8_t { vgprs, scalars, constants, temporaries };

/// Where a handler finds a source: a word for each lane if it is of the vector ALU or an address in VGPRs.
struct Source {
  uint32_t offset = kZeros;
  Space space = Space::scalars;
};

/// The queues of Wave::outstanding, and a bit for each.
enum Queue : uint8_t { kVectorQueue, kLdsQueue, kScalarQueue };

/// How a source of the vector ALU is made in a temporary, from the register that the instruction names.
struct Preparation {
  Operand from;
  uint8_t words = 1;
  /// Parts of the register make the low bits and the high half, and then the sign bit is extended.
  bool selects = false;
  bool widens_half = false;
  uint8_t low_shift = 0;
  uint8_t high_shift = 0;
  uint32_t low_mask = ~0u;
  uint32_t high_mask = 0;
  uint32_t sign = 0;
  /// `abs` and `neg`, on the last word.
  uint32_t keep = ~0u;
  uint32_t flip = 0;
};

/// What is needed less often than an Op.
struct Detail {
  std::array<Preparation, 3> preparations;
  /// DPP: the constant that has each lane's source lane, or kNoLane; and the lanes that its masks let be written.
  uint32_t dpp_row = 0;
  uint64_t dpp_lanes = 0;
  static constexpr uint32_t kNoLane = 64;
  /// The bits of `Op::vgpr_bits` and `Op::sgpr_bits` for what a load writes.
  uint64_t loaded_vgpr_bits = 0;
  uint64_t loaded_sgpr_bits = 0;
  uint8_t queues = 0;

  /// Null for a word that is no instruction.
  const OpcodeInfo* row = nullptr;
  Instruction instruction;
  RegisterUses uses;
  /// It serves any mode, and notes its transfers.
  Handler general = nullptr;
  uint32_t word = 0;
};

struct alignas(64) Op {
  Handler handler = nullptr;
  /// A bit for each register that it uses, modulo 64: a quick test for a load that has not been waited for.
  uint64_t vgpr_bits = 0;
  uint64_t sgpr_bits = 0;
  const Detail* detail = nullptr;
  std::array<Source, 3> sources;
  /// In words, among the VGPRs or in Wave::s. For a branch, how many Ops away its target is.
  int32_t destination = kSink;
  uint16_t carry = kSink;
  /// A bit for each source that is made in a temporary, and kPermutes for DPP.
  uint8_t prepared = 0;
  bool clamps = false;
  static constexpr uint8_t kPermutes = 8;
};

struct Program::Code {
  std::vector<uint32_t> words;
  uint64_t address = 0;
  unsigned wave_size = 32;
  unsigned vgpr_count = 4;
  /// After the last instruction is one more, which faults.
  std::vector<Op> ops;
  std::vector<Detail> details;
  /// For each word, the Op that starts there, or -1.
  std::vector<int32_t> op_of_word;
  std::vector<uint32_t> constants;

  const Op* op_at(uint64_t pc) const {
    const uint64_t offset = pc - address;
    return offset % 4 == 0 && offset / 4 < op_of_word.size() && op_of_word[offset / 4] >= 0
               ? &ops[op_of_word[offset / 4]]
               : nullptr;
  }
  uint64_t pc_of(const Op* op) const { return address + 4 * uint64_t{op->detail->word}; }
};

struct Fault {
  std::string cause;
  std::optional<uint64_t> stray_address;
};

struct Context {
  Context(const Program::Code& code, const sim::Memory& memory, std::span<std::byte> lds)
      : size(code.wave_size), code(code), memory(memory), lds(lds) {}

  /// By Space.
  std::array<const uint32_t*, 4> spaces{};
  uint32_t* v = nullptr;
  uint32_t* s = nullptr;
  const unsigned size;
  /// The registers of outstanding loads, as in Op. There may be more bits than loads.
  uint64_t pending_vgpr_bits = 0;
  uint64_t pending_sgpr_bits = 0;
  Wave* wave = nullptr;

  const Program::Code& code;
  const sim::Memory& memory;
  const std::span<std::byte> lds;
  sim::Region last_region;
  /// Set while there is an observer.
  std::vector<sim::Transfer>* transfers = nullptr;
  /// The instructions that the workgroup had taken when this stretch began.
  uint64_t clock = 0;
  /// Why a handler left, besides a new status or mode.
  std::optional<uint32_t> trap;
  bool yields = false;

  /// Two registers of the widest wave for each source.
  static constexpr unsigned kTemporaryWords = 128;
  alignas(64) std::array<uint32_t, 3 * kTemporaryWords> temporaries;

  const uint32_t* at(Source source) const { return spaces[static_cast<size_t>(source.space)] + source.offset; }
  uint64_t pair(Source source) const { return at(source)[0] | uint64_t{at(source)[1]} << 32; }
  void set_pair(unsigned place, uint64_t value) const {
    s[place] = static_cast<uint32_t>(value);
    s[place + 1] = static_cast<uint32_t>(value >> 32);
  }
  uint64_t mask(unsigned place) const { return size == 32 ? s[place] : s[place] | uint64_t{s[place + 1]} << 32; }
  void set_mask(unsigned place, uint64_t lanes) const {
    s[place] = static_cast<uint32_t>(lanes);
    if (size == 64) s[place + 1] = static_cast<uint32_t>(lanes >> 32);
  }
  uint64_t exec() const { return mask(kExec.code); }

  /// Hands the wave back to the scheduler, to go on at `next`.
  const Op* leave(const Op* next) const {
    wave->pc = code.pc_of(next);
    return nullptr;
  }

  /// Null if the address is out of reach.
  const sim::Region* find_region(uint64_t address) {
    if (last_region.holds(address, 1)) return &last_region;
    last_region = memory.find(address).value_or(sim::Region{});
    return last_region.size_bytes != 0 ? &last_region : nullptr;
  }

  /// Enters a memory instruction in its counters. They stop at 63, where the hardware waits for the oldest.
  void issue(const Op* op, uint64_t lanes) {
    const Detail& detail = *op->detail;
    for (unsigned queues = detail.queues; queues != 0; queues &= queues - 1) {
      Outstanding& queue = wave->outstanding[__builtin_ctz(queues)];
      queue.ring[queue.end++ % queue.ring.size()] = {op, lanes};
      if (queue.end - queue.first == queue.ring.size()) ++queue.first;
    }
    pending_vgpr_bits |= detail.loaded_vgpr_bits;
    pending_sgpr_bits |= detail.loaded_sgpr_bits;
  }
};

/// The four words that describe a buffer.
struct Resource {
  const uint32_t* words;

  uint64_t base() const { return words[0] | uint64_t{words[1] & 0xffff} << 32; }
  uint32_t stride() const { return words[1] >> 16 & 0x3fff; }
  bool is_swizzled() const { return words[1] >> 31 != 0; }
  uint32_t records() const { return words[2]; }
  uint32_t index_stride() const { return 8 << (words[3] >> 21 & 3); }
  bool adds_lane() const { return (words[3] >> 23 & 1) != 0; }
  uint32_t bounds_rule() const { return words[3] >> 28 & 3; }
  /// A format of 0 marks a resource that is not bound.
  bool is_bound() const { return (words[3] >> 12 & 127) != 0 || adds_lane(); }
};

// waits.cpp
void wait(Context& context, WaitCounts counts);
void find_pending_registers(Context& context);
/// Throws a Fault if the instruction uses a register whose load has not been waited for.
void check_waits(const Context& context, const Op* op);

// The general code: scalar.cpp, vector.cpp, lanes.cpp and memory.cpp.
Handler scalar_handler(Opcode opcode);
/// For a branch whose target is no instruction.
const Op* run_stray_branch(Context& context, const Op* op);
const Op* run_vector(Context& context, const Op* op);
const Op* run_across_lanes(Context& context, const Op* op);
const Op* run_scalar_memory(Context& context, const Op* op);
const Op* run_vector_memory(Context& context, const Op* op);
const Op* run_fence(Context& context, const Op* op);

// avx2/: both give null for what only the general code serves.
Handler quick_arithmetic(const Detail& detail, unsigned wave_size);
Handler quick_transfer(const Detail& detail);

}  // namespace tachylite::amd
