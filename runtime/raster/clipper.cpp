#include "runtime/raster/clipper.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace tachylite::runtime::raster {
namespace {

/// Wider than the band that kernels test against, so that rounding never makes us cut an edge that they accept.
constexpr double kBandMin = abi::kGuardBandMin - 64;
constexpr double kBandMax = abi::kGuardBandMax + 64;
constexpr double kLeastW = 0x1p-40;

struct ClipVertex {
  /// x, y, z and w, then the weights of the primitive's second and third vertex.
  std::array<double, 6> values;
  /// Null for a vertex that clipping made.
  const ShadedVertex* original;
  uint32_t number;
};

struct ClipPlane {
  /// The plane matters only if some vertex has this abi::ClipCode.
  uint32_t code;
  std::array<double, 4> normal;
  double offset = 0;

  double distance(const ClipVertex& vertex) const {
    const auto& v = vertex.values;
    return normal[0] * v[0] + normal[1] * v[1] + normal[2] * v[2] + normal[3] * v[3] + offset;
  }
};

std::array<ClipPlane, 11> planes_of(const ClipVolume& volume) {
  const auto& scale = volume.viewport.scale;
  const auto& offset = volume.viewport.offset;
  return {{
      {abi::kClipNear, {0, 0, 1, volume.negative_one_to_one ? 1.0 : 0.0}},
      {abi::kClipFar, {0, 0, -1, 1}},
      {abi::kClipLeft, {1, 0, 0, 1}},
      {abi::kClipRight, {-1, 0, 0, 1}},
      {abi::kClipTop, {0, 1, 0, 1}},
      {abi::kClipBottom, {0, -1, 0, 1}},
      {abi::kClipGuardBand, {scale[0], 0, 0, offset[0] - kBandMin}},
      {abi::kClipGuardBand, {-scale[0], 0, 0, kBandMax - offset[0]}},
      {abi::kClipGuardBand, {0, scale[1], 0, offset[1] - kBandMin}},
      {abi::kClipGuardBand, {0, -scale[1], 0, kBandMax - offset[1]}},
      // The other planes all meet at the eye, where nothing can be projected.
      {abi::kClipGuardBand, {0, 0, 0, 1}, -kLeastW},
  }};
}

bool is_finite(const ShadedVertex& vertex) {
  return std::ranges::all_of(vertex.position, [](float value) { return std::isfinite(value); });
}

ClipVertex clip_vertex(const ShadedVertex& vertex, uint32_t number) {
  const auto& p = vertex.position;
  return {{p[0], p[1], p[2], p[3], number == 1 ? 1.0 : 0.0, number == 2 ? 1.0 : 0.0}, &vertex, number};
}

/// It always goes from the inside out, whichever way the edge runs, so that neighbours agree.
ClipVertex crossing(const ClipPlane& plane, const ClipVertex& inside, const ClipVertex& outside) {
  const double distance = plane.distance(inside);
  const double t = distance / (distance - plane.distance(outside));
  ClipVertex result{};
  for (size_t i = 0; i < result.values.size(); ++i) {
    result.values[i] = inside.values[i] + t * (outside.values[i] - inside.values[i]);
  }
  return result;
}

Corner project(const ClipVertex& vertex, const abi::ViewportTransform& viewport) {
  if (vertex.original != nullptr && (vertex.original->clip_code & abi::kClipGuardBand) == 0) {
    return corner_of(*vertex.original->screen, vertex.number);
  }
  const auto& v = vertex.values;
  const double w = std::max(v[3], kLeastW);
  const auto transformed = [&](size_t axis) { return v[axis] / w * viewport.scale[axis] + viewport.offset[axis]; };
  const auto snapped = [&](size_t axis) {
    const double pixels = transformed(axis);
    return static_cast<int32_t>(std::lrint((pixels > kBandMin ? std::min(pixels, kBandMax) : kBandMin) * kSubpixels));
  };
  return {{snapped(0), snapped(1)},
          Float4{static_cast<float>(transformed(2)), static_cast<float>(1 / w), static_cast<float>(v[4] / w),
                 static_cast<float>(v[5] / w)}};
}

ClippedPrimitive project(std::span<const ClipVertex> vertices, const abi::ViewportTransform& viewport) {
  ClippedPrimitive result;
  for (const ClipVertex& vertex : vertices) result.corners[result.count++] = project(vertex, viewport);
  return result;
}

}  // namespace

ClippedPrimitive clip_triangle(const std::array<ShadedVertex, 3>& vertices, const ClipVolume& volume) {
  if (!std::ranges::all_of(vertices, is_finite)) return {};
  const uint32_t codes = (vertices[0].clip_code | vertices[1].clip_code | vertices[2].clip_code) &
                         (abi::kClipNear | abi::kClipFar | abi::kClipGuardBand);

  std::array<std::array<ClipVertex, kMaxClippedCorners>, 2> buffers;
  ClipVertex* polygon = buffers[0].data();
  ClipVertex* clipped = buffers[1].data();
  uint32_t count = 3;
  for (uint32_t i = 0; i < count; ++i) polygon[i] = clip_vertex(vertices[i], i);

  for (const ClipPlane& plane : planes_of(volume)) {
    if ((codes & plane.code) == 0) continue;
    uint32_t kept = 0;
    // Rounding can make a sliver cross a plane more than twice.
    for (uint32_t i = 0; i < count && kept + 2 <= kMaxClippedCorners; ++i) {
      const ClipVertex& from = polygon[i];
      const ClipVertex& to = polygon[i + 1 < count ? i + 1 : 0];
      const bool from_inside = plane.distance(from) >= 0;
      if (from_inside) clipped[kept++] = from;
      if (from_inside != (plane.distance(to) >= 0)) {
        clipped[kept++] = from_inside ? crossing(plane, from, to) : crossing(plane, to, from);
      }
    }
    if (kept < 3) return {};
    std::swap(polygon, clipped);
    count = kept;
  }
  return project({polygon, count}, volume.viewport);
}

ClippedPrimitive clip_line(const ShadedVertex& from, const ShadedVertex& to, const ClipVolume& volume) {
  if (!is_finite(from) || !is_finite(to)) return {};
  std::array<ClipVertex, 2> ends = {clip_vertex(from, 0), clip_vertex(to, 1)};
  for (const ClipPlane& plane : planes_of(volume)) {
    if (((from.clip_code | to.clip_code) & plane.code) == 0) continue;
    const bool first_inside = plane.distance(ends[0]) >= 0;
    const bool second_inside = plane.distance(ends[1]) >= 0;
    if (!first_inside && !second_inside) return {};
    if (!first_inside) ends[0] = crossing(plane, ends[1], ends[0]);
    if (!second_inside) ends[1] = crossing(plane, ends[0], ends[1]);
  }
  return project(ends, volume.viewport);
}

}  // namespace tachylite::runtime::raster
