// The code after allocation: real instructions in their final order, with labels in place of distances.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/backends/amd/machine_code.h"
#include "hw/amd/instruction.h"

namespace tachylite::amd::backend {

struct Line {
  /// Nothing for a line that only defines its label. `s_getpc_b64` and `s_waitcnt` still mean what MachineCode says.
  std::optional<Instruction> instruction;
  /// The one that it defines, or that a branch goes to.
  uint32_t label = 0;
  bool ends_saved_mask = false;

  bool is_branch() const { return instruction && info(instruction->opcode).kind == Kind::branch; }
};

struct Listing {
  unsigned lanes = 0;
  std::vector<Line> lines;
  uint32_t label_count = 0;
  uint32_t spill_count = 0;
  uint32_t reload_count = 0;
};

/// The VGPRs in whose lanes SGPRs are spilled.
uint32_t spill_vgpr_count(const MachineCode& code);

/// Lays the blocks out, and expands moves, spills and reloads.
Listing make_listing(const MachineCode& code);

/// Drops the writes to exec that nothing sees, and the branches that skip too little to pay.
void simplify_masking(Listing& listing);

/// Adds the waits that results of memory operations need, along every path.
void insert_waits(Listing& listing);

struct Assembled {
  /// The code, and then the data.
  std::vector<uint32_t> words;
  uint32_t code_words = 0;
  uint32_t instruction_count = 0;
};

Assembled assemble(const Listing& listing, const std::vector<std::byte>& data);

/// Calls `visit(first, count, is_written)` for each run of registers that the instruction names.
template <typename Visit>
void for_each_run(const Instruction& instruction, unsigned lanes, const Visit& visit) {
  const OperandSizes sizes = operand_sizes(instruction, lanes);
  const auto each = [&](const Operand& operand, unsigned count, bool is_written) {
    if (count != 0 && (operand.is_vgpr() || operand.is_scalar_register())) visit(operand, count, is_written);
  };
  for (size_t index = 0; index < instruction.sources.size(); ++index)
    each(instruction.sources[index], sizes.sources[index], false);
  each(instruction.destination, sizes.destination, true);
  each(instruction.carry, sizes.carry, true);
}

}  // namespace tachylite::amd::backend
