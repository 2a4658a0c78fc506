// What instruction selection hands to the encoder: a machine::Function in this target's terms, and its memory.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/backends/machine/function.h"

namespace tachylite::libresoc::backend {

/// The running subgroup's frame.
inline constexpr int kFrameRegister = 1;

/// A frame starts with three areas of 64 bytes, through which lanes change places. Stray stores land there too.
inline constexpr uint32_t kStagingBytes = 64;
inline constexpr uint32_t kFirstInvocationOffset = 3 * kStagingBytes;
/// Where the subgroup goes on after a barrier; zero once it has ended.
inline constexpr uint32_t kResumeOffset = kFirstInvocationOffset + 8;
inline constexpr uint32_t kSpillOffset = 4 * kStagingBytes;

/// The data section starts with this many zeros, which is what stray loads read.
inline constexpr uint32_t kZerosBytes = 64;

/// The machine::RegisterClass of each kind of value. Masks and other booleans are in `gpr`.
enum Class : uint8_t { gpr, gpr_run, fpr, fpr_run, condition };

/// Bits of machine::Instruction::modifiers. An instruction's predicate is its operand that is `special`.
enum Modifier : uint8_t { inverted_mask = 1, zeroing = 2, element_stride = 4 };

/// The `value` of an operand of class `condition` is the bit that it names, plus this for a field in each lane.
inline constexpr int32_t kFieldPerLane = 4;
enum ConditionBit : uint8_t { less, greater, equal };
/// BO fields.
inline constexpr int kIfSet = 12;
inline constexpr int kIfClear = 4;
inline constexpr int kAlways = 20;

struct MachineCode {
  struct Statistics {
    uint32_t unit_stride_accesses = 0;
    uint32_t element_stride_accesses = 0;
    uint32_t scattered_accesses = 0;
  };

  uint32_t lanes = 0;
  /// A `call` in it is a barrier, and a block without successors ends the subgroup.
  machine::Function function;
  /// By machine::VirtualRegister::constant: the register's bits, or those of each in a run.
  std::vector<std::vector<uint64_t>> constants;
  std::vector<uint8_t> data;

  /// Where the frames start in memory. Each has its subgroup's scratch memory below it.
  uint32_t frames_offset = 0;
  uint32_t scratch_bytes = 0;
  /// More than one only if there are barriers.
  uint32_t frame_count = 1;
  Statistics statistics;
};

}  // namespace tachylite::libresoc::backend
