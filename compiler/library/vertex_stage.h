// The fixed function around a vertex shader: fetch before it; clip codes and the viewport transform after it.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/library/output_state.h"
#include "hw/abi/raster_vertex.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::library {

/// Which element of its stream an attribute reads.
enum class AttributeRate : uint8_t { vertex, instance, divided_instance };

struct AttributeState {
  /// A row of abi::all_formats(). With 0 the location has no stream, and reads as zero.
  uint8_t format = 0;
  AttributeRate rate = AttributeRate::vertex;
};

struct VertexState {
  std::array<AttributeState, abi::kMaxVertexAttributes> attributes{};
  OutputState outputs;
  /// A batch spans several instances, and VertexColumns says which each invocation belongs to.
  bool mixed_instances = false;
};

/// Makes a vertex shader the kernel that hw/abi/raster_vertex.h describes.
void lower_vertex_stage(ir::Shader& shader, const VertexState& state);

}  // namespace tachylite::library
