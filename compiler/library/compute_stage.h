#pragma once

#include <cstdint>

namespace tachylite::ir {
class Shader;
}

namespace tachylite::library {

/// Nothing that a dispatch sets changes a compute shader's code.
struct ComputeState {
  uint8_t unused = 0;
};

/// Turns a compute shader into a kernel that runs one workgroup a call; see abi::DispatchParameters.
void lower_compute_stage(ir::Shader& shader, const ComputeState& state);

}  // namespace tachylite::library
