#pragma once

#include "compiler/backends/host/machine_code.h"
#include "compiler/report.h"

namespace tachylite::host {

/// Compiles the kernel, to list it and count what it costs.
compiler::Report report(const VectorKernel& kernel, const Cpu& cpu);

}  // namespace tachylite::host
