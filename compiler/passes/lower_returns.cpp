#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

bool lower(const ir::Function& function) {
  ir::Region& body = *function.body;
  std::vector<ir::Instruction*> returns;
  ir::for_each_instruction(body, [&](ir::Instruction& instruction) {
    if (instruction.op() == ir::Op::return_) returns.push_back(&instruction);
  });
  if (returns.size() == 1 && returns.front() == body.last()) return false;

  ir::Instruction& block = ir::Builder::at_start(body).instruction(ir::Op::block);
  while (block.next() != nullptr) block.body().insert(nullptr, *block.next());
  for (const ir::Type type : function.result_types) block.add_result(type);
  for (ir::Instruction* jump : returns) {
    jump->set_op(ir::Op::exit);
    jump->set_target(&block);
  }
  ir::Builder(body).return_(block.results());
  return true;
}

}  // namespace

bool lower_returns(ir::Shader& shader) {
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= lower(*function);
  return progress;
}

}  // namespace tachylite::passes
