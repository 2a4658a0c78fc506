// The heap, command streams and queues, below the Vulkan layer.
#include "runtime/queue/queue.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>

#include "runtime/device.h"
#include "runtime/heap.h"
#include "runtime/queue/command_stream.h"
#include "runtime/queue/commands.h"
#include "runtime/range_allocator.h"

namespace tachylite::runtime {
namespace {

constexpr uint64_t kMiB = 1 << 20;

TEST(RangeAllocator, GivesAlignedPartsThatNeverOverlapAndJoinsThemAgain) {
  constexpr RangeAllocator::Range kWhole = {1000, 100000};
  RangeAllocator allocator(kWhole);
  std::map<uint64_t, uint64_t> ends;
  std::mt19937 random(1);
  for (int step = 0; step < 5000; ++step) {
    const uint64_t size = 1 + random() % 3000;
    const uint64_t alignment = uint64_t{1} << random() % 10;
    const auto address = random() % 3 != 0 ? allocator.allocate(size, alignment) : std::nullopt;
    if (address) {
      ASSERT_EQ(*address % alignment, 0U);
      const auto part = ends.emplace(*address, *address + size).first;
      ASSERT_GE(*address, part == ends.begin() ? kWhole.address : std::prev(part)->second);
      ASSERT_LE(part->second, std::next(part) == ends.end() ? kWhole.end() : std::next(part)->first);
    } else if (!ends.empty()) {
      const auto part = std::next(ends.begin(), random() % ends.size());
      allocator.free(part->first);
      ends.erase(part);
    }
  }
  for (const auto& part : ends) allocator.free(part.first);
  EXPECT_EQ(allocator.allocate(kWhole.size_bytes, 1), kWhole.address);
  EXPECT_EQ(allocator.allocate(1, 1), std::nullopt);
}

TEST(Heap, RefusesWhatDoesNotFitAndReusesWhatIsFreed) {
  Heap heap;
  EXPECT_FALSE(heap.allocate(UINT64_MAX));
  Heap::Block whole = heap.allocate(heap.size_bytes());
  ASSERT_TRUE(whole);
  EXPECT_FALSE(heap.allocate(1));
  whole = {};
  EXPECT_TRUE(heap.allocate(1));
}

TEST(Heap, FreeingOrZeroingABlockLeavesItsNeighboursAlone) {
  Heap heap;
  std::array<Heap::Block, 3> blocks = {heap.allocate(300), heap.allocate(kMiB + 300), heap.allocate(300)};
  const auto holds = [](const Heap::Block& block, char value) {
    const char* bytes = pointer_to<char>(block.address());
    return std::all_of(bytes, bytes + block.size_bytes(), [&](char byte) { return byte == value; });
  };
  for (const Heap::Block& block : blocks) std::memset(pointer_to<void>(block.address()), 7, block.size_bytes());
  blocks[1].zero();
  EXPECT_TRUE(holds(blocks[1], 0));
  blocks[1] = {};
  EXPECT_TRUE(holds(blocks[0], 7));
  EXPECT_TRUE(holds(blocks[2], 7));
}

#ifndef TACHYLITE_SANITIZED  // A sanitizer's own memory is past any such limit.
TEST(Heap, SeveralFitUnderAnAddressSpaceLimit) {
  const auto make_heaps = [] {
    const rlimit limit = {1024 * kMiB, 1024 * kMiB};
    setrlimit(RLIMIT_AS, &limit);
    std::array<Heap, 4> heaps;
    std::_Exit(std::ranges::all_of(heaps, [](Heap& heap) { return static_cast<bool>(heap.allocate(16 * kMiB)); }) ? 0
                                                                                                                  : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(make_heaps(), testing::ExitedWithCode(0), "");
}
#endif

class Queues : public testing::Test {
 protected:
  static TimelinePoint new_point(uint64_t value = 1) { return {std::make_shared<Timeline>(0), value}; }

  static void submit(Queue& queue, Submission submission) {
    queue.start();
    queue.submit({std::move(submission)});
  }

  WaitResult wait(const TimelinePoint& point, uint64_t timeout_ns = Monitor::kForever) {
    return synchronizer_.wait_on_host([&] { return point.reached(); }, timeout_ns);
  }

  Device device_{find_target("host"), {}};
  Synchronizer synchronizer_{device_};
  Queue first_{device_, synchronizer_};
  Queue second_{device_, synchronizer_};
};

TEST_F(Queues, RunAStreamThatSpansManyBlocksInOrder) {
  std::vector<uint32_t> words(5001);
  CommandStream stream;
  for (const uint32_t seed : {5U, 9U}) {
    stream.clear(false);
    const std::vector<uint32_t> large(40000, seed);
    const auto data = stream.copy(large.data(), large.size() * 4);
    stream.append(command::CopyBuffer{address_of(&data[data.size() - 4]), address_of(words.data()), 4});
    for (size_t index = 1; index < words.size(); ++index) {
      stream.append(command::CopyBuffer{address_of(&words[index - 1]), address_of(&words[index]), 4});
    }
    submit(first_, {.streams = {&stream}});
    ASSERT_EQ(first_.wait_idle(), WaitResult::reached);
    EXPECT_EQ(words.back(), seed);
  }
}

TEST_F(Queues, MayWaitBeforeTheSignalIsSubmitted) {
  const TimelinePoint between = new_point(5);
  const TimelinePoint done = new_point();
  submit(first_, {.waits = {between}, .signals = {done}});
  submit(second_, {.signals = {{between.timeline, 4}}});
  ASSERT_EQ(second_.wait_idle(), WaitResult::reached);
  EXPECT_EQ(wait(done, 1000000), WaitResult::timed_out);
  submit(second_, {.signals = {between}});
  EXPECT_EQ(wait(done), WaitResult::reached);
}

TEST_F(Queues, AFailureLosesTheDeviceAndEndsEveryWait) {
  const TimelinePoint never = new_point();
  const TimelinePoint done = new_point();
  submit(first_, {.waits = {never}, .signals = {done}});
  testing::internal::CaptureStderr();
  submit(second_, {.action = [] { throw DeviceFault("a wild address"); }});
  EXPECT_EQ(wait(done), WaitResult::device_lost);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "tachylite: the device is lost: a wild address\n");
  EXPECT_EQ(first_.wait_idle(), WaitResult::device_lost);
  EXPECT_FALSE(done.reached());
}

TEST_F(Queues, CanBeDestroyedWhileWaiting) {
  {
    Queue queue(device_, synchronizer_);
    submit(queue, {.waits = {new_point()}});
  }
  EXPECT_TRUE(synchronizer_.lost());
}

TEST(Queries, WriteOnlyWhatTheFlagsAskFor) {
  std::array<Query, 2> queries;
  queries[0].values[0] = queries[1].values[0] = 0x100000002;
  queries[0].available = 1;
  const auto results = [&](VkQueryResultFlags flags) {
    std::array<uint32_t, 4> words = {9, 9, 9, 9};
    EXPECT_FALSE(write_query_results(queries, reinterpret_cast<std::byte*>(words.data()), 8, flags));
    return words;
  };
  using Words = std::array<uint32_t, 4>;
  EXPECT_EQ(results(0), (Words{2, 9, 9, 9}));
  EXPECT_EQ(results(VK_QUERY_RESULT_64_BIT), (Words{2, 1, 9, 9}));
  EXPECT_EQ(results(VK_QUERY_RESULT_WITH_AVAILABILITY_BIT), (Words{2, 1, 9, 0}));
  EXPECT_EQ(results(VK_QUERY_RESULT_PARTIAL_BIT), (Words{2, 9, 0, 9}));
}

}  // namespace
}  // namespace tachylite::runtime
