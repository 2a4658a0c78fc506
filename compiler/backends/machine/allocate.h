#pragma once

#include "compiler/backends/machine/function.h"

namespace tachylite::machine {

/// Gives each operand a place, and adds the spills, reloads and copies that this takes, some in new blocks on edges.
/// Each class must have as many places as one instruction has operands of it.
void allocate_registers(Function& function);

}  // namespace tachylite::machine
