#pragma once

#include "compiler/ir/ir.h"

namespace tachylite::passes {

/// Roughly how many simple machine instructions it comes to, once lowered. A construct's contents are left out.
unsigned cost_of(const ir::Instruction& instruction);

}  // namespace tachylite::passes
