#include "compiler/ir/rewrite.h"
#include "compiler/library/call_data.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {

using ir::Op;

bool lower_ray_shader(ir::Shader& shader) {
  const bool is_intersection = shader.info.stage == ir::Stage::intersection;
  const bool progress = ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    switch (instruction.op()) {
      case Op::terminate: {
        ir::Values results;
        for (const ir::Type type : shader.entry().result_types) results.push_back(b.undef(type));
        instruction.set_op(Op::return_);
        instruction.set_operands(std::move(results));
        return ir::Rewritten::changed();
      }
      case Op::invocation_index:
        // An invocation may come back from a shader call in another lane.
        instruction.attributes.set(ir::Attribute::coherent);
        return ir::Rewritten::changed();
      case Op::load_builtin:
        // The ray shortens with each hit that the shader reports.
        if (!is_intersection ||
            instruction.attributes.get<ir::Builtin>(ir::Attribute::builtin) != ir::Builtin::ray_t_max) {
          return nullptr;
        }
        return library::load_call_data(b, ir::Area::t_max, 0, ir::kF32);
      default: return nullptr;
    }
  });
  return lower_returns(shader) || progress;
}

}  // namespace tachylite::passes
