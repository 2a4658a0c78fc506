// The passes that lower. Each says whether it changed the shader, and throws an Error for what it cannot lower.
// pass_table.cpp describes each in a line; optimize.h has the passes that optimise.
#pragma once

namespace tachylite::ir {
class Shader;
}

namespace tachylite::passes {

bool lower_global_vars_to_local(ir::Shader& shader);

}  // namespace tachylite::passes
