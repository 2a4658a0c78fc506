#include "compiler/library/typical_state.h"

#include <algorithm>

#include "base/error.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/names.h"
#include "compiler/library/compute_stage.h"
#include "compiler/library/fragment_stage.h"
#include "compiler/library/images.h"
#include "compiler/library/primitive_stages.h"
#include "compiler/library/ray_stage.h"
#include "compiler/library/vertex_stage.h"
#include "compiler/passes/io_locations.h"
#include "hw/abi/format.h"

namespace tachylite::library {
namespace {

/// It passes bits through, so it suits a shader's floats and integers alike.
uint8_t plain_format() { return abi::format_index(VK_FORMAT_R32G32B32A32_SFLOAT); }

abi::Varyings varyings_of(const ir::ShaderInfo& info, const ir::LocationMasks& masks) {
  abi::Varyings varyings{.clip_distances = static_cast<uint8_t>(info.clip_distance_count),
                         .cull_distances = static_cast<uint8_t>(info.cull_distance_count)};
  std::copy_n(masks.begin(), std::min(masks.size(), varyings.components.size()), varyings.components.begin());
  return varyings;
}

/// Everything that the shader writes is wanted.
OutputState output_state(const ir::ShaderInfo& info) {
  OutputState state;
  state.raster.varyings = varyings_of(info, info.outputs_written);
  state.raster.clip_distances = state.raster.varyings.clip_distances;
  state.raster.cull_distances = state.raster.varyings.cull_distances;
  std::ranges::copy(info.outputs_written, state.record.masks.begin());
  state.record.add(info.records_used[static_cast<size_t>(ir::Record::output)]);
  if (info.stage == ir::Stage::geometry) {
    state.record.add(passes::builtin_words(ir::Builtin::position).first, 4);
    state.record.add(passes::kEndsStripWord);
  }
  return state;
}

StageState stage_state(const ir::ShaderInfo& info) {
  const auto used = [&](ir::Record record) { return RecordLayout{info.records_used[static_cast<size_t>(record)]}; };
  return {used(ir::Record::input), used(ir::Record::patch_input), used(ir::Record::patch_output), output_state(info)};
}

VertexState vertex_state(const ir::ShaderInfo& info) {
  VertexState state{.outputs = output_state(info)};
  state.attributes.fill({plain_format()});
  return state;
}

FragmentState fragment_state(const ir::ShaderInfo& info) {
  FragmentState state{.varyings = varyings_of(info, info.inputs_read)};
  for (size_t location = 0; location < state.colors.size(); ++location) {
    if (info.outputs_written[location] != 0) state.colors[location] = {plain_format(), 0xf};
  }
  return state;
}

}  // namespace

void lower_with_typical_state(ir::Shader& shader) {
  switch (shader.info.stage) {
    case ir::Stage::kernel: break;
    case ir::Stage::compute: lower_compute_stage(shader, {}); break;
    case ir::Stage::vertex: lower_vertex_stage(shader, vertex_state(shader.info)); break;
    case ir::Stage::tess_control: lower_control_stage(shader, stage_state(shader.info)); break;
    case ir::Stage::tess_evaluation: lower_evaluation_stage(shader, stage_state(shader.info)); break;
    case ir::Stage::geometry: lower_geometry_stage(shader, stage_state(shader.info)); break;
    case ir::Stage::task:
    case ir::Stage::mesh: lower_mesh_stage(shader, stage_state(shader.info)); break;
    case ir::Stage::fragment: lower_fragment_stage(shader, fragment_state(shader.info)); break;
    default: {
      if (!ir::is_ray_stage(shader.info.stage)) fail("no target runs {} shaders", ir::name_of(shader.info.stage));
      const RayStageState state = ray_shader_layout(shader).state;
      shader.functions.resize(1);
      lower_ray_stage(shader, state);
    }
  }
  lower_images(shader, {});
}

}  // namespace tachylite::library
