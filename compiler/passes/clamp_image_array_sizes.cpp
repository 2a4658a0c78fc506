// For a sampler whose size query reports no layers for an array image that has one.
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;

ir::Value* clamp(ir::Builder& b, const ir::Instruction& query) {
  if (query.op() != ir::Op::image_size || !query.attributes.has(Attribute::arrayed)) return nullptr;
  const auto dimension = query.attributes.get<ir::Dimension>(Attribute::dimension);
  if (dimension != ir::Dimension::d1 && dimension != ir::Dimension::d2) return nullptr;
  const unsigned layer_component = dimension == ir::Dimension::d1 ? 1 : 2;
  if (query.type().components <= layer_component) return nullptr;

  ir::Values sizes = b.components(b.value(query.op(), query.type(), query.operands(), query.attributes));
  // Only a null descriptor has no width, and it must go on having no layers.
  ir::Value* fewest = b.umin(sizes[0], 1);
  sizes[layer_component] = b.umax(sizes[layer_component], fewest);
  return b.vec(sizes);
}

}  // namespace

bool clamp_image_array_sizes(ir::Shader& shader) { return ir::rewrite(shader, clamp); }

}  // namespace tachylite::passes
