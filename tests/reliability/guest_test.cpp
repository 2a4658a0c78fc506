// The driver in a process that has its own floating-point mode, signals and way of ending.
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <thread>

#include "tests/reliability/scenes/scenes.h"

namespace tachylite::reliability {
namespace {

using support::Device;

std::vector<Words> render_all(const Device& device) {
  return {compute_numbers(device), draw_triangles(device), trace_rays(device)};
}

TEST(FloatMode, ChangesNoResultAndIsKept) {
  constexpr unsigned kDenormalsAreZero = 0x40;
  setenv("TACHYLITE_THREADS", "3", 1);
  const unsigned usual = _mm_getcsr();
  const std::vector<Words> expected = render_all(open_device());
  for (const unsigned rounding : {_MM_ROUND_UP, _MM_ROUND_TOWARD_ZERO}) {
    // Any arithmetic in this mode would trap. The loader does a little, so the device is made with the traps masked.
    const unsigned mode = rounding | _MM_FLUSH_ZERO_ON | kDenormalsAreZero;
    _mm_setcsr(mode | _MM_MASK_MASK);
    const Device device = open_device();
    _mm_setcsr(mode);
    const std::vector<Words> actual = render_all(device);
    const unsigned afterwards = _mm_getcsr();
    _mm_setcsr(usual);
    EXPECT_EQ(afterwards, mode);
    EXPECT_TRUE(actual == expected) << "with MXCSR " << std::hex << mode;
  }
}

class Process : public testing::Test {
 protected:
  Process() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    setenv("TACHYLITE_THREADS", "3", 1);
    setenv("TACHYLITE_TIER", "jit", 1);
    setenv("TACHYLITE_TIME_LIMIT", "1000", 1);
  }
  ~Process() override { unsetenv("TACHYLITE_TIME_LIMIT"); }
};

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number < SIGSYS + 1; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

TEST_F(Process, KeepsItsSignalHandlers) {
  const auto crash_after_using_the_driver = [] {
    std::signal(SIGSEGV, [](int) { _exit(42); });
    const auto before = signal_handlers();
    const Device device = open_device();
    compute_numbers(device);
    if (signal_handlers() != before) _exit(1);
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 0;
  };
  EXPECT_EXIT(crash_after_using_the_driver(), testing::ExitedWithCode(42), "");
}

TEST_F(Process, GetsASignalThatItBlocksOnlyLater) {
  const auto wait_for_termination = [] {
    const Device device = open_device();
    compute_numbers(device);
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
    kill(getpid(), SIGTERM);
    _exit(sigwaitinfo(&awaited, nullptr));
  };
  EXPECT_EXIT(wait_for_termination(), testing::ExitedWithCode(SIGTERM), "");
}

/// As SELinux and systemd's MemoryDenyWriteExecute do. Threads that start later inherit it.
bool forbid_making_memory_executable() {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
                         BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
                         BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(rules), rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST_F(Process, MayForbidMachineCode) {
  const auto draw_enough_to_want_some = [] {
    const auto draw = [] {
      const Device device = open_device();
      const Canvas canvas(device, 128);
      for (int frame = 0; frame < 3; ++frame) canvas.draw(40);
      return canvas.pixels();
    };
    const Words expected = draw();
    setenv("TACHYLITE_TIER", "auto", 1);
    _exit(forbid_making_memory_executable() && draw() == expected ? 0 : 1);
  };
  EXPECT_EXIT(draw_enough_to_want_some(), testing::ExitedWithCode(0), "may not make memory executable");
}

TEST_F(Process, MayExitWhileTheDriverCompiles) {
  const auto exit_in_the_middle = [] {
    // Handlers run in reverse order, so this one gives the driver's threads time after any of its own.
    std::atexit([] { std::this_thread::sleep_for(std::chrono::milliseconds(300)); });
    const Device device = open_device();
    compute_numbers(device);
    vkWaitForFences = [](VkDevice, uint32_t, const VkFence*, VkBool32, uint64_t) -> VkResult { std::exit(0); };
    compute_numbers(device, 1);
  };
  EXPECT_EXIT(exit_in_the_middle(), testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace tachylite::reliability
