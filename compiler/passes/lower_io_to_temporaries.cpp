// A shader may read its outputs, index them and write them many times. Afterwards it does all that to temporaries, and
// writes each output once for each vertex or fragment.
#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {

bool lower_io_to_temporaries(ir::Shader& shader) {
  // The invocations of a patch or a mesh share their outputs.
  if (shader.info.stage == ir::Stage::tess_control || shader.info.stage == ir::Stage::mesh) return false;

  std::vector<ir::Variable*> temporaries = shader.variables;
  std::erase_if(temporaries, [](const ir::Variable* variable) { return variable->storage != ir::Storage::output; });
  if (!change_storage(shader, ir::Storage::output, ir::Storage::global)) return false;
  std::vector<ir::Variable*> outputs;
  for (ir::Variable* temporary : temporaries) {
    outputs.push_back(&shader.add_variable({temporary->name, ir::Storage::output, temporary->type}));
    std::swap(outputs.back()->attributes, temporary->attributes);
    temporary->name += "_temporary";
  }

  const auto copy_out = [&](ir::Instruction& position) {
    ir::Builder b = ir::Builder::before(position);
    for (size_t index = 0; index < outputs.size(); ++index) {
      b.instruction(ir::Op::copy_deref, {b.deref_var(*outputs[index]), b.deref_var(*temporaries[index])});
    }
  };
  if (shader.info.stage != ir::Stage::geometry) {
    copy_out(*shader.entry().body->last());
    return true;
  }
  ir::for_each_instruction(shader, [&](ir::Instruction& instruction) {
    if (instruction.op() == ir::Op::emit_vertex) copy_out(instruction);
  });
  return true;
}

}  // namespace tachylite::passes
