#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

class Queries : public CanvasTest {
 protected:
  using Values = std::vector<uint64_t>;
  static constexpr VkQueryResultFlags kWithAvailability =
      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

  Owned<VkQueryPool> make_pool(VkQueryType type) const {
    auto pool = device_.create(vkCreateQueryPool, vkDestroyQueryPool,
                               {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, 3});
    vkResetQueryPool(device_, pool, 0, 3);
    return pool;
  }
};

TEST_F(Queries, OcclusionCountsTheSamplesThatPass) {
  const Image color = make_target(kBytes, VK_SAMPLE_COUNT_4_BIT);
  const Image depth = make_depth_target(VK_FORMAT_D16_UNORM, VK_SAMPLE_COUNT_4_BIT);
  const Pipeline pipeline = make_pipeline({.samples = VK_SAMPLE_COUNT_4_BIT, .depth = VK_FORMAT_D16_UNORM});
  const auto pool = make_pool(VK_QUERY_TYPE_OCCLUSION);
  render({{&color}, &depth}, [&](Commands& commands) {
    commands.bind(pipeline);
    const Vertices draws[] = {rectangle(0, 0, 2.5, 8, kRed, 0.25f), whole(kGreen, 0.5f), whole(kBlue, 0.75f)};
    for (uint32_t query = 0; query < 3; ++query) {
      vkCmdBeginQuery(commands, pool, query, VK_QUERY_CONTROL_PRECISE_BIT);
      draw(commands, draws[query]);
      vkCmdEndQuery(commands, pool, query);
    }
  });
  Words counts(3);
  EXPECT_EQ(vkGetQueryPoolResults(device_, pool, 0, 3, 12, counts.data(), 4, VK_QUERY_RESULT_WAIT_BIT), VK_SUCCESS);
  EXPECT_EQ(counts, (Words{80, 176, 0}));

  const Buffer copied(device_, Values(7, 9));
  run([&](Commands& commands) { vkCmdCopyQueryPoolResults(commands, pool, 1, 2, copied, 8, 24, kWithAvailability); });
  EXPECT_EQ(copied.read<uint64_t>(), (Values{9, 176, 1, 9, 0, 1, 9}));
}

TEST_F(Queries, TimestampsRiseAndResetsMakeThemUnavailable) {
  const auto pool = make_pool(VK_QUERY_TYPE_TIMESTAMP);
  const Buffer work(device_, 1 << 22);
  run([&](Commands& commands) {
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    vkCmdFillBuffer(commands, work, 0, VK_WHOLE_SIZE, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 2);
  });
  run([&](Commands& commands) { vkCmdResetQueryPool(commands, pool, 2, 1); });
  Values values(6, 9);
  EXPECT_EQ(vkGetQueryPoolResults(device_, pool, 0, 3, 48, values.data(), 16, kWithAvailability), VK_NOT_READY);
  EXPECT_LT(values[0], values[2]);
  EXPECT_EQ(values, (Values{values[0], 1, values[2], 1, 9, 0}));
}

}  // namespace
}  // namespace tachylite::test
