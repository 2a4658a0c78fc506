#include "runtime/raster/tessellator.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/hash.h"
#include "hw/abi/raster_limits.h"

namespace tachylite::runtime::raster {
namespace {

using ir::TessDomain;
using ir::TessSpacing;

/// The length of the domain's side.
constexpr int32_t kOne = 1 << 23;
constexpr uint32_t kMaxPoints = abi::kMaxTessellationLevel + 1;

/// A NaN gives the least.
float clamp_level(float level, TessSpacing spacing) {
  const float least = spacing == TessSpacing::fractional_even ? 2 : 1;
  const float most = abi::kMaxTessellationLevel - (spacing == TessSpacing::fractional_odd ? 1 : 0);
  const float clamped = level > least ? std::min(level, most) : least;
  return spacing == TessSpacing::equal ? std::ceil(clamped) : clamped;
}

/// An edge's points, from 0 to kOne. The two short segments of a fractional level lie nearest the middle.
class Division {
 public:
  Division(float level, TessSpacing spacing, uint32_t least_segments = 1)
      : segments_(std::max(static_cast<uint32_t>(std::ceil(level)), least_segments)) {
    if (spacing != TessSpacing::equal && (segments_ % 2 == 1) != (spacing == TessSpacing::fractional_odd)) ++segments_;
    const double step =
        kOne / static_cast<double>(spacing == TessSpacing::equal ? static_cast<float>(segments_) : level);
    const uint32_t half = segments_ / 2;
    at_[0] = 0;
    for (uint32_t i = 1; i < half; ++i) at_[i] = static_cast<int32_t>(std::lrint(i * step));
    if (half != 0) {
      const auto middle = static_cast<int32_t>(segments_ % 2 == 0 ? kOne / 2 : std::lrint((kOne - step) / 2));
      // However short a segment is, it keeps points apart, even once a triangle's ring has divided it by three.
      constexpr int32_t kShortest = 4;
      if (half > 1) at_[half - 1] = std::min(at_[half - 1], middle - kShortest);
      at_[half] = level > 1 ? std::max(middle, kShortest) : middle;
    }
    for (uint32_t i = 0; i <= half; ++i) at_[segments_ - i] = kOne - at_[i];
  }

  uint32_t segments() const { return segments_; }
  int32_t operator[](uint32_t point) const { return at_[point]; }

 private:
  uint32_t segments_;
  std::array<int32_t, kMaxPoints> at_;
};

/// A run of a ring's points, which stand for those of a division from `first` to as far before its end.
struct Side {
  const Division* division = nullptr;
  uint32_t first = 0;
  std::array<uint16_t, kMaxPoints> points;

  uint32_t segments() const { return division->segments() - 2 * first; }
  /// Twice the position of a segment's middle.
  int32_t middle(uint32_t segment) const { return (*division)[first + segment] + (*division)[first + segment + 1]; }
};

/// Rings run anticlockwise, with u to the right and v up.
class PatchBuilder {
 public:
  PatchBuilder(const TessellationModes& modes, TessellatedPatch& patch) : modes_(modes), patch_(patch) {
    patch.u.clear();
    patch.v.clear();
    patch.corners.clear();
  }

  void build(const TessellationLevels& levels) {
    if (modes_.domain == TessDomain::isolines) {
      add_isolines(levels);
    } else if (modes_.domain == TessDomain::quads) {
      add_quad(levels);
    } else {
      add_triangle_rings(levels);
    }
    if (!modes_.points) return;
    patch_.corners.resize(patch_.u.size());
    std::iota(patch_.corners.begin(), patch_.corners.end(), 0);
  }

 private:
  struct Point {
    int32_t u;
    int32_t v;
  };

  Division divide(float level) const { return {level, modes_.spacing}; }
  /// An inner level of one, in a patch that is divided at all, is taken as infinitesimally more: with odd spacing the
  /// inner points then lie on the edge.
  Division divide_inside(float level) const { return {level, modes_.spacing, 2}; }

  uint16_t add_point(Point point) {
    patch_.u.push_back(static_cast<float>(point.u) / kOne);
    patch_.v.push_back(static_cast<float>(point.v) / kOne);
    return static_cast<uint16_t>(patch_.u.size() - 1);
  }

  void add_triangle(uint16_t a, uint16_t b, uint16_t c) {
    patch_.corners.push_back(a);
    patch_.corners.push_back(modes_.reversed ? c : b);
    patch_.corners.push_back(modes_.reversed ? b : c);
  }

  /// Adds the points of sides whose divisions are set. `place(side, position)` says where each lies.
  template <typename Place>
  void add_ring(std::span<Side> sides, Place place) {
    const auto first_point = static_cast<uint16_t>(patch_.u.size());
    for (uint32_t i = 0; i < sides.size(); ++i) {
      Side& side = sides[i];
      for (uint32_t j = 0; j < side.segments(); ++j)
        side.points[j] = add_point(place(i, (*side.division)[side.first + j]));
      side.points[side.segments()] = i + 1 < sides.size() ? static_cast<uint16_t>(patch_.u.size()) : first_point;
    }
  }

  /// Fills the space between a side and the one inside it.
  void stitch(const Side& outer, const Side& inner) {
    uint32_t i = 0;
    uint32_t j = 0;
    while (i < outer.segments() || j < inner.segments()) {
      // Ties go one way in the first half and the other in the second, which keeps the pattern symmetric.
      const auto outer_is_behind = [&] { return outer.middle(i) < inner.middle(j) + (outer.middle(i) < kOne ? 0 : 1); };
      if (j == inner.segments() || (i < outer.segments() && outer_is_behind())) {
        add_triangle(outer.points[i], outer.points[i + 1], inner.points[j]);
        ++i;
      } else {
        add_triangle(outer.points[i], inner.points[j + 1], inner.points[j]);
        ++j;
      }
    }
  }

  void add_isolines(const TessellationLevels& levels) {
    const Division lines(levels.outer[0], TessSpacing::equal);
    const Division along = divide(levels.outer[1]);
    for (uint32_t line = 0; line < lines.segments(); ++line) {
      uint16_t last = add_point({0, lines[line]});
      for (uint32_t i = 1; i <= along.segments(); ++i) {
        patch_.corners.push_back(last);
        last = add_point({along[i], lines[line]});
        patch_.corners.push_back(last);
      }
    }
  }

  void add_quad(const TessellationLevels& levels) {
    const std::array<Division, 4> edges = {divide(levels.outer[1]), divide(levels.outer[2]), divide(levels.outer[3]),
                                           divide(levels.outer[0])};
    std::array<Side, 4> outer;
    for (size_t i = 0; i < outer.size(); ++i) outer[i].division = &edges[i];
    add_ring(outer, [](uint32_t side, int32_t t) {
      return std::array<Point, 4>{{{t, 0}, {kOne, t}, {kOne - t, kOne}, {0, kOne - t}}}[side];
    });
    if (patch_.u.size() == 4 && levels.inner[0] == 1 && levels.inner[1] == 1) {
      add_triangle(0, 1, 2);
      add_triangle(0, 2, 3);
      return;
    }

    const Division across = divide_inside(levels.inner[0]);
    const Division up = divide_inside(levels.inner[1]);
    const uint32_t columns = across.segments() - 1;
    const uint32_t rows = up.segments() - 1;
    const auto grid = [columns, first = patch_.u.size()](uint32_t x, uint32_t y) {
      return static_cast<uint16_t>(first + size_t{y} * columns + x);
    };
    for (uint32_t y = 0; y < rows; ++y) {
      for (uint32_t x = 0; x < columns; ++x) {
        add_point({across[x + 1], up[y + 1]});
        if (x == 0 || y == 0) continue;
        // Diagonals point towards the centre, so that the pattern is one of concentric rings.
        if ((2 * x <= columns) == (2 * y <= rows)) {
          add_triangle(grid(x - 1, y - 1), grid(x, y - 1), grid(x, y));
          add_triangle(grid(x - 1, y - 1), grid(x, y), grid(x - 1, y));
        } else {
          add_triangle(grid(x - 1, y - 1), grid(x, y - 1), grid(x - 1, y));
          add_triangle(grid(x, y - 1), grid(x, y), grid(x - 1, y));
        }
      }
    }
    for (uint32_t side = 0; side < outer.size(); ++side) {
      Side inner;
      inner.division = side % 2 == 0 ? &across : &up;
      inner.first = 1;
      for (uint32_t i = 0; i <= inner.segments(); ++i) {
        inner.points[i] = side == 0   ? grid(i, 0)
                          : side == 1 ? grid(columns - 1, i)
                          : side == 2 ? grid(columns - 1 - i, rows - 1)
                                      : grid(0, rows - 1 - i);
      }
      stitch(outer[side], inner);
    }
  }

  /// A point at `t` along a side of the ring whose corners are at `inset`, moved in at a right angle to the edge.
  static Point on_triangle_ring(uint32_t side, int32_t t, int32_t inset) {
    const int32_t third = inset / 3;
    const int32_t inward = 2 * third;
    const int32_t ahead = t - third;
    const int32_t behind = kOne - ahead - inward;
    return std::array<Point, 3>{{{ahead, inward}, {behind, ahead}, {inward, behind}}}[side];
  }

  void add_triangle_rings(const TessellationLevels& levels) {
    const std::array<Division, 3> edges = {divide(levels.outer[1]), divide(levels.outer[2]), divide(levels.outer[0])};
    std::array<Side, 3> outer;
    for (size_t i = 0; i < outer.size(); ++i) outer[i].division = &edges[i];
    add_ring(outer, [](uint32_t side, int32_t t) { return on_triangle_ring(side, t, 0); });
    if (patch_.u.size() == 3 && levels.inner[0] == 1) return add_triangle(0, 1, 2);

    const Division inside = divide_inside(levels.inner[0]);
    for (uint32_t ring = 1; 2 * ring <= inside.segments(); ++ring) {
      std::array<Side, 3> inner;
      for (Side& side : inner) {
        side.division = &inside;
        side.first = ring;
      }
      add_ring(inner, [&](uint32_t side, int32_t t) { return on_triangle_ring(side, t, inside[ring]); });
      if (2 * ring == inside.segments()) add_point({kOne / 3, kOne / 3});
      for (size_t i = 0; i < outer.size(); ++i) stitch(outer[i], inner[i]);
      outer = inner;
    }
    if (inside.segments() % 2 == 1) add_triangle(outer[0].points[0], outer[1].points[0], outer[2].points[0]);
  }

  const TessellationModes& modes_;
  TessellatedPatch& patch_;
};

}  // namespace

const TessellatedPatch& Tessellator::tessellate(const TessellationModes& modes, const TessellationLevels& levels) {
  const bool is_isolines = modes.domain == TessDomain::isolines;
  const uint32_t outer_count = is_isolines ? 2 : modes.domain == TessDomain::quads ? 4 : 3;
  TessellationLevels used;
  for (uint32_t i = 0; i < outer_count; ++i) {
    if (!(levels.outer[i] > 0)) return nothing_;
    used.outer[i] = clamp_level(levels.outer[i], is_isolines && i == 0 ? TessSpacing::equal : modes.spacing);
  }
  for (uint32_t i = 0; i + 2 < outer_count; ++i) used.inner[i] = clamp_level(levels.inner[i], modes.spacing);

  Entry& entry = recent_[hash_bytes(&used, sizeof used) % recent_.size()];
  if (entry.modes != modes || entry.levels != used) {
    entry.levels = {};
    PatchBuilder(modes, entry.patch).build(used);
    entry.modes = modes;
    entry.levels = used;
  }
  return entry.patch;
}

}  // namespace tachylite::runtime::raster
