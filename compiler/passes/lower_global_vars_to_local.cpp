#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {

bool lower_global_vars_to_local(ir::Shader& shader) {
  return shader.functions.size() == 1 && change_storage(shader, ir::Storage::global, ir::Storage::function);
}

}  // namespace tachylite::passes
