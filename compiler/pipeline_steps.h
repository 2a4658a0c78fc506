// What `prepare_shader` and `finish_kernel` both do.
#pragma once

#include <functional>
#include <string_view>

#include "compiler/ir/ir.h"
#include "compiler/options.h"
#include "compiler/passes/pass_manager.h"

namespace tachylite::compiler {

/// Scalarises and optimises, until every local variable that can be a value is one.
void optimize_with_locals(passes::PassManager& passes, const ir::Shader& shader);

/// Puts the local variables that are left in scratch memory, and tables in the data section.
bool move_locals_to_memory(passes::PassManager& passes, const CompilerOptions& options);

/// Throws an Error, which names the instruction and ends in `place`, for the first that is `unlowered` or uses a
/// reference. Only a malformed module leaves one.
void refuse_leftovers(const ir::Shader& shader, std::string_view place,
                      const std::function<bool(const ir::Instruction&)>& unlowered);

}  // namespace tachylite::compiler
