#include "base/bits.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {

bool remove_unused_varyings(ir::Shader& shader, const ir::ShaderInfo& next_stage) {
  using ir::Attribute;
  return ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& store) -> ir::Rewritten {
    if (store.op() != ir::Op::store_output) return nullptr;
    const uint32_t first = store.attributes.get(Attribute::component);
    const uint64_t written = low_bits(store.operand(0)->type().components);
    const uint64_t read = next_stage.inputs_read.at(store.attributes.get(Attribute::location)) >> first & written;
    if (read == written) return nullptr;
    for (unsigned component = 0; read >> component != 0; ++component) {
      if ((read >> component & 1) == 0) continue;
      ir::Instruction& kept = b.instruction(store.op(), {b.extract(store.operand(0), component)}, store.attributes);
      kept.attributes.set(Attribute::component, first + component);
    }
    return ir::Rewritten::removed();
  });
}

}  // namespace tachylite::passes
