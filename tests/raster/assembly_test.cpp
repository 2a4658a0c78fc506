#include "runtime/raster/assembly.h"

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <random>
#include <set>

#include "runtime/raster/item_scheduler.h"

namespace tachylite::runtime::raster {
namespace {

/// Each primitive's vertex indices, then its id.
using Primitives = std::vector<std::vector<uint32_t>>;

class AssemblyTest : public testing::Test {
 protected:
  Primitives assemble(VkPrimitiveTopology topology, const Draw& draw) {
    setup_.topology = topology;
    const Command command{.setup = &setup_,
                          .indices = {address_of(indices_.data()), indices_.size() * 2, VK_INDEX_TYPE_UINT16},
                          .draw = draw,
                          .instances_per_batch = instances_per_piece(draw)};
    assembler_->forget();
    Primitives result;
    std::vector<Piece> chunk;
    for (PieceSource source({&command, 1}, 0); !source.done();) {
      source.take(chunk);
      for (const Piece& piece : chunk) add(piece, result);
    }
    return result;
  }

  void add(const Piece& piece, Primitives& result) {
    assembler_->assemble(piece, *columns_);
    shaded_ += assembler_->vertex_count();
    for (const AssembledPrimitive& primitive : assembler_->primitives()) {
      std::vector<uint32_t>& row = result.emplace_back();
      for (uint32_t i = 0; i < corner_count(setup_.topology); ++i)
        row.push_back(columns_->vertex_index[primitive.vertices[i]]);
      row.push_back(piece.start.primitive_id + primitive.ordinal);
      instances_.push_back(columns_->instance_index[primitive.vertices[0]]);
    }
  }

  DrawSetup setup_;
  std::vector<uint16_t> indices_;
  uint32_t shaded_ = 0;
  std::vector<uint32_t> instances_;
  std::unique_ptr<Assembler> assembler_ = std::make_unique<Assembler>();
  std::unique_ptr<abi::VertexColumns> columns_ = std::make_unique<abi::VertexColumns>();
};

TEST_F(AssemblyTest, EachTopologyFollowsTheSpecification) {
  const std::map<VkPrimitiveTopology, std::pair<uint32_t, Primitives>> cases = {
      {VK_PRIMITIVE_TOPOLOGY_POINT_LIST, {2, {{0, 0}, {1, 1}}}},
      {VK_PRIMITIVE_TOPOLOGY_LINE_LIST, {5, {{0, 1, 0}, {2, 3, 1}}}},
      {VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, {3, {{0, 1, 0}, {1, 2, 1}}}},
      {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, {8, {{0, 1, 2, 0}, {3, 4, 5, 1}}}},
      {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, {5, {{0, 1, 2, 0}, {1, 3, 2, 1}, {2, 3, 4, 2}}}},
      {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, {4, {{1, 2, 0, 0}, {2, 3, 0, 1}}}},
      {VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY, {11, {{1, 2, 0}, {5, 6, 1}}}},
      {VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY, {5, {{1, 2, 0}, {2, 3, 1}}}},
      {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY, {17, {{0, 2, 4, 0}, {6, 8, 10, 1}}}},
      {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY, {9, {{0, 2, 4, 0}, {2, 6, 4, 1}}}},
  };
  for (const auto& [topology, expected] : cases) {
    EXPECT_EQ(assemble(topology, {.count = expected.first}), expected.second) << "topology " << topology;
  }
}

TEST_F(AssemblyTest, TheLastVertexProvokesWithoutTurningTrianglesOver) {
  setup_.provoking_vertex_last = true;
  EXPECT_EQ(assemble(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, {.count = 4}), (Primitives{{2, 0, 1, 0}, {3, 2, 1, 1}}));
  EXPECT_EQ(assemble(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, {.count = 4}), (Primitives{{2, 0, 1, 0}, {3, 0, 2, 1}}));
}

TEST_F(AssemblyTest, RestartedStripsAndFansGoOnAcrossPieces) {
  setup_.primitive_restart = true;
  std::mt19937 random(1);
  Primitives strips;
  Primitives fans;
  for (const uint32_t length : {3071, 1, 0, 2, 7001, 3, 2100, 4}) {
    const size_t start = indices_.size();
    for (uint32_t i = 0; i < length; ++i) indices_.push_back(random() % 60000);
    const auto vertex = [&](size_t i) { return indices_[start + i] + 7u; };
    for (uint32_t i = 0; i + 2 < length; ++i) {
      const auto id = static_cast<uint32_t>(strips.size());
      strips.push_back({vertex(i), vertex(i + 1 + i % 2), vertex(i + 2 - i % 2), id});
      fans.push_back({vertex(i + 1), vertex(i + 2), vertex(0), id});
    }
    indices_.push_back(0xffff);
  }
  const Draw draw{.indexed = true, .count = static_cast<uint32_t>(indices_.size()), .vertex_offset = 7};
  EXPECT_EQ(assemble(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, draw), strips);
  EXPECT_EQ(assemble(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, draw), fans);
}

TEST_F(AssemblyTest, StippledStripsShareNoVertexSoThatEachStartsThePattern) {
  setup_.primitive_restart = setup_.line_stipple = true;
  indices_ = {0, 1, 0xffff, 1, 2};
  EXPECT_EQ(assemble(VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, {.indexed = true, .count = 5}),
            (Primitives{{0, 1, 0}, {1, 2, 1}}));
  EXPECT_NE(assembler_->primitives()[0].vertices[1], assembler_->primitives()[1].vertices[0]);
}

TEST_F(AssemblyTest, IndicesPastTheBufferAreZero) {
  indices_ = {9, 5, 6};
  EXPECT_EQ(assemble(VK_PRIMITIVE_TOPOLOGY_LINE_LIST, {.indexed = true, .count = 4, .first = 1, .vertex_offset = 100}),
            (Primitives{{105, 106, 0}, {100, 100, 1}}));
}

TEST_F(AssemblyTest, SmallInstancesShareABatchAndShadeEachVertexOnce) {
  indices_ = {0, 1, 2, 2, 1, 3};
  const Primitives primitives = assemble(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
                                         {.indexed = true, .count = 6, .instance_count = 700, .first_instance = 5});
  ASSERT_EQ(primitives.size(), 1400u);
  EXPECT_EQ(shaded_, 4u * 700);
  for (uint32_t i = 0; i < primitives.size(); ++i) {
    ASSERT_EQ(primitives[i], (i % 2 == 0 ? std::vector{0u, 1u, 2u, 0u} : std::vector{2u, 1u, 3u, 1u}));
    ASSERT_EQ(instances_[i], 5 + i / 2);
  }
}

TEST(ItemSchedulerTest, NoGroupHasABlockTwiceAndEachBlockKeepsItsOrder) {
  std::mt19937 random(1);
  ItemScheduler scheduler;
  for (uint32_t round = 0; round < 200; ++round) {
    const uint32_t blocks = 1 + round % 40;
    std::vector<abi::FragmentItem> items(1 + random() % 300);
    std::map<uint32_t, std::vector<uint64_t>> given;
    for (uint32_t i = 0; i < items.size(); ++i) {
      items[i] = {static_cast<uint32_t>((random() % 8 == 0 ? random() : i) % blocks), 0, i + uint64_t{1}};
      given[items[i].block].push_back(items[i].coverage);
    }

    const size_t count = items.size();
    items.resize(count * abi::kItemsPerGroup);
    const std::span<const abi::FragmentItem> scheduled = scheduler.schedule(items.data(), count);
    ASSERT_EQ(scheduled.size() % abi::kItemsPerGroup, 0u);
    std::map<uint32_t, std::vector<uint64_t>> run;
    std::set<std::pair<size_t, uint32_t>> seen;
    for (size_t i = 0; i < scheduled.size(); ++i) {
      const abi::FragmentItem& item = scheduled[i];
      ASSERT_EQ(item.block == abi::kSpareBlock, item.coverage == 0);
      if (item.coverage == 0) continue;
      ASSERT_TRUE(seen.emplace(i / abi::kItemsPerGroup, item.block).second);
      run[item.block].push_back(item.coverage);
    }
    ASSERT_EQ(run, given);
  }
}

}  // namespace
}  // namespace tachylite::runtime::raster
