// Allocations that do not go through Vulkan's callbacks: the containers', the compiler's and LLVM's.
#include <execinfo.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "tests/reliability/allocation/failing_malloc.h"
#include "tests/reliability/scenes/scenes.h"

namespace tachylite::reliability {
namespace {

using Scene = Words (*)(const support::Device&);

enum Outcome { kRight = 0, kRefused = 10, kWrong = 11 };

/// LLVM's requests come in another order on each run, so a crash may not come again.
void show_callers(int number) {
  void* callers[32];
  backtrace_symbols_fd(callers, backtrace(callers, std::size(callers)), STDOUT_FILENO);
  _exit(128 + number);
}

/// Gives a status of `waitpid`. The driver's messages are dropped.
int run_in_child(Scene scene, const Words& expected, uint64_t first, uint64_t last) {
  const pid_t child = fork();
  if (child != 0) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }
  alarm(120);
  for (const int number : {SIGALRM, SIGABRT, SIGSEGV}) std::signal(number, show_callers);
  close(STDERR_FILENO);
  refuse_requests(first, last);
  try {
    const bool is_right = scene(open_device()) == expected;
    _exit(is_right ? kRight : kWrong);
  } catch (const support::VulkanError&) {
    _exit(kRefused);
  }
}

/// Memory runs out at one place after another: in turn for a moment, and for good. Counts the trials that end
/// in neither the right result nor an error.
size_t count_crashes(Scene scene, const char* tier, size_t quick_trials, size_t full_trials) {
  setenv("TACHYLITE_THREADS", "1", 1);
  setenv("TACHYLITE_TIER", tier, 1);
  const Words expected = scene(open_device());
  start_census();
  scene(open_device());
  const std::vector<uint64_t> places = finish_census();

  const size_t trials = std::min(is_full_size() ? full_trials : quick_trials, places.size());
  size_t refused = 0;
  size_t crashes = 0;
  for (size_t trial = 0; trial < trials; ++trial) {
    const uint64_t first = places[trial * places.size() / trials];
    const uint64_t last = trial % 2 == 0 ? first : UINT64_MAX;
    const int status = run_in_child(scene, expected, first, last);
    const bool was_refused = WIFEXITED(status) && WEXITSTATUS(status) == kRefused;
    refused += was_refused ? 1 : 0;
    if (status == kRight || was_refused) continue;
    ++crashes;
    std::cout << "status " << status << " with requests " << first << " to " << last << '\n';
  }
  std::cout << trials << " of " << places.size() << " places tried, " << refused << " errors\n";
  EXPECT_GT(refused, trials / 2);
  return crashes;
}

Words compute(const support::Device& device) { return compute_numbers(device); }
Words trace(const support::Device& device) { return trace_rays(device, 20); }

TEST(OutOfMemory, Computing) { EXPECT_EQ(count_crashes(compute, "direct", 40, 1000), 0); }
TEST(OutOfMemory, Drawing) { EXPECT_EQ(count_crashes(draw_triangles, "interpreter", 40, 1000), 0); }
TEST(OutOfMemory, Tracing) { EXPECT_EQ(count_crashes(trace, "interpreter", 40, 1000), 0); }

// The driver makes sure of room before it calls LLVM. This is the second defence.
TEST(OutOfMemory, InLlvm) { EXPECT_EQ(count_crashes(compute, "jit", 20, 10'000), 0); }

}  // namespace
}  // namespace tachylite::reliability
