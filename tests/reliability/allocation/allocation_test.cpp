// Allocations that do not go through Vulkan's callbacks: the containers', the compiler's and LLVM's.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "tests/reliability/allocation/failing_malloc.h"
#include "tests/reliability/scenes/scenes.h"

namespace tachylite::reliability {
namespace {

using Scene = Words (*)(const support::Device&);

enum Outcome { kRight = 0, kRefused = 10, kWrong = 11 };

/// Gives a status of `waitpid`. The driver's messages are dropped, unless a test is run with SHOW_MESSAGES.
int run_in_child(Scene scene, const Words& expected, uint64_t first, uint64_t last) {
  const pid_t child = fork();
  if (child != 0) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }
  alarm(120);
  if (std::getenv("SHOW_MESSAGES") == nullptr) close(STDERR_FILENO);
  refuse_requests(first, last);
  try {
    const bool is_right = scene(open_device()) == expected;
    _exit(is_right ? kRight : kWrong);
  } catch (const support::VulkanError&) {
    _exit(kRefused);
  }
}

/// Memory runs out at one place after another: in turn for a moment, and for good.
void expect_result_or_error(Scene scene, const char* tier, size_t quick_trials, size_t full_trials) {
  setenv("TACHYLITE_THREADS", "1", 1);
  setenv("TACHYLITE_TIER", tier, 1);
  const Words expected = scene(open_device());
  start_census();
  scene(open_device());
  const std::vector<uint64_t> places = finish_census();

  const size_t trials = std::min(is_full_size() ? full_trials : quick_trials, places.size());
  size_t refused = 0;
  for (size_t trial = 0; trial < trials; ++trial) {
    const uint64_t first = places[trial * places.size() / trials];
    const uint64_t last = trial % 2 == 0 ? first : UINT64_MAX;
    const int status = run_in_child(scene, expected, first, last);
    const bool was_refused = WIFEXITED(status) && WEXITSTATUS(status) == kRefused;
    refused += was_refused ? 1 : 0;
    EXPECT_TRUE(status == kRight || was_refused) << "status " << status << " with requests " << first << " to " << last;
  }
  std::printf("%zu of %zu places tried, %zu errors\n", trials, places.size(), refused);
  EXPECT_GT(refused, trials / 2);
}

Words compute(const support::Device& device) { return compute_numbers(device); }
Words trace(const support::Device& device) { return trace_rays(device, 20); }

TEST(OutOfMemory, Computing) { expect_result_or_error(compute, "direct", 40, 1000); }
TEST(OutOfMemory, Drawing) { expect_result_or_error(draw_triangles, "interpreter", 40, 1000); }
TEST(OutOfMemory, Tracing) { expect_result_or_error(trace, "interpreter", 40, 1000); }
TEST(OutOfMemory, InLlvm) { expect_result_or_error(compute, "jit", 20, 400); }

}  // namespace
}  // namespace tachylite::reliability
