#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/quads.h"

namespace tachylite::passes {
namespace {

ir::Value* lower(ir::Builder& b, const ir::Instruction& derivative) {
  if (derivative.op() != ir::Op::ddx && derivative.op() != ir::Op::ddy) return nullptr;
  // The bit of a lane's number that says which column, or row, it is in.
  const uint32_t axis = derivative.op() == ir::Op::ddx ? 1 : 2;
  std::array<uint32_t, 4> near{};
  std::array<uint32_t, 4> far{};
  for (uint32_t lane = 0; lane < near.size(); ++lane) {
    near[lane] = derivative.attributes.has(ir::Attribute::coarse) ? 0 : lane & ~axis;
    far[lane] = near[lane] | axis;
  }
  ir::Values scalars = b.components(derivative.operand(0));
  for (ir::Value*& scalar : scalars) {
    ir::Value* from = quad_swizzle(b, scalar, near);
    scalar = b.fsub(quad_swizzle(b, scalar, far), from);
  }
  return b.vec(scalars);
}

}  // namespace

bool lower_derivatives(ir::Shader& shader) { return ir::rewrite(shader, lower); }

}  // namespace tachylite::passes
