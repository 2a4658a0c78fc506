#include "runtime/raster/tessellator.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

namespace tachylite::runtime::raster {
namespace {

using ir::TessDomain;
using ir::TessSpacing;

double doubled_area(const TessellatedPatch& patch, size_t first) {
  const auto [a, b, c] = std::array{patch.corners[first], patch.corners[first + 1], patch.corners[first + 2]};
  return double{patch.u[b] - patch.u[a]} * (patch.v[c] - patch.v[a]) -
         double{patch.u[c] - patch.u[a]} * (patch.v[b] - patch.v[a]);
}

uint32_t segments(float level, TessSpacing spacing) {
  if (spacing == TessSpacing::equal) return uint32_t(std::ceil(level));
  if (spacing == TessSpacing::fractional_even) return 2 * uint32_t(std::ceil(level / 2));
  return 2 * uint32_t(std::ceil((level - 1) / 2)) + 1;
}

TEST(Tessellator, TrianglesTileTheDomainAndMeetAlongWholeEdges) {
  Tessellator tessellator;
  std::mt19937 random(1);
  for (uint32_t round = 0; round < 300; ++round) {
    const TessellationModes modes{round % 2 == 0 ? TessDomain::quads : TessDomain::triangles,
                                  TessSpacing(round % 3 + 1)};
    const auto level = [&] { return 1 + float(random() % (round < 150 ? 12 : 60)) / 4; };
    const TessellationLevels levels{{level(), level(), level(), level()}, {level(), level()}};
    const TessellatedPatch& patch = tessellator.tessellate(modes, levels);

    double total = 0;
    std::set<std::pair<uint16_t, uint16_t>> open_edges;
    for (size_t first = 0; first < patch.corners.size(); first += 3) {
      ASSERT_GE(doubled_area(patch, first), 0) << round;
      total += doubled_area(patch, first);
      for (size_t i = 0; i < 3; ++i) {
        const uint16_t from = patch.corners[first + i];
        const uint16_t to = patch.corners[first + (i + 1) % 3];
        if (open_edges.erase({to, from}) == 0) open_edges.emplace(from, to);
      }
    }
    const bool quads = modes.domain == TessDomain::quads;
    EXPECT_EQ(total, quads ? 2 : 1) << round;
    uint32_t rim = 0;
    for (size_t i = 0; i < (quads ? 4U : 3U); ++i) rim += segments(levels.outer[i], modes.spacing);
    EXPECT_EQ(open_edges.size(), rim) << round;
  }
}

TEST(Tessellator, AFractionalEdgeIsSymmetricWithTwoShortSegments) {
  Tessellator tessellator;
  const TessellatedPatch& patch = tessellator.tessellate({TessDomain::isolines, TessSpacing::fractional_odd}, {{1, 4}});
  EXPECT_EQ(patch.u, (std::vector<float>{0, 0.25f, 0.375f, 0.625f, 0.75f, 1}));
  EXPECT_EQ(patch.v, std::vector<float>(6, 0));
}

TEST(Tessellator, OnlyTheDomainsOwnOuterLevelsDiscardIt) {
  Tessellator tessellator;
  EXPECT_EQ(tessellator.tessellate({TessDomain::triangles}, {{1, 1, 1, 0}, {NAN, 0}}).corners.size(), 3U);
  EXPECT_TRUE(tessellator.tessellate({TessDomain::quads}, {{1, 1, 1, 0}, {1, 1}}).u.empty());
  EXPECT_TRUE(tessellator.tessellate({TessDomain::isolines}, {{NAN, 1}}).u.empty());
}

}  // namespace
}  // namespace tachylite::runtime::raster
