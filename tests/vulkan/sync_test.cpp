// Fences, events, semaphores and queues.
#include <thread>

#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

constexpr uint64_t kMillisecond = 1'000'000;

class Sync : public DeviceTest {
 protected:
  struct Point {
    VkSemaphore semaphore = VK_NULL_HANDLE;
    uint64_t value = 0;
  };

  static void submit(const Queue& queue, Commands& commands, Point wait, Point signal, VkFence fence = VK_NULL_HANDLE) {
    const auto describe = [](Point point) {
      return VkSemaphoreSubmitInfo{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, point.semaphore, point.value,
                                   VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    };
    const VkSemaphoreSubmitInfo waits = describe(wait), signals = describe(signal);
    const VkCommandBufferSubmitInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands.finish()};
    const VkSubmitInfo2 info{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, wait.semaphore ? 1u : 0u, &waits, 1, &buffer,
                             signal.semaphore ? 1u : 0u,      &signals};
    check(vkQueueSubmit2(queue.handle, 1, &info, fence), "vkQueueSubmit2");
  }

  void signal(Point point) const {
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, point.semaphore, point.value};
    EXPECT_EQ(vkSignalSemaphore(device_, &info), VK_SUCCESS);
  }

  VkResult wait(Point point, uint64_t timeout = kPatienceNanoseconds) const {
    const VkSemaphoreWaitInfo info{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &point.semaphore, &point.value};
    return vkWaitSemaphores(device_, &info, timeout);
  }

  VkResult wait(VkFence fence, uint64_t timeout = kPatienceNanoseconds) const {
    return vkWaitForFences(device_, 1, &fence, VK_TRUE, timeout);
  }

  /// The queue that can do exactly this, of graphics, compute and transfer.
  const Queue& queue_for(VkQueueFlags flags) const {
    for (const Queue& queue : device_.queues()) {
      if ((queue.flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)) == flags) return queue;
    }
    throw std::runtime_error("no queue family has the flags " + std::to_string(flags));
  }

  void copy_word(Commands& commands, uint32_t from, uint32_t to) const {
    const VkBufferCopy region{4 * from, 4 * to, 4};
    vkCmdCopyBuffer(commands, words_, words_, 1, &region);
  }

  const Buffer words_{device_, Words(4)};
  const Owned<VkSemaphore> timeline_ = make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  const Owned<VkFence> fence_ = make_fence();
};

TEST_F(Sync, FencesWaitForAnyOrAll) {
  const auto signalled = make_fence(VK_FENCE_CREATE_SIGNALED_BIT);
  const VkFence both[] = {fence_, signalled};
  EXPECT_EQ(vkGetFenceStatus(device_, fence_), VK_NOT_READY);
  EXPECT_EQ(vkWaitForFences(device_, 2, both, VK_FALSE, 0), VK_SUCCESS);
  EXPECT_EQ(vkWaitForFences(device_, 2, both, VK_TRUE, kMillisecond), VK_TIMEOUT);
  ASSERT_EQ(vkQueueSubmit(device_.queue().handle, 0, nullptr, fence_), VK_SUCCESS);
  EXPECT_EQ(vkWaitForFences(device_, 2, both, VK_TRUE, UINT64_MAX), VK_SUCCESS);
  ASSERT_EQ(vkResetFences(device_, 2, both), VK_SUCCESS);
  EXPECT_EQ(vkWaitForFences(device_, 2, both, VK_FALSE, 0), VK_TIMEOUT);
}

TEST_F(Sync, EventsPassBetweenHostAndDevice) {
  const auto from_host = device_.create(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  const auto to_host = device_.create(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  EXPECT_EQ(vkGetEventStatus(device_, from_host), VK_EVENT_RESET);
  words_.view<uint32_t>()[0] = 5;
  ASSERT_EQ(vkSetEvent(device_, from_host), VK_SUCCESS);
  run([&](Commands& commands) {
    vkCmdWaitEvents(commands, 1, from_host.address(), VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0,
                    nullptr, 0, nullptr, 0, nullptr);
    copy_word(commands, 0, 1);
    vkCmdSetEvent(commands, to_host, VK_PIPELINE_STAGE_TRANSFER_BIT);
    vkCmdResetEvent(commands, from_host, VK_PIPELINE_STAGE_TRANSFER_BIT);
  });
  EXPECT_EQ(vkGetEventStatus(device_, to_host), VK_EVENT_SET);
  EXPECT_EQ(vkGetEventStatus(device_, from_host), VK_EVENT_RESET);
  EXPECT_EQ(words_.read<uint32_t>(), (Words{5, 5, 0, 0}));
}

TEST_F(Sync, SubmissionWaitsForATimelineValueSignalledLater) {
  Commands commands(device_);
  copy_word(commands, 0, 1);
  submit(device_.queue(), commands, {timeline_, 5}, {timeline_, 1ull << 30}, fence_);
  signal({timeline_, 4});
  EXPECT_EQ(wait(fence_, 20 * kMillisecond), VK_TIMEOUT);
  EXPECT_EQ(wait({timeline_, 5}, 0), VK_TIMEOUT);

  words_.view<uint32_t>()[0] = 7;
  std::jthread other([&] { signal({timeline_, 6}); });
  EXPECT_EQ(wait(fence_), VK_SUCCESS);
  uint64_t value = 0;
  EXPECT_EQ(vkGetSemaphoreCounterValue(device_, timeline_, &value), VK_SUCCESS);
  EXPECT_EQ(value, 1ull << 30);
  EXPECT_EQ(words_.view<uint32_t>()[1], 7);
}

TEST_F(Sync, CommandBufferRunsAgainWithNewData) {
  Commands commands(device_);
  copy_word(commands, 0, 1);
  for (uint32_t turn = 1; turn < 200; ++turn) {
    words_.view<uint32_t>()[0] = turn;
    commands.run();
    ASSERT_EQ(words_.view<uint32_t>()[1], turn);
  }
}

class QueueFamilies : public Sync {
 protected:
  const Queue& graphics_ = queue_for(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT);
  const Queue& compute_ = queue_for(VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT);
  const Queue& transfer_ = queue_for(VK_QUEUE_TRANSFER_BIT);
};

TEST_F(QueueFamilies, WorkSubmittedInReverseRunsInTheSemaphoresOrder) {
  const DescriptorSet set(device_, {storage(words_)});
  const Pipeline count(device_, ComputeInfo{shaders::kCountGroupsComp, {set.layout()}});
  Commands first(device_, transfer_), second(device_, compute_), third(device_, graphics_);
  vkCmdFillBuffer(first, words_, 0, 4, 100);
  second.bind(count, {set});
  vkCmdDispatch(second, 4, 5, 1);
  copy_word(third, 0, 3);
  submit(graphics_, third, {timeline_, 2}, {}, fence_);
  submit(compute_, second, {timeline_, 1}, {timeline_, 2});
  submit(transfer_, first, {}, {timeline_, 1});
  ASSERT_EQ(wait(fence_), VK_SUCCESS);
  EXPECT_EQ(words_.read<uint32_t>(), (Words{120, 4, 5, 120}));
  EXPECT_EQ(vkDeviceWaitIdle(device_), VK_SUCCESS);
}

TEST_F(QueueFamilies, BlockedQueueHoldsUpOnlyThoseThatWaitForIt) {
  const auto binary = make_semaphore();
  Commands blocked(device_, graphics_), follower(device_, transfer_), independent(device_, compute_);
  vkCmdFillBuffer(blocked, words_, 0, 4, 1);
  copy_word(follower, 0, 1);
  vkCmdFillBuffer(independent, words_, 8, 4, 3);
  submit(graphics_, blocked, {timeline_, 1}, {binary});
  independent.run();
  EXPECT_EQ(words_.read<uint32_t>(), (Words{0, 0, 3, 0}));
  signal({timeline_, 1});
  submit(transfer_, follower, {binary}, {}, fence_);
  ASSERT_EQ(wait(fence_), VK_SUCCESS);
  EXPECT_EQ(words_.read<uint32_t>(), (Words{1, 1, 3, 0}));
  EXPECT_EQ(vkDeviceWaitIdle(device_), VK_SUCCESS);
}

TEST_F(QueueFamilies, TwoThreadsDispatchAtOnce) {
  const auto count_on = [&](const Queue& queue) {
    const Buffer counts(device_, Words(3));
    const DescriptorSet set(device_, {storage(counts)});
    const Pipeline count(device_, ComputeInfo{shaders::kCountGroupsComp, {set.layout()}});
    Commands commands(device_, queue);
    commands.bind(count, {set});
    vkCmdDispatch(commands, 100, 10, 1);
    for (int turn = 0; turn < 50; ++turn) commands.run();
    EXPECT_EQ(counts.read<uint32_t>(), (Words{50000, 100, 10}));
  };
  const std::jthread other(count_on, std::cref(compute_));
  count_on(graphics_);
}

}  // namespace
}  // namespace tachylite::test
