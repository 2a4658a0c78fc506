#pragma once

#include "compiler/backends/libresoc/compile.h"
#include "compiler/backends/libresoc/machine_code.h"

namespace tachylite::libresoc::backend {

/// Takes one subgroup's code with its registers allocated, and wraps it in the loop over a call's subgroups.
Binary encode_kernel(const MachineCode& code);

}  // namespace tachylite::libresoc::backend
