#include "compiler/passes/optimize.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {

bool lower_load_const_to_scalar(ir::Shader& shader) {
  return ir::rewrite(shader, [](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    if (instruction.op() != ir::Op::const_ || instruction.type().components == 1) return nullptr;
    return gather(b, b.components(instruction.result()));
  });
}

}  // namespace tachylite::passes
