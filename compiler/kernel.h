// The second half of compilation, done at the first draw or dispatch that needs a variant.
#pragma once

#include "compiler/options.h"

namespace tachylite::ir {
class Shader;
struct ShaderInfo;
}  // namespace tachylite::ir

namespace tachylite::compiler {

/// A target's options, with the subgroup size that this shader requires.
CompilerOptions options_for(const ir::ShaderInfo& info, CompilerOptions options);

/// Takes a shader whose stage and images have been lowered, and lowers and optimises it into what back ends accept:
/// one function; no variables, derefs, inputs, outputs, images, `descriptor`s or derivatives; arithmetic on scalars
/// only, and none that `Expands`. It keeps every bit of every result.
void finish_kernel(ir::Shader& shader, const CompilerOptions& options);

}  // namespace tachylite::compiler
