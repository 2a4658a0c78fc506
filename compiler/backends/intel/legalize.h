// The back end's own passes over the IR.
#pragma once

#include "compiler/options.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::intel::backend {

/// Expands what the EU lacks and a finished kernel may still have: some operations on doubles and 64-bit integers, and
/// some atomics.
void legalize(ir::Shader& kernel, const compiler::CompilerOptions& options);

/// Makes one vector access of scalar ones that follow each other, in the code and in memory.
void join_accesses(ir::Shader& kernel);

}  // namespace tachylite::intel::backend
