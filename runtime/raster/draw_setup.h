// Sorts a DrawState into what kernels are compiled for and what the rasteriser reads as it runs.
#pragma once

#include "compiler/ir/shader_info.h"
#include "compiler/library/fragment_stage.h"
#include "compiler/library/vertex_stage.h"
#include "runtime/raster/commands.h"
#include "runtime/raster/frame_memory.h"
#include "runtime/raster/tile_buffer.h"

namespace tachylite::runtime::raster {

struct KernelStates {
  /// Otherwise no fragment could have any effect.
  bool rasterize = false;
  /// Its outputs are those of the last stage, until a StagePlan moves them there.
  library::VertexState vertex;
  library::FragmentState fragment;
};

KernelStates make_kernel_states(const DrawState& state, const PassTargets& targets, const Counters& counters);

const DrawSetup* make_draw_setup(const DrawState& state, const KernelStates& kernels, const PassTargets& targets,
                                 FrameMemory& memory);

const abi::AttributeStream* make_attribute_streams(const VertexInputState& input, const library::VertexState& kernel,
                                                   const DrawBuffers& buffers, FrameMemory& memory);

}  // namespace tachylite::runtime::raster
