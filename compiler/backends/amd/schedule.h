#pragma once

#include "compiler/backends/machine/function.h"

namespace tachylite::amd::backend {

/// Moves loads up their blocks, with the arithmetic that makes their addresses, so that several are on their way at
/// once and there is work to do meanwhile. It comes before allocation, and bounds the registers that this costs.
void schedule_loads(machine::Function& function);

}  // namespace tachylite::amd::backend
