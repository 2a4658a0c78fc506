#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {

bool lower_clip_cull_distance_arrays(ir::Shader& shader) {
  return ir::rewrite(shader, [&](ir::Builder&, ir::Instruction& access) -> ir::Rewritten {
    ir::Attributes& attributes = access.attributes;
    if (attributes.get<ir::Builtin>(ir::Attribute::builtin) != ir::Builtin::cull_distance) return nullptr;
    attributes.set(ir::Attribute::builtin, ir::Builtin::clip_distance);
    attributes.set(ir::Attribute::index, shader.info.clip_distance_count + attributes.get(ir::Attribute::index));
    return ir::Rewritten::changed();
  });
}

}  // namespace tachylite::passes
