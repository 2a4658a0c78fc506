#include <utility>

#include "compiler/ir/image_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

void project(ir::Builder& b, ir::ImageAccess& access) {
  ir::Value* projector = std::exchange(access.projector, nullptr);
  access.coordinate = b.fdiv(access.coordinate, projector);
  if (access.compare != nullptr) access.compare = b.fdiv(access.compare, projector);
}

ir::Value* gather_each(ir::Builder& b, const ir::Instruction& gather, ir::ImageAccess access) {
  // Where a gather puts the texel (i0, j0), which is the one that each offset picks.
  constexpr unsigned kBaseTexel = 3;
  const ir::Values xs = b.components(std::exchange(access.offsets_x, nullptr));
  const ir::Values ys = b.components(std::exchange(access.offsets_y, nullptr));
  ir::Values texels;
  for (size_t index = 0; index < xs.size(); ++index) {
    access.offset = b.vec({xs[index], ys[index]});
    texels.push_back(b.extract(build_image_op(b, gather.op(), gather.type(), access, gather.attributes), kBaseTexel));
  }
  return b.vec(texels);
}

ir::Rewritten lower(ir::Builder& b, ir::Instruction& instruction) {
  if (!instruction.attributes.has(ir::Attribute::operands)) return nullptr;
  ir::ImageAccess access = ir::image_access(instruction);
  const bool is_projected = access.projector != nullptr;
  if (is_projected) project(b, access);
  if (access.offsets_x != nullptr && access.offsets_y != nullptr) return gather_each(b, instruction, access);
  if (!is_projected) return nullptr;
  ir::set_image_access(instruction, access);
  return ir::Rewritten::changed();
}

}  // namespace

bool lower_tex(ir::Shader& shader) { return ir::rewrite(shader, lower); }

}  // namespace tachylite::passes
