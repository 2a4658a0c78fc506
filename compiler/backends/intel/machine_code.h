// What instruction selection hands to the encoder: a machine::Function in this target's terms.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "compiler/backends/intel/call.h"
#include "compiler/backends/machine/function.h"
#include "hw/intel/instruction.h"

namespace tachylite::intel::backend {

/// The machine::RegisterFiles. Their registers are whole general registers, dwords of a few others, and the words of
/// the flag registers followed by some of `kWordsRegister`.
enum Bank : uint8_t { vectors, scalars, flags };

/// Classes below `scalar` are runs of one more general register than their number.
enum Class : uint8_t { scalar = 8, wide_scalar, flag };

/// Never allocated. The first holds the flags for which there is no flag register, and two things of the encoder's.
inline constexpr unsigned kWordsRegister = 124;
inline constexpr unsigned kSpareRegister = 125;
inline constexpr unsigned kHeaderRegister = 126;
inline constexpr unsigned kStagingRegister = 127;

/// f1.1 is the encoder's. The numbers after it are words of `kWordsRegister`.
inline constexpr unsigned kSpareFlag = 3;
inline constexpr unsigned kFlagWords = 12;

/// The `value` of a register operand: which field of its instruction's form it fills. Sources are 0 to 2.
enum Field : int32_t { destination_field = 3, flag_field };

/// The `opcode` of a machine::Instruction. Its `modifiers` are an index into MachineCode::forms.
enum Action : uint16_t {
  plain,
  /// A move whose second source gives each channel its byte offset into the first.
  gather,
  /// It goes last in its block, and its JIP is the first successor. A form's `uip` is a block.
  branch,
};

struct MachineCode {
  uint32_t lanes = 0;
  /// Its edges are the thread's, not a channel's. The block without successors ends the thread.
  machine::Function function;
  /// Instructions whose register operands count from the start of their places. Regions are `strided`.
  std::vector<Instruction> forms;
  /// By machine::VirtualRegister::constant.
  std::vector<uint64_t> constants;
  /// The blocks that start with an `endif`.
  std::vector<machine::BlockId> endifs;
  /// The block of each `while`, and the one after it.
  std::vector<std::pair<machine::BlockId, machine::BlockId>> whiles;

  Preamble preamble;
  /// The thread's scratch memory holds each lane's local arrays, and then the spills.
  uint32_t private_bytes = 0;
  /// The general register that the scalars start at.
  unsigned first_scalar_register = 0;
  bool has_barrier = false;
};

}  // namespace tachylite::intel::backend
