#pragma once

#include <vector>

#include "compiler/backends/intel/machine_code.h"

namespace tachylite::intel::backend {

/// Takes code whose registers are allocated. The blocks from `first_edge_block` on are those that allocation added.
std::vector<Instruction> assemble(const MachineCode& code, machine::BlockId first_edge_block);

}  // namespace tachylite::intel::backend
