#pragma once

#include "compiler/backends/machine/function.h"

namespace tachylite::machine {

/// Drops each copy whose two registers can be one. A value that a loop carries then has one place and one slot.
void coalesce_copies(Function& function, Flow flow);

}  // namespace tachylite::machine
