// The steps that `prepare_shader`, `finish_kernel` and the DXIL back end share.
#pragma once

#include <functional>
#include <string_view>

#include "compiler/ir/ir.h"
#include "compiler/options.h"
#include "compiler/passes/pass_manager.h"

namespace tachylite::compiler {

/// Throws an Error unless the shader is valid, with open scoping.
void refuse_malformed(const ir::Shader& shader);

// The first phases that README.md lists, in their order.
void lower_functions(passes::PassManager& passes);
void lower_variables(passes::PassManager& passes, const ir::Shader& shader);
void lower_interface(passes::PassManager& passes, const CompilerOptions& options);

/// Gives shared variables and a task's payload their places, and clears the former if they ask for it.
void lay_out_shared_memory(passes::PassManager& passes);

/// Scalarises and optimises, until every local variable that can be a value is one.
void optimize_with_locals(passes::PassManager& passes, const ir::Shader& shader);

/// Puts the local variables that are left in scratch memory, and tables in the data section.
bool move_locals_to_memory(passes::PassManager& passes, const CompilerOptions& options);

/// Throws an Error, which names the instruction and ends in `place`, for the first that is `unlowered` or uses a
/// reference. Only a malformed module leaves one.
void refuse_leftovers(const ir::Shader& shader, std::string_view place,
                      const std::function<bool(const ir::Instruction&)>& unlowered);

}  // namespace tachylite::compiler
