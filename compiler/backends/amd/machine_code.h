// What instruction selection hands on: a machine::Function in this target's terms.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "compiler/backends/amd/call.h"
#include "compiler/backends/machine/function.h"
#include "hw/amd/instruction.h"

namespace tachylite::amd::backend {

/// The VGPRs of `wave_file` are written with every lane on, and so cannot share registers with those of `lane_file`,
/// whose inactive lanes may hold other values. They are numbered after those.
enum File : uint8_t { scalar_file, lane_file, wave_file, flag_file };

/// The digit is the size. Classes for the registers that a wave starts with follow these.
enum Class : uint8_t { sgpr1, sgpr2, sgpr4, sgpr8, lane_mask, vcc, scc, vgpr1, vgpr2, vgpr3, vgpr4, wave1, wave2 };

/// Never allocated: a pair for far branches and far slots, and the allocator's spare.
inline constexpr unsigned kTemporarySgpr = 102;
inline constexpr unsigned kSpareSgpr = 104;
inline constexpr unsigned kWaveVgprCount = 12;

/// Each selected instruction has these operands, of which those that it lacks are `machine::Operand{}`. SCC is named
/// only where its value is wanted; nothing that changes it is put between such a write and its readers.
enum Slot : uint8_t { destination_slot, first_source_slot, carry_slot = 5, immediate_slot, flag_slot };

/// A constant, or a register that is not allocated.
constexpr machine::Operand fixed(Operand operand) {
  return {.number = static_cast<uint16_t>(operand.code + 1), .value = static_cast<int32_t>(operand.literal)};
}

/// As machine::Instruction::modifiers.
struct Modifiers {
  uint32_t neg : 3 = 0;
  uint32_t abs : 3 = 0;
  uint32_t clamp : 1 = 0;
  uint32_t has_dpp : 1 = 0;
  uint32_t dpp_control : 9 = 0;
  /// Lanes with no source read zero.
  uint32_t dpp_zeroes : 1 = 0;
  uint32_t coherent : 1 = 0;
  /// A load that no store can change.
  uint32_t reorderable : 1 = 0;
  /// Of a write to exec: nothing else reads the saved mask that is its first source.
  uint32_t ends_saved_mask : 1 = 0;
  uint32_t unused : 11 = 0;
};

inline Modifiers modifiers_of(const machine::Instruction& instruction) {
  return std::bit_cast<Modifiers>(instruction.modifiers);
}
inline Opcode opcode_of(const machine::Instruction& instruction) { return static_cast<Opcode>(instruction.opcode); }

/// Three opcodes have a meaning of their own here. `s_nop` defines a register that the wave starts with, `s_getpc_b64`
/// gives the address of the data, and `s_waitcnt` waits for all memory operations.
struct MachineCode {
  uint32_t lanes = 0;
  /// A block without successors ends the wave. A constant's name is its bits.
  machine::Function function;
  std::vector<UserWord> user_words;
  /// Of each lane, below the spill slots.
  uint32_t scratch_bytes = 0;
};

}  // namespace tachylite::amd::backend
