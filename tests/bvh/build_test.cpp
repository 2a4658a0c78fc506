#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "tests/bvh/world.h"

namespace tachylite::runtime::ray {
namespace {

using abi::BvhKind;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Corners kCorner = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};

Ray down_at(float x, float y) { return {{x, y, 2}, {0, 0, -1}}; }

uint32_t depth_of(uint64_t structure, uint32_t node = 0) {
  const auto* nodes = pointer_to<abi::BvhNode>(structure + pointer_to<abi::BvhHeader>(structure)->nodes_offset_bytes);
  uint32_t below = 0;
  for (const uint32_t child : nodes[node].children) {
    if (child < abi::kBvhLeafBit) below = std::max(below, depth_of(structure, child));
  }
  return below + 1;
}

/// The parameter chooses the Morton builder.
class Builders : public World, public testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(Both, Builders, testing::Bool());

TEST_P(Builders, GiveTheSameBytesOnAnyNumberOfThreadsInUnder100ATriangle) {
  std::vector<Corners> list = soup(70'000, 0.01F);
  list[5000][1][0] = NAN;
  const Geometry geometry = triangles(list);
  const std::string expected = bytes_of(build(BvhKind::triangles, {geometry}, GetParam()));
  EXPECT_LT(expected.size(), 100 * list.size());
  for (const uint32_t count : {1, 5}) {
    threads_ = std::make_unique<ThreadPool>(count);
    EXPECT_TRUE(bytes_of(build(BvhKind::triangles, {geometry}, GetParam())) == expected) << count;
  }
}

TEST_P(Builders, KeepEveryActivePrimitiveUnderItsOwnNumber) {
  constexpr uint32_t kSide = 150;
  std::vector<Geometry> geometries;
  std::vector<Ray> all;
  for (uint32_t y = 0; y < kSide; ++y) {
    std::vector<Corners> row;
    for (uint32_t x = 0; x < kSide; ++x) {
      const float left = float(x), low = float(y);
      row.push_back({{{left, low, 0}, {left + 1, low, 0}, {x % 7 == 3 ? NAN : left, low + 1, 0}}});
      all.push_back(down_at(left + 0.25F, low + 0.25F));
    }
    geometries.push_back(triangles(row));
    geometries.push_back(triangles({}));
  }
  const std::vector<Answer> answers =
      trace(build_top({instance_of(build(BvhKind::triangles, geometries, GetParam()))}), all);
  for (uint32_t index = 0; index < all.size(); ++index) {
    const Hit hit = {
        abi::kHitTriangle | abi::kHitOpaque | abi::kHitFrontFacing, 2, 0.25F, 0.25F, index % kSide, index / kSide * 2};
    ASSERT_EQ(answers[index].closest, index % kSide % 7 == 3 ? Hit{} : hit) << index;
  }
}

TEST_P(Builders, TakeAMillionIdenticalBoxes) {
  Geometry geometry = boxes({{0, 0, 0, 1, 1, 1}});
  geometry.stride_bytes = 0;
  geometry.range.primitiveCount = 1'000'000;
  const uint64_t bottom = build(BvhKind::boxes, {geometry}, GetParam());
  EXPECT_LE(depth_of(bottom), 7U);
  Ray ray = down_at(0.5F, 0.5F);
  ray.flags = abi::kRayCullOpaque;
  EXPECT_EQ(trace_one(build_top({instance_of(bottom)}), ray), Answer{});
  geometry.range.primitiveCount = 5000;
  const uint64_t fewer = build_top({instance_of(build(BvhKind::boxes, {geometry}, GetParam()))});
  EXPECT_EQ(trace_one(fewer, down_at(0.5F, 0.5F)).candidates.size(), 5000U);
}

TEST_P(Builders, BoundTheDepthOfNestedPrimitives) {
  std::vector<VkAabbPositionsKHR> list;
  for (int step = 0; step < 3000; ++step) {
    const float size = std::exp2(float(step) / 12 - 125);
    list.push_back({0, 0, 0, size, size, size});
  }
  const uint64_t bottom = build(BvhKind::boxes, {boxes(list)}, GetParam());
  EXPECT_LE(depth_of(bottom), abi::kMaxBvhDepth);
  EXPECT_EQ(trace_one(build_top({instance_of(bottom)}), {{}, {1, 1, 1}}).candidates.size(), list.size());
}

TEST_P(Builders, NeverHitDegenerateOrInfiniteTriangles) {
  std::vector<Corners> list = soup(3000, 1);
  for (size_t index = 0; index < list.size(); ++index) {
    Corners& corners = list[index];
    if (index % 4 == 0) corners[1] = corners[2];
    if (index % 4 == 1) corners[0] = corners[1] = corners[2];
    if (index % 4 == 2) corners[index % 3][index / 4 % 3] = NAN;
    if (index % 4 == 3) corners[index % 3] = {INFINITY, -INFINITY, INFINITY};
  }
  list.push_back(kCorner);
  std::vector<Ray> all = rays(64);
  all.push_back(down_at(0.25F, 0.25F));
  const std::vector<Answer> answers = trace(scene_of(list, false, GetParam()), all);
  for (const Answer& answer : answers)
    EXPECT_THAT(answer.candidates, testing::Each(testing::Field(&Hit::primitive, 3000)));
  EXPECT_EQ(answers.back().candidates.size(), 1U);
}

TEST_P(Builders, UpdateToWhatABuildWouldHit) {
  const uint64_t before = build(BvhKind::triangles, {triangles(soup(9000, 0.05F))}, GetParam());
  const std::vector<Corners> moved = soup(9000, 0.05F);
  const uint64_t after = build(BvhKind::triangles, {triangles(moved)}, GetParam(), before);
  const uint64_t empty = build_top({instance_of(build(BvhKind::triangles, {}))});
  const uint64_t top = build(BvhKind::instances, {instances({instance_of(after)})}, GetParam(), empty);
  const std::vector<Ray> all = rays(64);
  EXPECT_TRUE(trace(top, all) == trace(scene_of(moved), all));
  EXPECT_THAT([&] { build(BvhKind::triangles, {triangles(soup(8999, 1))}, false, before); },
              ThrowsMessage<Error>(HasSubstr("lacks primitive 8999")));
}

TEST_P(Builders, GiveTheSameHitsWithPrimitivesInPairs) {
  const std::vector<Ray> all = rays(256);
  const auto sorted_answers = [&](uint64_t bottom) {
    std::vector<Answer> answers = trace(build_top({instance_of(bottom)}), all);
    for (Answer& answer : answers) std::ranges::sort(answer.candidates, {}, &Hit::primitive);
    return answers;
  };
  for (const size_t count : {2, 9, 10, 11, 20'001}) {
    const std::vector<Corners> list = soup(count, count < 100 ? 1 : 0.05F);
    std::vector<VkAabbPositionsKHR> cubes;
    for (const Corners& corners : list) {
      // Some are identical, so that groups are also halved.
      const Point at = cubes.size() < 41 ? list[0][0] : corners[0];
      cubes.push_back({at[0], at[1], at[2], at[0] + 0.05F, at[1] + 0.05F, at[2] + 0.05F});
    }
    for (const auto& [kind, geometry] : {std::pair(BvhKind::triangles, triangles(list)),
                                         {BvhKind::triangles, triangles(list, false)},
                                         {BvhKind::boxes, boxes(cubes)}}) {
      max_unpaired_ = abi::kMaxBvhPlaces;
      const std::vector<Answer> expected = sorted_answers(build(kind, {geometry}, GetParam()));
      max_unpaired_ = 1;
      const uint64_t paired = build(kind, {geometry}, GetParam());
      const abi::BvhHeader& header = header_at(paired, space_.device_memory);
      EXPECT_EQ(header.place_shift, 1U);
      EXPECT_LE(header.node_count, 1 + count * 4 / 35);
      EXPECT_TRUE(sorted_answers(paired) == expected) << count;
      EXPECT_TRUE(sorted_answers(build(kind, {geometry}, GetParam(), paired)) == expected) << count;
    }
  }
}

TEST_F(World, HasNumbersForEveryLeafAndSlotOfTheLargestStructure) {
  EXPECT_LE(abi::kMaxBvhPrimitives / 2, abi::kMaxBvhPlaces);
  EXPECT_EQ(abi::bvh_leaf_place(abi::kBvhNone), abi::kMaxBvhPlaces);
  EXPECT_LT((1 + uint64_t{abi::kMaxBvhPrimitives} * 4 / 35) * abi::kBvhNodeWords, abi::kBvhNone);
}

TEST_F(World, ReadsEachRequiredVertexFormatWithIndicesOffsetsAndATransform) {
  struct Case {
    VkFormat format;
    std::vector<uint16_t> one;
    std::vector<uint16_t> minus_one;
    size_t components;
  };
  for (const Case& test : {Case{VK_FORMAT_R32G32_SFLOAT, {0, 0x3f80}, {0, 0xbf80}, 2},
                           {VK_FORMAT_R32G32B32_SFLOAT, {0, 0x3f80}, {0, 0xbf80}, 3},
                           {VK_FORMAT_R16G16_SFLOAT, {0x3c00}, {0xbc00}, 2},
                           {VK_FORMAT_R16G16B16A16_SFLOAT, {0x3c00}, {0xbc00}, 4},
                           {VK_FORMAT_R16G16_SNORM, {0x7fff}, {0x8000}, 2},
                           {VK_FORMAT_R16G16B16A16_SNORM, {0x7fff}, {0x8001}, 4}}) {
    // An unused vertex, then (-1, -1), (1, -1) and (-1, 1), with z at -1 if there is one.
    std::vector<uint16_t> halves;
    for (size_t index = 0; index < 4 * test.components; ++index) {
      const bool is_one = index == 2 * test.components || index == 3 * test.components + 1;
      for (const uint16_t half : is_one ? test.one : test.minus_one) halves.push_back(half);
    }
    const Geometry geometry = {.data = upload(halves),
                               .stride_bytes = halves.size() / 2,
                               .opaque = true,
                               .vertex_format = test.format,
                               .index_type = VK_INDEX_TYPE_UINT16,
                               .indices = upload<uint16_t>({9, 9, 0, 1, 2}),
                               .transform = upload<float>({9, 9, 9, 9, 2, 0, 0, 10, 0, 1, 0, 0, 0, 0, 1, 0}),
                               .range = {1, 4, 1, 16}};
    const Hit hit = trace_one(build_top({instance_of(build(BvhKind::triangles, {geometry}))}), down_at(9, 0)).closest;
    EXPECT_EQ((Point{hit.t, hit.u, hit.v}), (Point{test.components == 2 ? 2.0F : 3.0F, 0.25F, 0.5F})) << test.format;
  }
}

TEST_F(World, RefusesInputOutsideDeviceMemory) {
  Geometry geometry = triangles({kCorner});
  geometry.index_type = VK_INDEX_TYPE_UINT32;
  geometry.indices = upload<uint32_t>({0, 1, 4'000'000'000});
  const auto attempt = [&] { build(BvhKind::triangles, {geometry}); };
  EXPECT_THAT(attempt, ThrowsMessage<Error>(HasSubstr("vertex 4000000000 of geometry 0")));
  geometry.indices = 0;
  EXPECT_THAT(attempt, ThrowsMessage<Error>(HasSubstr("indices")));
  EXPECT_THAT([&] { build_top({instance_of(4096)}); }, ThrowsMessage<Error>(HasSubstr("no acceleration structure")));
}

class Serialised : public World {
 protected:
  uint64_t save(uint64_t structure) {
    const uint64_t data = allocate(property_of(structure, Property::serialised_size, space_));
    serialise(structure, data, version_, space_);
    return data;
  }
  uint64_t restore(uint64_t data) {
    const MemoryRange destination = {allocate(4096), 4096};
    deserialise(data, destination, version_, space_);
    return destination.address;
  }

  SerialVersion version_ = {1, 2, 3};
  uint64_t bottom_ = build(BvhKind::triangles, {triangles({kCorner})});
  uint64_t top_ = build_top({Instance{}, instance_of(bottom_)});
};

TEST_F(Serialised, HasVulkansHeaderAndTakesNewBottomLevelAddresses) {
  const uint64_t data = save(top_);
  uint64_t* const words = pointer_to<uint64_t>(data);
  EXPECT_THAT(std::vector(words + 4, words + 9),
              testing::ElementsAre(property_of(top_, Property::serialised_size, space_),
                                   property_of(top_, Property::size, space_), 2, 0, bottom_));
  words[8] = restore(save(bottom_));
  std::memset(pointer_to<void>(bottom_), 0, 64);
  EXPECT_EQ(trace_one(restore(data), down_at(0.25F, 0.25F)).closest.t, 2);
}

TEST_F(Serialised, IsRefusedWithAnyByteChanged) {
  const uint64_t data = save(bottom_);
  for (uint64_t index = 0; index < property_of(bottom_, Property::serialised_size, space_); ++index) {
    pointer_to<uint8_t>(data)[index] ^= 0x10;
    EXPECT_THAT([&] { restore(data); }, ThrowsMessage<Error>(HasSubstr(index < 32 ? "another driver" : "damaged")))
        << index;
    pointer_to<uint8_t>(data)[index] ^= 0x10;
  }
}

TEST_F(Serialised, IsRefusedIfItsNodesFormALoop) {
  auto* root = pointer_to<abi::BvhNode>(bottom_ + pointer_to<abi::BvhHeader>(bottom_)->nodes_offset_bytes);
  root->children[1] = 0;
  EXPECT_THAT([&] { restore(save(bottom_)); }, ThrowsMessage<Error>(HasSubstr("not a tree")));
}

TEST_F(Serialised, OfManySubtreesComesBackWhole) {
  const uint64_t large = build(BvhKind::triangles, {triangles(soup(40'000, 0.01F))});
  const uint64_t size_bytes = property_of(large, Property::size, space_);
  const uint64_t copy = allocate(size_bytes);
  deserialise(save(large), {copy, size_bytes}, version_, space_);
  EXPECT_TRUE(bytes_of(copy) == bytes_of(large));
}

TEST_F(Serialised, CopiesFitTheCompactedSizeAndNoLess) {
  const uint64_t size_bytes = property_of(top_, Property::size, space_);
  const uint64_t copy = allocate(size_bytes);
  EXPECT_THROW(copy_structure(top_, {copy, size_bytes - 1}, space_), Error);
  copy_structure(top_, {copy, size_bytes}, space_);
  std::memset(pointer_to<void>(top_), 0, size_bytes);
  EXPECT_EQ(trace_one(copy, down_at(0.25F, 0.25F)).closest.t, 2);
}

}  // namespace
}  // namespace tachylite::runtime::ray
