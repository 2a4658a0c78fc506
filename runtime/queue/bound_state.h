#pragma once

#include <cstddef>
#include <cstdint>

#include "hw/abi/resources.h"
#include "runtime/raster/draw_state.h"

namespace tachylite::runtime {

class RayPipeline;

/// A queue's registers: everything that one command sets and a later one uses.
struct BoundState {
  DrawState draw;
  DrawBuffers buffers;
  abi::ShaderResources graphics;
  abi::ShaderResources compute;
  abi::ShaderResources rays;
  Program* compute_program = nullptr;
  const RayPipeline* ray_pipeline = nullptr;
  /// 0 is the ray pipeline's default.
  uint32_t ray_stack_bytes = 0;
};

/// The state at the start of a command buffer. Its members also serve to name the registers: see `range_of`.
inline constexpr BoundState kInitialState{};

/// Some bytes of a BoundState.
struct StateRange {
  uint32_t offset_bytes = 0;
  uint32_t size_bytes = 0;
};

/// `member` is part of kInitialState.
template <typename T>
StateRange range_of(const T& member) {
  const auto offset = reinterpret_cast<const std::byte*>(&member) - reinterpret_cast<const std::byte*>(&kInitialState);
  return {static_cast<uint32_t>(offset), sizeof(T)};
}

}  // namespace tachylite::runtime
