// The fixed function around the shaders that take or make whole primitives. Each lowering makes a shader one of the
// kernels that hw/abi/raster_stages.h describes.
#pragma once

#include <memory>

#include "compiler/library/output_state.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::library {

struct StageState {
  RecordLayout input;
  RecordLayout patch_input;
  RecordLayout patch_output;
  /// Only an evaluation or a projection kernel can send its vertices to the rasteriser.
  OutputState outputs;
  /// The size of a control shader's output patch, which the evaluation shader may be the one to give. With 0 it is the
  /// shader's own.
  uint8_t control_vertices = 0;
};

/// If the shader has a barrier, each call is one patch.
void lower_control_stage(ir::Shader& shader, const StageState& state);
void lower_evaluation_stage(ir::Shader& shader, const StageState& state);
void lower_geometry_stage(ir::Shader& shader, const StageState& state);
/// For task shaders too.
void lower_mesh_stage(ir::Shader& shader, const StageState& state);

std::unique_ptr<ir::Shader> build_projection_stage(const StageState& state);

}  // namespace tachylite::library
