#pragma once

#include "compiler/backends/machine/function.h"

namespace tachylite::machine {

/// Follows each value through registers and slots, along every path, and throws an Error if an instruction could find
/// anything else than what it names. The renamings must still be there, each after the moves that were made for it.
void validate_allocation(const Function& function, Flow flow);

}  // namespace tachylite::machine
