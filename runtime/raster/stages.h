// The stages of a draw that does more before the rasteriser than run a vertex shader: how their records are laid out,
// and their kernels.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/library/primitive_stages.h"
#include "runtime/raster/feedback.h"
#include "runtime/raster/tessellator.h"

namespace tachylite::runtime::raster {

struct KernelStates;

/// A stage that the draw lacks has no kernel.
struct Stages {
  struct Tessellation {
    Kernel* control = nullptr;
    Kernel* evaluation = nullptr;
    TessellationModes modes;
    uint32_t control_vertices = 0;
    bool one_patch_a_call = false;
    /// Points come in groups of abi::kPointsPerGroup.
    bool padded = false;
    uint32_t control_bytes = 0;
    uint32_t patch_bytes = 0;
    uint32_t levels_offset_bytes = 0;
    uint32_t evaluated_bytes = 0;
  };
  struct Geometry {
    Kernel* kernel = nullptr;
    uint32_t invocations = 0;
    uint32_t max_vertices = 0;
    uint32_t stream_mask = 0;
    uint32_t ends_strip_offset_bytes = 0;
  };
  struct Mesh {
    Kernel* task = nullptr;
    Kernel* kernel = nullptr;
    uint32_t task_invocations = 0;
    uint32_t invocations = 0;
    uint32_t payload_bytes = 0;
    uint32_t max_vertices = 0;
    uint32_t max_primitives = 0;
    uint32_t primitive_bytes = 0;
    uint32_t indices_offset_bytes = 0;
    /// 0 if the shader culls none: the indices come first.
    uint32_t cull_offset_bytes = 0;
    /// The rasteriser or the fragment shader needs some of them.
    bool has_primitive_outputs = false;
  };

  /// Of the vertex shader's records.
  uint32_t vertex_bytes = 0;
  Tessellation tessellation;
  Geometry geometry;
  Mesh mesh;

  /// Of the last stage's records, unless it sends its vertices straight to the rasteriser.
  uint32_t last_bytes = 0;
  bool last_projects = false;
  /// Null where nothing is drawn, or the last stage does its work.
  Kernel* projection = nullptr;
  uint32_t drawn_stream = 0;
  CapturePlan capture;

  /// Roughly what an index or a workgroup costs, where a plain draw's index costs one.
  uint32_t weight = 1;
};

/// The shader whose outputs the rasteriser gets.
const ir::ShaderInfo& last_stage(const DrawState& state);
/// Of the primitives that it makes; 0 for a vertex shader, which leaves that to the topology.
uint32_t made_corners(const DrawState& state);

/// Changes the vertex kernel's state, which must be that of a plain draw, to suit the stages that follow it.
class StagePlan {
 public:
  StagePlan(const DrawState& state, KernelStates& kernels, bool captures, FrameMemory& memory);

  /// `state` is the one that the plan was made for.
  const Stages* find_kernels(const DrawState& state, const abi::ShaderResources& resources, Device& device,
                             FrameMemory& memory) const;

 private:
  /// Each takes what the stage must write, and gives what it must be given.
  library::OutputState plan_geometry(const ir::ShaderInfo& shader, library::OutputState outputs);
  library::OutputState plan_tessellation(const DrawState& state, const library::OutputState& outputs);
  void plan_mesh(const DrawState& state);

  Stages stages_;
  library::StageState control_;
  library::StageState evaluation_;
  /// Of the geometry or the mesh shader.
  library::StageState last_;
  library::StageState projection_;
  bool projects_ = false;
};

/// A job that is coming for a kernel.
struct KernelDemand {
  Kernel* kernel;
  uint64_t invocations;
};

/// Adds to the list's last job where that is for the same kernel.
void add_demand(std::vector<KernelDemand>& demands, Kernel* kernel, uint64_t invocations);

/// Guesses the work of the kernels after the vertex shader's, from a draw's indices or workgroups.
void add_demands(std::vector<KernelDemand>& demands, const Command& command, uint64_t count);

}  // namespace tachylite::runtime::raster
