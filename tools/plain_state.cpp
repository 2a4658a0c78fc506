#include "tools/plain_state.h"

#include "base/error.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/names.h"
#include "compiler/library/compute_stage.h"
#include "compiler/library/fragment_stage.h"
#include "compiler/library/images.h"
#include "compiler/library/vertex_stage.h"
#include "hw/abi/format.h"

namespace tachylite::tools {
namespace {

abi::Varyings varyings_of(const ir::ShaderInfo& info, const ir::LocationMasks& components) {
  return {components, static_cast<uint8_t>(info.clip_distance_count), static_cast<uint8_t>(info.cull_distance_count)};
}

library::VertexState vertex_state(const ir::ShaderInfo& info) {
  library::VertexState state{.varyings = varyings_of(info, info.outputs_written)};
  for (size_t location = 0; location < state.attributes.size(); ++location) {
    if (info.inputs_read[location] != 0)
      state.attributes[location].format = abi::format_index(VK_FORMAT_R32G32B32A32_SFLOAT);
  }
  return state;
}

library::FragmentState fragment_state(const ir::ShaderInfo& info) {
  library::FragmentState state{.varyings = varyings_of(info, info.inputs_read)};
  for (size_t location = 0; location < state.colors.size(); ++location) {
    if (info.outputs_written[location] != 0)
      state.colors[location] = {abi::format_index(VK_FORMAT_R8G8B8A8_UNORM), 0xf};
  }
  return state;
}

}  // namespace

void lower_with_plain_state(ir::Shader& shader) {
  switch (shader.info.stage) {
    case ir::Stage::kernel: break;
    case ir::Stage::compute: library::lower_compute_stage(shader, {}); break;
    case ir::Stage::vertex: library::lower_vertex_stage(shader, vertex_state(shader.info)); break;
    case ir::Stage::fragment: library::lower_fragment_stage(shader, fragment_state(shader.info)); break;
    default: fail("no target runs {} shaders; only --emit ir can show one", ir::name_of(shader.info.stage));
  }
  library::lower_images(shader, {});
}

}  // namespace tachylite::tools
