#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

ir::Value* lower(ir::Builder& b, const ir::Instruction& alu) {
  if (alu.op() != ir::Op::flrp) return nullptr;
  const auto [x, y, weight] = alu.sources<3>();
  // Unlike x + (y - x) * weight, both forms give x and y exactly at the ends.
  ir::Value* from_x = b.fmul(x, b.fsub(1, weight));
  return b.exact ? b.fadd(from_x, b.fmul(y, weight)) : b.ffma(y, weight, from_x);
}

}  // namespace

bool lower_flrp(ir::Shader& shader) { return ir::rewrite(shader, lower); }

}  // namespace tachylite::passes
