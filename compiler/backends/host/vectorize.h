#pragma once

#include "compiler/backends/host/vector_ir.h"
#include "compiler/options.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::host {

/// Takes a kernel as `compiler::finish_kernel` leaves it.
VectorKernel vectorize(const ir::Shader& kernel, const compiler::CompilerOptions& options);

/// How many subgroups to interleave: 1, 2 or 4.
uint32_t choose_batch_subgroups(const ir::Shader& kernel, const compiler::CompilerOptions& options);

}  // namespace tachylite::host
