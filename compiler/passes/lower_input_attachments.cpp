#include "compiler/ir/image_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/options.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Op;

ir::Value* position(ir::Builder& b, std::optional<uint32_t> location) {
  if (!location) return b.slice(b.load_builtin(ir::Builtin::frag_coord, ir::kF32.vector(4)), 0, 2);
  return b.value(Op::load_interpolated, ir::kF32.vector(2), {},
                 {{Attribute::location, *location}, {Attribute::interpolation, ir::Interpolation::noperspective}});
}

ir::Value* layer(ir::Builder& b, std::optional<uint32_t> location) {
  if (location) return b.value(Op::load_input, ir::kU32, {}, {{Attribute::location, *location}});
  // Without multiview the view is zero. With it a shader may not write the layer, which is then zero or the view.
  ir::Value* view = b.load_builtin(ir::Builtin::view_index, ir::kU32);
  return b.umax(view, b.load_builtin(ir::Builtin::layer, ir::kU32));
}

}  // namespace

bool lower_input_attachments(ir::Shader& shader, const compiler::InputAttachmentOptions& options) {
  if (shader.info.stage != ir::Stage::fragment) return false;
  return ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& load) -> ir::Rewritten {
    if (load.op() != Op::image_load) return nullptr;
    if (load.attributes.get<ir::Dimension>(Attribute::dimension) != ir::Dimension::subpass) return nullptr;
    ir::ImageAccess access = ir::image_access(load);
    ir::Value* pixel = b.f2i_trunc(position(b, options.position_location));
    if (access.coordinate != nullptr) pixel = b.iadd(pixel, b.slice(access.coordinate, 0, 2));
    access.coordinate = b.vec({pixel, layer(b, options.layer_location)});
    ir::set_image_access(load, access);
    load.attributes.set(Attribute::dimension, ir::Dimension::d2);
    load.attributes.set(Attribute::arrayed);
    return ir::Rewritten::changed();
  });
}

}  // namespace tachylite::passes
