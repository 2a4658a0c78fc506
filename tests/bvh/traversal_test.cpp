#include <cmath>
#include <optional>

#include "base/error.h"
#include "tests/bvh/world.h"

namespace tachylite::runtime::ray {
namespace {

using abi::BvhKind;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Vector = std::array<double, 3>;

constexpr Corners kFacingUp = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
constexpr Ray kFromAbove = {{0.25F, 0.5F, 2}, {0, 0, -0.5F}};
constexpr uint32_t kOpaqueTriangle = abi::kHitTriangle | abi::kHitOpaque;

Vector difference(const Point& a, const Point& b) {
  return {double{a[0]} - b[0], double{a[1]} - b[1], double{a[2]} - b[2]};
}

double volume(const Vector& a, const Vector& b, const Vector& c) {
  return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/// Cramer's rule, in doubles.
std::optional<Hit> solve(const Ray& ray, const Corners& corners) {
  const Vector first = difference(corners[1], corners[0]);
  const Vector second = difference(corners[2], corners[0]);
  const Vector back = difference({}, ray.direction);
  const Vector offset = difference(ray.origin, corners[0]);
  const double whole = volume(first, second, back);
  const double u = volume(offset, second, back) / whole;
  const double v = volume(first, offset, back) / whole;
  const double t = volume(first, second, offset) / whole;
  if (!(u >= 0 && v >= 0 && u + v <= 1 && t > ray.t_min && t < ray.t_max)) return std::nullopt;
  return Hit{abi::kHitTriangle | (whole > 0 ? abi::kHitFrontFacing : 0U), float(t), float(u), float(v)};
}

class Traverse : public World {
 protected:
  /// Moved, turned and sheared copies of a soup of which a third is not opaque, and of some boxes.
  uint64_t mixed_scene() {
    const uint64_t opaque = build(BvhKind::triangles, {triangles(soup(3000, 0.06F))});
    const uint64_t mixed =
        build(BvhKind::triangles, {triangles(soup(200, 0.1F)), triangles(soup(100, 0.1F), false)}, true);
    const uint64_t boxed = build(BvhKind::boxes, {boxes({{0, 0, 0, 0.2F, 0.2F, 0.2F}, {-1, 0, 0, -0.9F, 1, 0.1F}})});
    std::vector<Instance> list = {instance_of(opaque)};
    for (uint32_t index = 0; index < 20; ++index) {
      Instance& instance = list.emplace_back(instance_of(index % 7 == 0   ? boxed
                                                         : index % 3 == 0 ? mixed
                                                                          : opaque,
                                                         index % 4));
      for (auto& row : instance.transform.matrix) std::ranges::generate(row, [&] { return between(-0.4F, 0.4F); });
      instance.transform.matrix[index % 3][3] *= 3;
    }
    return build_top(list);
  }
};

TEST_F(Traverse, GivesTheDistanceWeightsAndFacingOfTheSpecification) {
  const uint64_t scene = scene_of({kFacingUp});
  EXPECT_EQ(trace_one(scene, kFromAbove).closest, (Hit{kOpaqueTriangle | abi::kHitFrontFacing, 4, 0.25F, 0.5F}));
  EXPECT_EQ(trace_one(scene, {{0.25F, 0.5F, -2}, {0, 0, 1}}).closest, (Hit{kOpaqueTriangle, 2, 0.25F, 0.5F}));
}

TEST_F(Traverse, LeavesOutBothEndsOfTheRangeForTrianglesAndNeitherForBoxes) {
  const uint64_t flat = scene_of({kFacingUp});
  const uint64_t solid = build_top({instance_of(build(BvhKind::boxes, {boxes({{0, 0, 0, 1, 1, 0}})}))});
  for (const Ray& ray :
       {Ray{kFromAbove.origin, kFromAbove.direction, 0, 4}, {kFromAbove.origin, kFromAbove.direction, 4, 9}}) {
    EXPECT_EQ(trace_one(flat, ray), Answer{});
    EXPECT_EQ(trace_one(solid, ray).candidates.size(), 1U);
  }
}

TEST_F(Traverse, FindsWhatTestingEveryTriangleFinds) {
  const std::vector<Corners> list = soup(1500, 0.12F);
  const std::vector<Ray> all = rays(256);
  for (const bool fast : {false, true}) {
    const std::vector<Answer> closest = trace(scene_of(list, true, fast), all);
    const std::vector<Answer> every = trace(scene_of(list, false, fast), all);
    for (size_t index = 0; index < all.size(); ++index) {
      Hit nearest = {.t = INFINITY};
      std::vector<uint32_t> expected;
      for (uint32_t primitive = 0; primitive < list.size(); ++primitive) {
        std::optional<Hit> hit = solve(all[index], list[primitive]);
        if (!hit) continue;
        hit->primitive = primitive;
        expected.push_back(primitive);
        if (hit->t < nearest.t) nearest = *hit;
      }
      std::vector<uint32_t> found;
      for (const Hit& hit : every[index].candidates) found.push_back(hit.primitive);
      std::ranges::sort(found);
      ASSERT_EQ(found, expected) << index;
      const Hit& hit = closest[index].closest;
      ASSERT_EQ(hit.flags & ~abi::kHitOpaque, nearest.flags) << index;
      if (expected.empty()) continue;
      EXPECT_EQ(hit.primitive, nearest.primitive);
      EXPECT_NEAR(hit.t, nearest.t, 1e-4);
      EXPECT_NEAR(hit.u, nearest.u, 1e-3);
      EXPECT_NEAR(hit.v, nearest.v, 1e-3);
    }
  }
}

TEST_F(Traverse, AnswersTheSameAloneInPacketsAndOnEachInstructionSet) {
  const uint64_t scene = mixed_scene();
  for (const uint32_t flags :
       {0U, 0U + abi::kRayTerminateOnFirstHit, abi::kRayOpaque | abi::kRayCullBackFacing | abi::kRaySkipBoxes}) {
    std::vector<Ray> all = rays(2005);
    for (Ray& ray : all) ray.flags = flags;
    const std::vector<Answer> alone = trace(scene, all, 1);
    EXPECT_GT(std::ranges::count_if(alone, [](const Answer& answer) { return answer.closest.flags != 0; }), 500);
    for (const uint32_t lanes : {4, 8, 64}) {
      EXPECT_TRUE(trace(scene, all, lanes) == alone) << lanes;
      EXPECT_TRUE(trace(scene, all, lanes, traverse_with_sse2) == alone) << lanes;
    }
  }
}

TEST_F(Traverse, ResumesThroughEveryInstanceOnce) {
  const uint64_t sheets = build(BvhKind::triangles, {triangles(std::vector(100, kFacingUp), false)});
  std::vector<Instance> list(30, instance_of(sheets));
  for (size_t index = 0; index < list.size(); ++index) list[index].transform.matrix[2][3] = -float(index % 9);
  std::vector<uint32_t> counts(3000);
  for (const Hit& hit : trace_one(build_top(list), kFromAbove).candidates) {
    ++counts.at(hit.instance * 100 + hit.primitive);
    EXPECT_EQ(hit.t, float(4 + 2 * (hit.instance % 9)));
  }
  EXPECT_THAT(counts, testing::Each(1));
}

TEST_F(Traverse, HitsAMeshExactlyOnceThroughEdgesAndVertices) {
  constexpr int kCells = 24;
  for (const float roughness : {0.0F, 0.02F}) {
    for (const float offset : {0.0F, 1000.0F}) {
      std::vector<Point> grid;
      for (int y = 0; y <= kCells; ++y) {
        for (int x = 0; x <= kCells; ++x) {
          const Point shake = point(roughness);
          grid.push_back({offset + float(x) + shake[0], float(y) + shake[1], shake[2]});
        }
      }
      const auto at = [&](int x, int y) { return grid[y * (kCells + 1) + x]; };
      std::vector<Corners> mesh;
      std::vector<Ray> all;
      for (int y = 0; y < kCells; ++y) {
        for (int x = 0; x < kCells; ++x) {
          mesh.push_back({at(x, y), at(x + 1, y), at(x + 1, y + 1)});
          mesh.push_back({at(x, y), at(x + 1, y + 1), at(x, y + 1)});
          if (x == 0 || y == 0) continue;
          for (const Point& other : {at(x, y), at(x + 1, y), at(x, y + 1), at(x + 1, y + 1)}) {
            const Point from = at(x, y);
            const Point target = {(from[0] + other[0]) / 2, (from[1] + other[1]) / 2, (from[2] + other[2]) / 2};
            for (const Point& way : {Point{0, 0, -1}, {1, 1, 1}, {2, 0, -1}, {between(-2, 2), between(-2, 2), 1}}) {
              all.push_back({{target[0] - way[0], target[1] - way[1], target[2] - way[2]}, way});
            }
          }
        }
      }
      for (const Answer& answer : trace(scene_of(mesh, false), all)) ASSERT_EQ(answer.candidates.size(), 1U);
      std::ranges::sort(all, {}, &Ray::direction);
      for (const Answer& answer : trace(scene_of(mesh), all)) ASSERT_NEAR(answer.closest.t, 1, 1e-3);
    }
  }
}

TEST_F(Traverse, AppliesFlagsInTheOrderOfTheSpecification) {
  struct Case {
    bool geometry_is_opaque;
    uint32_t instance_flags;
    uint32_t ray_flags;
    uint32_t expected;
  };
  constexpr uint32_t kClear = abi::kHitTriangle | abi::kHitFrontFacing;
  constexpr uint32_t kSolid = kClear | abi::kHitOpaque;
  constexpr uint32_t kFlip = VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR;
  constexpr uint32_t kForceOpaque = VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR;
  constexpr uint32_t kForceClear = VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR;
  for (const Case& test :
       {Case{false, 0, 0, kClear},
        {false, kForceOpaque, 0, kSolid},
        {true, kForceClear, 0, kClear},
        {true, kForceClear, abi::kRayOpaque, kSolid},
        {false, kForceOpaque, abi::kRayNoOpaque, kClear},
        {true, 0, abi::kRayCullOpaque, 0},
        {true, kForceClear, abi::kRayCullOpaque, kClear},
        {false, 0, abi::kRayCullNoOpaque, 0},
        {true, 0, abi::kRayCullFrontFacing, 0},
        {true, 0, abi::kRayCullBackFacing, kSolid},
        {true, kFlip, abi::kRayCullFrontFacing, kOpaqueTriangle},
        {true, kFlip, abi::kRayCullBackFacing, 0},
        {true, VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR, abi::kRayCullFrontFacing, kSolid},
        {true, 0, abi::kRaySkipTriangles, 0},
        {true, 0, abi::kRaySkipBoxes, kSolid}}) {
    const uint64_t bottom = build(BvhKind::triangles, {triangles({kFacingUp}, test.geometry_is_opaque)});
    Ray ray = kFromAbove;
    ray.flags = test.ray_flags;
    for (const Answer& answer : trace(build_top({instance_of(bottom, test.instance_flags)}), std::vector(9, ray))) {
      const bool opaque = (test.expected & abi::kHitOpaque) != 0;
      EXPECT_EQ(answer.closest.flags, opaque ? test.expected : 0) << test.instance_flags << " " << test.ray_flags;
      EXPECT_EQ(answer.candidates.empty() ? 0 : answer.candidates[0].flags, opaque ? 0 : test.expected);
    }
  }
}

TEST_F(Traverse, SeesOnlyInstancesThatShareABitWithTheCullMask) {
  Instance instance = instance_of(build(BvhKind::triangles, {triangles({kFacingUp})}));
  instance.mask = 0x12;
  const uint64_t scene = build_top({instance});
  for (const uint32_t mask : {0x02, 0x10, 0xed, 0x1200}) {
    Ray ray = kFromAbove;
    ray.cull_mask = mask;
    EXPECT_EQ(trace_one(scene, ray).closest.flags != 0, mask <= 0x10);
  }
}

TEST_F(Traverse, MeasuresDistanceInWorldSpaceAndFacingInObjectSpace) {
  Instance mirrored = instance_of(build(BvhKind::triangles, {triangles({kFacingUp})}));
  mirrored.transform = {{{0, 4, 0, 10}, {2, 0, 0, 0}, {0, 0, 8, -1}}};
  EXPECT_EQ(trace_one(build_top({Instance{}, mirrored}), {{12, 0.5F, 2}, {0, 0, -1}}).closest,
            (Hit{kOpaqueTriangle | abi::kHitFrontFacing, 3, 0.25F, 0.5F, 0, 0, 1}));
}

TEST_F(Traverse, MissesWithBadRaysAndEmptyStructures) {
  const uint64_t scene = scene_of(soup(100, 1), false);
  for (const Ray& ray :
       {Ray{{NAN, 0, 0}, {1, 0, 0}}, {{}, {0, INFINITY, 0}}, {{}, {}}, {{}, {1, 0, 0}, NAN}, {{}, {1, 0, 0}, 2, 1}}) {
    EXPECT_EQ(trace(scene, std::vector(8, ray)), std::vector<Answer>(8));
  }
  Instance flattened = instance_of(build(BvhKind::triangles, {triangles({kFacingUp})}));
  flattened.transform = {};
  for (const uint64_t nothing : {uint64_t{0}, build_top({}), scene_of({}), build_top({Instance{}, flattened})}) {
    EXPECT_EQ(trace(nothing, std::vector(9, Ray{{0, 0, 1}, {0, 0, -1}})), std::vector<Answer>(9));
  }
}

TEST_F(Traverse, NamesAStructureThatIsMissingOrOfTheWrongLevel) {
  const uint64_t bottom = build(BvhKind::triangles, {triangles({kFacingUp})});
  EXPECT_THAT([&] { trace_one(256, kFromAbove); }, ThrowsMessage<Error>(HasSubstr("no acceleration structure")));
  EXPECT_THAT([&] { trace_one(bottom, kFromAbove); }, ThrowsMessage<Error>(HasSubstr("top-level")));
  const uint64_t scene = build_top({instance_of(bottom)});
  std::memset(pointer_to<void>(bottom), 0, 64);
  EXPECT_THAT([&] { trace_one(scene, kFromAbove); }, ThrowsMessage<Error>(HasSubstr("no acceleration structure")));
}

TEST_F(Traverse, EndsInAnAnswerOrAnErrorWhenATreeIsOverwritten) {
  const uint64_t bottom = build(BvhKind::triangles, {triangles(soup(300, 0.3F))});
  const uint64_t scene = build_top({instance_of(bottom)});
  const std::string whole = bytes_of(bottom);
  const uint64_t first = pointer_to<abi::BvhHeader>(bottom)->nodes_offset_bytes / 4;
  const std::vector<Ray> all = rays(32);
  int errors = 0;
  for (int round = 0; round < 300; ++round) {
    whole.copy(pointer_to<char>(bottom), whole.size());
    for (int blow = 0; blow < 20; ++blow) {
      pointer_to<uint32_t>(bottom)[first + random_() % (whole.size() / 4 - first)] = random_() >> (round % 2 * 29);
    }
    try {
      trace(scene, all);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("overwritten"));
      ++errors;
    }
  }
  EXPECT_GT(errors, 0);
}

TEST_F(Traverse, ALoopPastAnInstanceIsAnError) {
  const uint64_t scene = build_top({instance_of(build(BvhKind::triangles, {triangles(soup(300, 0.3F))}))});
  auto* root = pointer_to<abi::BvhNode>(scene + pointer_to<abi::BvhHeader>(scene)->nodes_offset_bytes);
  // The root becomes its own farthest child, so the stack never grows.
  constexpr uint32_t kOrder = 076543201;
  root->children[1] = 0;
  for (auto& row : root->bounds) row[1] = row[0];
  root->orders.fill({kOrder & 0xff, kOrder >> 8 & 0xff, kOrder >> 16});
  EXPECT_THAT([&] { trace_one(scene, kFromAbove); }, ThrowsMessage<Error>(HasSubstr("overwritten")));
}

}  // namespace
}  // namespace tachylite::runtime::ray
