// From snapped corners to edge functions, which decide coverage, and to planes, which kernels interpolate with.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "base/bits.h"
#include "hw/abi/raster_fragment.h"
#include "hw/abi/raster_vertex.h"
#include "runtime/raster/bounds.h"

namespace tachylite::runtime::raster {

using Float4 = float __attribute__((vector_size(16)));

/// In subpixels.
struct Position {
  int32_t x;
  int32_t y;
};

/// The corners of a convex polygon, in order around it either way.
template <size_t kCorners>
using Outline = std::array<Position, kCorners>;

/// Twice the area of the first three corners' triangle, in square subpixels. It is positive where they run clockwise.
template <size_t kCorners>
inline int64_t doubled_area(const Outline<kCorners>& p) {
  return int64_t{p[1].x - p[0].x} * (p[2].y - p[0].y) - int64_t{p[2].x - p[0].x} * (p[1].y - p[0].y);
}

/// How far the outermost samples lie inside their pixel's border, in subpixels.
constexpr int32_t sample_inset(uint32_t samples) { return kSubpixels / 2 / static_cast<int32_t>(samples); }

/// The pixels that have a sample in the outline's box, whose right and bottom sides are open as its edges' are.
template <size_t kCorners>
inline Bounds pixel_bounds(const Outline<kCorners>& outline, int32_t inset) {
  Bounds box{outline[0].x, outline[0].y, outline[0].x, outline[0].y};
#pragma GCC unroll 4
  for (size_t i = 1; i < kCorners; ++i) {
    box = {std::min(box.x0, outline[i].x), std::min(box.y0, outline[i].y), std::max(box.x1, outline[i].x),
           std::max(box.y1, outline[i].y)};
  }
  constexpr int kShift = abi::kSubpixelBits;
  return {(box.x0 + inset - 1) >> kShift, (box.y0 + inset - 1) >> kShift, (box.x1 - inset + kSubpixels - 1) >> kShift,
          (box.y1 - inset + kSubpixels - 1) >> kShift};
}

/// A point is inside where `at` is not negative.
struct Edge {
  int32_t per_x;
  int32_t per_y;
  Position start;

  Edge(Position from, Position to, bool clockwise) : start(from) {
    const int32_t flip = static_cast<int32_t>(clockwise) - 1;
    per_x = ((from.y - to.y) ^ flip) - flip;
    per_y = ((to.x - from.x) ^ flip) - flip;
  }

  int64_t at(Position point) const {
    // A point on the edge is inside only for left and top edges, so that neighbours share none.
    const bool left_or_top = 2 * per_x + (per_y > 0) > 0;
    return int64_t{per_x} * (point.x - start.x) + int64_t{per_y} * (point.y - start.y) - !left_or_top;
  }
};

struct DepthBias {
  bool enabled = false;
  /// The depth format is floating-point, so that `constant` counts steps of the primitive's greatest depth.
  bool relative = false;
  float constant = 0;
  float slope = 0;
  float clamp = 0;

  float offset(float depth_per_x, float depth_per_y, float greatest_depth) const {
    constexpr uint32_t kExponentBits = 0x7f800000;
    const float step =
        relative ? std::bit_cast<float>(std::bit_cast<uint32_t>(greatest_depth) & kExponentBits) * 0x1p-23f : 1.0f;
    const float steepness = std::max(std::abs(depth_per_x), std::abs(depth_per_y));
    const float sum = steepness * slope + step * constant;
    if (clamp > 0) return std::min(sum, clamp);
    return clamp < 0 ? std::max(sum, clamp) : sum;
  }
};

/// A position with the value of each abi::Plane there.
struct Corner {
  Position position;
  Float4 values;
};

/// The corner at the primitive's own vertex number `vertex`.
inline Corner corner_of(const abi::ScreenVertex& screen, uint32_t vertex) {
  const float w = screen.inverse_w;
  return {{screen.x_subpixels, screen.y_subpixels}, Float4{screen.z, w, vertex == 1 ? w : 0, vertex == 2 ? w : 0}};
}

inline float to_pixels(int32_t subpixels) { return static_cast<float>(subpixels) * (1.0f / kSubpixels); }

/// They are relative to a corner and never to a tile, so that a primitive has the same depths in every pass.
struct Planes {
  Corner origin;
  Float4 per_x;
  Float4 per_y;

  void add_to_depth(float offset) { origin.values[abi::kPlaneDepth] += offset; }
  float depth_offset(const DepthBias& bias, float greatest_depth) const {
    return bias.offset(per_x[abi::kPlaneDepth], per_y[abi::kPlaneDepth], greatest_depth);
  }
};

/// `area` is the corners' `doubled_area`, and not zero.
inline Planes fit_planes(const Corner& a, const Corner& b, const Corner& c, int64_t area) {
  const float scale = kSubpixels / static_cast<float>(area);
  const Float4 to_b = b.values - a.values;
  const Float4 to_c = c.values - a.values;
  const auto bx = static_cast<float>(b.position.x - a.position.x);
  const auto by = static_cast<float>(b.position.y - a.position.y);
  const auto cx = static_cast<float>(c.position.x - a.position.x);
  const auto cy = static_cast<float>(c.position.y - a.position.y);
  return {a, (to_b * cy - to_c * by) * scale, (to_c * bx - to_b * cx) * scale};
}

inline float greatest_depth(const Corner& a, const Corner& b, const Corner& c) {
  return std::max({std::abs(a.values[abi::kPlaneDepth]), std::abs(b.values[abi::kPlaneDepth]),
                   std::abs(c.values[abi::kPlaneDepth])});
}

/// One row of abi::Primitives.
struct Primitive {
  Planes planes;
  std::array<const abi::ScreenVertex*, 3> vertices;
  const abi::ScreenVertex* provoking_vertex;
  uint32_t id;
  bool back_facing;
};

/// Anything but a whole triangle: a point, a line, or a piece of a clipped triangle. It is set up as it is binned.
struct Shape {
  Primitive primitive;
  /// A triangle's first corner is repeated as the last.
  Outline<4> outline;
  enum Kind : uint8_t { point, line, triangle } kind;
  /// Of a line; see abi::Primitives.
  struct Measure {
    float along_per_x;
    float along_per_y;
    float length;
    float stipple_start;
  } measure;
};

}  // namespace tachylite::runtime::raster
