// Divides a patch's domain into points, lines or triangles.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compiler/ir/shader_info.h"

namespace tachylite::runtime::raster {

struct TessellationModes {
  ir::TessDomain domain = ir::TessDomain::triangles;
  ir::TessSpacing spacing = ir::TessSpacing::equal;
  /// Triangles have a negative area in (u, v).
  bool reversed = false;
  bool points = false;

  bool operator==(const TessellationModes&) const = default;
  uint32_t corners() const { return points ? 1 : domain == ir::TessDomain::isolines ? 2 : 3; }
};

struct TessellationLevels {
  std::array<float, 4> outer{};
  std::array<float, 2> inner{};

  bool operator==(const TessellationLevels&) const = default;
};

/// Coordinates are multiples of 2^-23, so that 1 - u and 1 - u - v are exact and neighbours meet whichever way their
/// edges run.
struct TessellatedPatch {
  std::vector<float> u;
  std::vector<float> v;
  /// The points of each primitive.
  std::vector<uint16_t> corners;
};

/// One thread's. It remembers recent patterns, since most patches share their levels with others.
class Tessellator {
 public:
  /// Empty if the levels discard the patch. It is valid until the next call.
  const TessellatedPatch& tessellate(const TessellationModes& modes, const TessellationLevels& levels);

 private:
  struct Entry {
    TessellationModes modes;
    /// Clamped, and rounded unless the spacing is fractional; so never zero once the entry is in use.
    TessellationLevels levels;
    TessellatedPatch patch;
  };

  std::array<Entry, 64> recent_;
  TessellatedPatch nothing_;
};

}  // namespace tachylite::runtime::raster
