// Turns the parts of a ray pipeline's shaders into kernels: see hw/abi/ray_frame.h.
#pragma once

#include <cstdint>
#include <vector>

namespace tachylite::ir {
class Shader;
}

namespace tachylite::library {

/// Where things lie in a shader's frames. All of its parts agree on it.
struct RayStageState {
  uint32_t stack_offset_bytes = 0;
  uint32_t payload_offset_bytes = 0;
  /// The shader has calls, and so keeps its scratch memory in its frame.
  uint32_t is_split = 0;
};

/// The shader's start, or what follows one of its calls.
struct RayShaderPart {
  enum class Call : uint8_t { none, trace, callable, report };

  /// What happens before it runs.
  Call call = Call::none;
  /// It does nothing, and needs no kernel.
  bool is_empty = false;
};

struct RayShaderLayout {
  RayStageState state;
  /// The most that it touches of its caller's payload, or passes in one of its own.
  uint32_t payload_bytes = 0;
  /// One for each of the shader's functions.
  std::vector<RayShaderPart> parts;
};

/// Of a prepared shader.
RayShaderLayout ray_shader_layout(const ir::Shader& shader);

/// For a shader that has only one of its parts left.
void lower_ray_stage(ir::Shader& shader, const RayStageState& state);

}  // namespace tachylite::library
