// Vulkan lets a shader's quotients, roots and elementary functions be a few ULP out, and leaves open what a minimum
// makes of a NaN. Fixed function is lowered later, and so stays exact.
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;

ir::Value* approximate(ir::Value* value) {
  if (!value->defined_by(Op::const_)) value->definition()->attributes.set(ir::Attribute::approximate);
  return value;
}

ir::Rewritten allow(ir::Builder& b, ir::Instruction& alu) {
  if (!alu.has(ir::Property::Alu) || alu.type().scalar() != ir::kF32 || alu.attributes.has(ir::Attribute::exact) ||
      alu.attributes.has(ir::Attribute::approximate)) {
    return nullptr;
  }
  switch (alu.op()) {
    // Quotients by one divisor can then share its reciprocal.
    case Op::fdiv: return b.fmul(alu.operand(0), approximate(b.fdiv(1, alu.operand(1))));
    case Op::fpow: return approximate(b.fexp2(b.fmul(alu.operand(1), approximate(b.flog2(alu.operand(0))))));
    case Op::fsqrt:
    case Op::fmin:
    case Op::fmax:
    case Op::fsin:
    case Op::fcos:
    case Op::fexp2:
    case Op::flog2: approximate(alu.result()); return ir::Rewritten::changed();
    default: return nullptr;
  }
}

}  // namespace

bool allow_native_math(ir::Shader& shader) { return ir::rewrite(shader, allow); }

}  // namespace tachylite::passes
