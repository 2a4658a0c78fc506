#include "compiler/ir/rewrite.h"
#include "compiler/passes/dxil/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Op;

ir::Rewritten split(ir::Builder& b, const ir::Instruction& access) {
  const bool is_store = access.op() == Op::store_output;
  if (!is_store && access.op() != Op::load_input && access.op() != Op::load_interpolated) return nullptr;
  const ir::Type type = is_store ? access.operand(0)->type() : access.type();
  if (type.components == 1) return nullptr;
  ir::Values scalars;
  for (uint32_t component = 0; component < type.components; ++component) {
    ir::Attributes attributes = access.attributes;
    attributes.set(Attribute::component, attributes.get(Attribute::component) + component);
    if (is_store) {
      b.instruction(Op::store_output, {b.extract(access.operand(0), component)}, attributes);
    } else {
      scalars.push_back(b.value(access.op(), type.scalar(), access.operands(), attributes));
    }
  }
  return is_store ? ir::Rewritten::removed() : b.vec(scalars);
}

}  // namespace

bool lower_io_to_scalar(ir::Shader& shader) { return ir::rewrite(shader, split); }

}  // namespace tachylite::passes
