// Many threads, many devices and many frames.
#include <gtest/gtest.h>
#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>

#include "tests/reliability/scenes/scenes.h"

namespace tachylite::reliability {
namespace {

using support::Device;

/// The scenes all use one queue, and Vulkan has the application take turns at it.
VkResult submit_in_turn(VkQueue queue, uint32_t count, const VkSubmitInfo* submissions, VkFence fence) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto submit =
      reinterpret_cast<PFN_vkQueueSubmit>(vkGetInstanceProcAddr(volkGetLoadedInstance(), "vkQueueSubmit"));
  return submit(queue, count, submissions, fence);
}

TEST(Stress, SixteenThreadsMakePipelinesRecordAndSubmit) {
  constexpr uint32_t kSeeds = 5;
  const uint32_t rounds = is_full_size() ? 30 : 3;
  setenv("TACHYLITE_THREADS", "4", 1);
  setenv("TACHYLITE_TIER", "auto", 1);
  const Device device = open_device();
  const auto cache =
      device.create(vkCreatePipelineCache, vkDestroyPipelineCache, {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
  const auto render = [&](uint32_t job, VkPipelineCache shared) {
    if (job < kSeeds) return compute_numbers(device, job, shared);
    return job == kSeeds ? draw_triangles(device) : trace_rays(device);
  };
  std::vector<Words> expected(kSeeds + 2);
  for (uint32_t job = 0; job < expected.size(); ++job) expected[job] = render(job, VK_NULL_HANDLE);

  vkQueueSubmit = submit_in_turn;
  std::vector<std::jthread> threads(16);
  for (uint32_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (uint32_t round = 0; round < rounds; ++round) {
        const uint32_t job = (thread + 3 * round) % expected.size();
        EXPECT_TRUE(render(job, cache) == expected[job]) << "job " << job << " on thread " << thread;
      }
    });
  }
}

struct Usage {
  int64_t resident_bytes = 0;
  int64_t mapped_bytes = 0;
  int64_t allocated_bytes = 0;
  int64_t files = 0;
};

Usage usage() {
  Usage now;
  std::ifstream("/proc/self/statm") >> now.mapped_bytes >> now.resident_bytes;
  now.mapped_bytes *= sysconf(_SC_PAGESIZE);
  now.resident_bytes *= sysconf(_SC_PAGESIZE);
  now.allocated_bytes = static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
  now.files = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  return now;
}

/// The first tenth of the rounds may fill caches and pools.
template <typename Round>
void expect_flat_usage(uint32_t count, Round round) {
  for (uint32_t index = 0; index < count / 10; ++index) round();
  const Usage before = usage();
  for (uint32_t index = count / 10; index < count; ++index) round();
  const Usage after = usage();
  std::printf("%u rounds: resident %+ld KiB, mapped %+ld KiB, allocated %+ld bytes\n", count,
              (after.resident_bytes - before.resident_bytes) / 1024, (after.mapped_bytes - before.mapped_bytes) / 1024,
              after.allocated_bytes - before.allocated_bytes);
  EXPECT_EQ(after.files, before.files);
#ifndef TACHYLITE_SANITIZED  // A sanitizer holds on to what is freed, and finds leaks itself.
  EXPECT_LT(after.allocated_bytes - before.allocated_bytes, 64 << 10);
  EXPECT_LT(after.resident_bytes - before.resident_bytes, 4 << 20);
  // The C library may reserve 64 MiB more for a thread, or keep its stack.
  EXPECT_LT(after.mapped_bytes - before.mapped_bytes, 256 << 20);
#endif
}

TEST(Stress, LoadingUsingAndUnloadingLeavesNothing) {
  setenv("TACHYLITE_THREADS", "2", 1);
  setenv("TACHYLITE_TIER", "interpreter", 1);
  const Words expected = compute_numbers(open_device());
  uint32_t round = 0;
  expect_flat_usage(is_full_size() ? 1000 : 40, [&] {
    setenv("TACHYLITE_TIER", round++ % 20 == 0 ? "jit" : "interpreter", 1);
    ASSERT_TRUE(compute_numbers(open_device()) == expected);
  });
}

TEST(Stress, FramesTakeNoMoreMemory) {
  setenv("TACHYLITE_THREADS", "2", 1);
  setenv("TACHYLITE_TIER", "jit", 1);
  const Device device = open_device();
  const Canvas canvas(device, 16);
  canvas.draw(4);
  const Words expected = canvas.pixels();
  expect_flat_usage(is_full_size() ? 100'000 : 3000, [&] { canvas.draw(4); });
  EXPECT_TRUE(canvas.pixels() == expected);
}

}  // namespace
}  // namespace tachylite::reliability
