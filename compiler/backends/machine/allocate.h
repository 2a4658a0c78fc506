#pragma once

#include "compiler/backends/machine/function.h"

namespace tachylite::machine {

/// Gives each operand a place, and adds the spills, reloads and moves that this takes, some in new blocks on edges.
/// Each file must have room for all the operands of any one instruction. With `validates`, the result is checked.
void allocate_registers(Function& function, Flow flow, bool validates);

}  // namespace tachylite::machine
