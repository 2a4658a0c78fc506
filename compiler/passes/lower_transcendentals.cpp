#include "compiler/ir/rewrite.h"
#include "compiler/library/math.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;

ir::Value* lower(ir::Builder& b, const ir::Instruction& alu) {
  if (alu.attributes.has(ir::Attribute::approximate)) return nullptr;
  switch (alu.op()) {
    case Op::fsin: return library::sin(b, alu.operand(0));
    case Op::fcos: return library::cos(b, alu.operand(0));
    case Op::fexp2: return library::exp2(b, alu.operand(0));
    case Op::flog2: return library::log2(b, alu.operand(0));
    case Op::fpow: return library::pow(b, alu.operand(0), alu.operand(1));
    case Op::fldexp: return library::ldexp(b, alu.operand(0), alu.operand(1));
    default: return nullptr;
  }
}

}  // namespace

bool lower_transcendentals(ir::Shader& shader) { return ir::rewrite(shader, lower); }

}  // namespace tachylite::passes
