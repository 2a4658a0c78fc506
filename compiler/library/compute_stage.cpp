#include "compiler/library/compute_stage.h"

#include "compiler/ir/rewrite.h"
#include "hw/abi/kernel.h"

namespace tachylite::library {
namespace {

using ir::KernelArgument;

ir::Value* workgroup_id(ir::Builder& b) {
  ir::Values id;
  for (const KernelArgument word : {KernelArgument::word0, KernelArgument::word1, KernelArgument::word2}) {
    id.push_back(b.u2u(b.kernel_argument(word), ir::kU32));
  }
  return b.vec(id);
}

ir::Rewritten lower(ir::Builder& b, ir::Instruction& instruction) {
  if (instruction.op() != ir::Op::load_builtin) return nullptr;
  switch (instruction.attributes.get<ir::Builtin>(ir::Attribute::builtin)) {
    case ir::Builtin::local_invocation_index: return b.invocation_index();
    case ir::Builtin::workgroup_id: return workgroup_id(b);
    case ir::Builtin::workgroup_count:
      return b.load_invariant(ir::kU32.vector(3), b.kernel_argument(KernelArgument::parameters),
                              offsetof(abi::DispatchParameters, workgroup_count));
    default: return nullptr;
  }
}

}  // namespace

void lower_compute_stage(ir::Shader& shader, const ComputeState& /*state*/) {
  ir::rewrite(shader, lower);
  const auto [x, y, z] = shader.info.workgroup_size;
  shader.info.invocation_count = x * y * z;
  shader.info.stage = ir::Stage::kernel;
}

}  // namespace tachylite::library
