// The way from shaded vertices to fragment items: binning, clipping and scan conversion, with no kernel.
#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <random>

#include "runtime/raster/binner.h"
#include "runtime/raster/scanner.h"

namespace tachylite::runtime::raster {
namespace {

using Clip = std::array<float, 4>;

/// Two tiles a side, with the last ones cut short.
constexpr int32_t kSize = 90;

struct Hit {
  uint32_t count = 0;
  /// Of the last primitive to cover the sample.
  std::array<float, 4> planes{};
  bool operator==(const Hit&) const = default;
};

class CoverageTest : public testing::TestWithParam<std::tuple<InstructionSet, uint32_t>> {
 protected:
  CoverageTest() {
    setup_.record_bytes = sizeof(abi::ScreenVertex);
    setup_.clip_planes = ~0u;
    setup_.transforms = &transform_;
    setup_.limits = &limits_;
    setup_.samples = samples_;
    setup_.sample_mask = (1u << samples_) - 1;
  }

  static Clip at(float x, float y) { return {x / (kSize / 2.0f) - 1, y / (kSize / 2.0f) - 1, 0.5f, 1}; }

  /// Does what a vertex kernel would.
  uint16_t add_vertex(const Clip& clip) {
    const auto [x, y, z, w] = clip;
    const float screen_x = (x / w + 1) * (kSize / 2.0f);
    const float screen_y = (y / w + 1) * (kSize / 2.0f);
    const bool usable = w > 0 && std::min(screen_x, screen_y) >= abi::kGuardBandMin &&
                        std::max(screen_x, screen_y) <= abi::kGuardBandMax;
    const std::array outside = {x < -w, w < x, y < -w, w < y, z < 0, w < z, !usable};
    const size_t index = records_.size();
    columns_->clip_code[index] = 0;
    for (size_t plane = 0; plane < outside.size(); ++plane)
      columns_->clip_code[index] |= uint32_t{outside[plane]} << plane;
    for (size_t axis = 0; axis < 4; ++axis) columns_->position[axis][index] = clip[axis];
    const auto snap = [&](float pixels) { return usable ? static_cast<int32_t>(std::lrint(pixels * kSubpixels)) : 0; };
    records_.push_back({snap(screen_x), snap(screen_y), z / w, 1 / w});
    return static_cast<uint16_t>(index);
  }

  void draw(const std::vector<AssembledPrimitive>& primitives) {
    hits_.assign(size_t{kSize} * kSize * samples_, {});
    const TileGrid grid{Bounds{0, 0, kSize, kSize}.tiles()};
    const Command command{.setup = &setup_};
    const Piece piece{.command = &command};
    memory_.reset();
    bins_.reset(grid);
    Binner(piece, *columns_, reinterpret_cast<const std::byte*>(records_.data()), grid, bins_, memory_).add(primitives);
    for (int32_t y = 0; y < grid.tiles.y1; ++y) {
      for (int32_t x = 0; x < grid.tiles.x1; ++x) {
        scan_tile(bins_.finish(0, grid.index_of(x, y)),
                  Bounds{0, 0, kTileSize, kTileSize}.moved(x * kTileSize, y * kTileSize));
      }
    }
  }

  void scan_tile(const BinEntry* entry, const Bounds& tile) {
    if (entry == nullptr) return;
    const auto& run = *entry++->pointer<raster::Run>();
    while (!entry->is(BinEntry::end)) {
      scanner_->clear();
      entry = scanner_->scan(run, entry, tile);
      ASSERT_TRUE(scanner_->full() || entry->is(BinEntry::end)) << "a tile would take the next entry for a run";
      for (const abi::FragmentItem& item : scanner_->items()) record(item, tile);
    }
  }

  void record(const abi::FragmentItem& item, const Bounds& tile) {
    ASSERT_NE(item.coverage, 0u);
    const abi::Primitives& primitives = scanner_->primitives();
    const uint32_t row = item.primitive;
    for (uint64_t bits = item.coverage; bits != 0; bits &= bits - 1) {
      const uint32_t bit = std::countr_zero(bits);
      const uint32_t x = tile.x0 + item.block % abi::kTileColumns * abi::kBlockWidth + abi::x_in_block(bit % 8);
      const uint32_t y = tile.y0 + item.block / abi::kTileColumns * abi::kBlockHeight + abi::y_in_block(bit % 8);
      ASSERT_TRUE(x < kSize && y < kSize && bit / 8 < samples_);
      Hit& target = hits_[(y * kSize + x) * samples_ + bit / 8];
      ++target.count;
      for (size_t plane = 0; plane < 4; ++plane) {
        target.planes[plane] = primitives.at_origin[plane][row] +
                               primitives.per_x[plane][row] * (x + 0.5f - primitives.origin_x[row]) +
                               primitives.per_y[plane][row] * (y + 0.5f - primitives.origin_y[row]);
      }
    }
  }

  /// The samples whose count is not what `expected` gives for their position.
  template <typename Expected>
  int mismatches(Expected expected) const {
    int wrong = 0;
    for (size_t i = 0; i < hits_.size(); ++i) {
      const abi::SampleLocation location = abi::sample_location(samples_, i % samples_);
      const auto pixel = static_cast<int32_t>(i / samples_);
      const Position position{pixel % kSize * kSubpixels + location.x * 16,
                              pixel / kSize * kSubpixels + location.y * 16};
      wrong += hits_[i].count != static_cast<uint32_t>(expected(position));
    }
    return wrong;
  }

  /// The top-left rule, stated another way: a sample is moved a tiny step right and a far tinier one down.
  bool contains(const AssembledPrimitive& triangle, Position sample) const {
    int sides = 0;
    for (size_t i = 0; i < 3; ++i) {
      const abi::ScreenVertex& from = records_[triangle.vertices[i]];
      const abi::ScreenVertex& to = records_[triangle.vertices[(i + 1) % 3]];
      const int64_t dx = to.x_subpixels - from.x_subpixels;
      const int64_t dy = to.y_subpixels - from.y_subpixels;
      int64_t side = dx * (sample.y - from.y_subpixels) - dy * (sample.x - from.x_subpixels);
      if (side == 0) side = dy != 0 ? -dy : dx;
      sides += (side > 0) - (side < 0);
    }
    return std::abs(sides) == 3;
  }

  const uint32_t samples_ = std::get<1>(GetParam());
  abi::ViewportTransform transform_{{kSize / 2.0f, kSize / 2.0f, 1}, {kSize / 2.0f, kSize / 2.0f, 0}};
  ViewportLimits limits_{{0, 0, kSize, kSize}, {0, 0, kSize, kSize}};
  DrawSetup setup_;
  std::unique_ptr<abi::VertexColumns> columns_ = std::make_unique<abi::VertexColumns>();
  std::vector<abi::ScreenVertex> records_;
  FrameMemory memory_;
  Bins bins_{memory_};
  std::unique_ptr<Scanner> scanner_ =
      std::make_unique<Scanner>(std::min(std::get<0>(GetParam()), best_instruction_set()));
  std::vector<Hit> hits_;
};

TEST_P(CoverageTest, TrianglesOfEverySizeCoverWhatTheFillRuleSays) {
  std::mt19937 random(1);
  for (const int reach : {2, 9, 30, 70, 6900}) {
    std::vector<AssembledPrimitive> triangles;
    for (int count = 0; count < (reach < 10 ? 12 : 4); ++count) {
      // Sixteenths of a pixel put many edges through samples.
      const auto coordinate = [&](int centre) {
        return centre + static_cast<int>(random() % (reach * 32) - reach * 16) / 16.0f;
      };
      const std::array<int, 2> centre = {static_cast<int>(random() % kSize), static_cast<int>(random() % kSize)};
      AssembledPrimitive& triangle = triangles.emplace_back();
      for (uint16_t& vertex : triangle.vertices) {
        const float x = coordinate(centre[0]);
        vertex = add_vertex(at(x, coordinate(centre[1])));
      }
    }
    draw(triangles);
    const auto expected = [&](Position sample) {
      return std::ranges::count_if(triangles, [&](const auto& triangle) { return contains(triangle, sample); });
    };
    EXPECT_EQ(mismatches(expected), 0) << "vertices up to " << reach << " pixels from a centre";
  }
}

TEST_P(CoverageTest, PlanesHaveTheSameBitsAsWithoutAvx2) {
  setup_.depth_bias = {true, true, 3, 0.5f};
  std::mt19937 random(2);
  const auto up_to = [&](float limit) { return static_cast<float>(random() % 10000) * limit / 10000; };
  std::vector<AssembledPrimitive> triangles(150);
  for (AssembledPrimitive& triangle : triangles) {
    const std::array<float, 3> box = {up_to(kSize), up_to(kSize), random() % 16 == 0 ? 80.0f : 12.0f};
    for (uint16_t& vertex : triangle.vertices) {
      const std::array<float, 4> offsets = {up_to(box[2]), up_to(box[2]), up_to(1), 1 + up_to(5)};
      Clip clip = at(box[0] + offsets[0], box[1] + offsets[1]);
      clip[2] = offsets[2];
      for (float& coordinate : clip) coordinate *= offsets[3];
      vertex = add_vertex(clip);
    }
  }
  draw(triangles);
  const std::vector<Hit> first = hits_;
  scanner_ = std::make_unique<Scanner>(InstructionSet::sse2);
  draw(triangles);
  EXPECT_TRUE(hits_ == first);
}

TEST_P(CoverageTest, AFanThatNeedsClippingCoversEachSampleOnce) {
  const uint16_t centre = add_vertex({0.13f, -0.21f, 0.5f, 1});
  constexpr int kSpokes = 23;
  std::vector<AssembledPrimitive> triangles;
  for (int spoke = 0; spoke < kSpokes; ++spoke) {
    // The rim is behind the eye, at infinity or far past the guard band.
    const float angle = 6.2831853f * spoke / kSpokes;
    add_vertex({std::cos(angle) * 900, std::sin(angle) * 900, 0.25f, spoke % 3 - 1.0f});
    triangles.push_back({{centre, static_cast<uint16_t>(1 + spoke), static_cast<uint16_t>(1 + (spoke + 1) % kSpokes)}});
  }
  draw(triangles);
  EXPECT_EQ(mismatches([](Position) { return 1; }), 0);
}

TEST_P(CoverageTest, AClippedTriangleKeepsItsOwnWeights) {
  const std::array<Clip, 3> corners = {{{-1, -1, 0.5f, 1}, {6, -2, -1, 2}, {-3, 9, 1, 3}}};
  draw({{{add_vertex(corners[0]), add_vertex(corners[1]), add_vertex(corners[2])}}});

  int covered = 0;
  for (int pixel = 0; pixel < kSize * kSize; ++pixel) {
    const Hit& hit = hits_[size_t{samples_} * pixel];
    if (hit.count == 0) continue;
    ++covered;
    const float second = hit.planes[abi::kPlaneWeight1] / hit.planes[abi::kPlaneInverseW];
    const float third = hit.planes[abi::kPlaneWeight2] / hit.planes[abi::kPlaneInverseW];
    Clip mixed;
    for (size_t i = 0; i < 4; ++i)
      mixed[i] = corners[0][i] * (1 - second - third) + corners[1][i] * second + corners[2][i] * third;
    const int row = pixel / kSize;
    const Clip expected = at(pixel % kSize + 0.5f, row + 0.5f);
    ASSERT_NEAR(mixed[0] / mixed[3], expected[0], 1e-3);
    ASSERT_NEAR(mixed[1] / mixed[3], expected[1], 1e-3);
    ASSERT_NEAR(mixed[2] / mixed[3], hit.planes[abi::kPlaneDepth], 1e-3);
    ASSERT_GT(hit.planes[abi::kPlaneDepth], -0.01f);
  }
  EXPECT_GT(covered, kSize * kSize / 2);
  EXPECT_LT(covered, kSize * kSize);
}

TEST_P(CoverageTest, TheScissorAndSampleMaskCutBlocks) {
  limits_.viewport = {3, 5, 70, 66};
  setup_.sample_mask = 1;
  draw({{{add_vertex(at(0, 0)), add_vertex(at(300, 0)), add_vertex(at(0, 300))}}});
  const abi::SampleLocation first = abi::sample_location(samples_, 0);
  const auto expected = [&](Position p) {
    const int32_t x = p.x / kSubpixels;
    const int32_t y = p.y / kSubpixels;
    return x >= 3 && x < 70 && y >= 5 && y < 66 && p.x % kSubpixels == first.x * 16;
  };
  EXPECT_EQ(mismatches(expected), 0);
}

TEST_P(CoverageTest, AWideLineIsARectangle) {
  setup_.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
  setup_.constants.line_width = 10;
  const uint16_t from = add_vertex(at(20, 10));
  draw({{{from, add_vertex(at(65, 70)), from}}});
  const auto expected = [](Position p) {
    // In the line's frame, whose axis is (3, 4) / 5, for a sample moved a little right.
    const double x = p.x / 256.0 - 20 + 1e-6;
    const double y = p.y / 256.0 - 10;
    const double along = (3 * x + 4 * y) / 5;
    return along > 0 && along < 75 && std::abs(4 * x - 3 * y) / 5 < 5;
  };
  EXPECT_EQ(mismatches(expected), 0);
}

TEST_P(CoverageTest, LinesOfWholePixelsObeyTheSampleMask) {
  setup_.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
  setup_.line_mode = VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT;
  setup_.whole_pixels = true;
  const uint16_t from = add_vertex(at(0.5, 10.5));
  const AssembledPrimitive line{{from, add_vertex(at(60.5, 10.5)), from}};
  // Enough to fill several batches.
  constexpr uint32_t kLines = 50;
  for (const uint32_t mask : {0u, 1u}) {
    setup_.sample_mask = mask;
    draw(std::vector(kLines, line));
    uint32_t total = 0;
    for (const Hit& hit : hits_) total += hit.count;
    EXPECT_EQ(total, mask * kLines * 60);
  }
}

TEST_P(CoverageTest, AWideLineStaysInTheViewportButALargePointDoesNot) {
  limits_.viewport.y1 = 40;
  const uint16_t from = add_vertex(at(30, 38));
  const auto box = [](const Bounds& pixels) {
    return [=](Position p) { return !(Bounds{0, 0, 1, 1}.moved(p.x / kSubpixels, p.y / kSubpixels) & pixels).empty(); };
  };
  setup_.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
  setup_.constants.line_width = 10;
  draw({{{from, add_vertex(at(70, 38)), from}}});
  EXPECT_EQ(mismatches(box({30, 33, 70, 40})), 0);

  setup_.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
  setup_.writes_point_size = true;
  columns_->point_size[from] = 10;
  draw({{{from, from, from}}});
  EXPECT_EQ(mismatches(box({25, 33, 35, 43})), 0);
}

TEST_P(CoverageTest, APointOfNoSizeDrawsNothing) {
  const uint16_t centre = add_vertex(at(30.5, 38.5));
  setup_.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
  setup_.writes_point_size = true;
  for (const float size : {0.0f, -1.0f, NAN}) {
    columns_->point_size[centre] = size;
    draw({{{centre, centre, centre}}});
    EXPECT_EQ(mismatches([](Position) { return 0; }), 0);
  }
}

TEST_P(CoverageTest, VerticesThatAreNotNumbersDrawNothing) {
  const uint16_t a = add_vertex(at(0, 0));
  const uint16_t b = add_vertex(at(50, 0));
  draw({{{a, b, add_vertex({0, 1, 0, NAN})}}, {{a, b, add_vertex({INFINITY, 1, 0, 1})}}});
  EXPECT_EQ(mismatches([](Position) { return 0; }), 0);
}

INSTANTIATE_TEST_SUITE_P(Scanners, CoverageTest,
                         testing::Combine(testing::Values(InstructionSet::sse2, InstructionSet::avx2),
                                          testing::Values(1u, 4u, 8u)));

}  // namespace
}  // namespace tachylite::runtime::raster
