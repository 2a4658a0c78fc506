// Clipping in homogeneous coordinates. Clip distances are not its business: fragment kernels test them.
#pragma once

#include <array>
#include <cstdint>

#include "hw/abi/raster_vertex.h"
#include "runtime/raster/triangle_setup.h"

namespace tachylite::runtime::raster {

/// A vertex as the kernel left it.
struct ShadedVertex {
  std::array<float, 4> position;
  /// Only the planes that count.
  uint32_t clip_code;
  const abi::ScreenVertex* screen;
};

struct ClipVolume {
  const abi::ViewportTransform& viewport;
  bool negative_one_to_one;
};

/// Each of the planes can add one corner.
inline constexpr uint32_t kMaxClippedCorners = 16;

/// What is left of a primitive: no corners, if nothing is.
struct ClippedPrimitive {
  uint32_t count = 0;
  std::array<Corner, kMaxClippedCorners> corners;
};

/// Clips to the depth range and the guard band. Triangles that share an edge get the same corners along it.
ClippedPrimitive clip_triangle(const std::array<ShadedVertex, 3>& vertices, const ClipVolume& volume);

/// Clips to the whole view volume and the guard band.
ClippedPrimitive clip_line(const ShadedVertex& from, const ShadedVertex& to, const ClipVolume& volume);

}  // namespace tachylite::runtime::raster
