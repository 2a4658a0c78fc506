#include <gtest/gtest.h>
#include <xmmintrin.h>

#include <map>

#include "base/error.h"
#include "base/settings.h"
#include "base/thread_pool.h"

namespace tachylite {
namespace {

Settings settings_from(const std::map<std::string, std::string>& variables) {
  return read_settings(
      [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
}

std::string error_from(const std::map<std::string, std::string>& variables) {
  try {
    settings_from(variables);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Settings, ReadsEachVariable) {
  const Settings settings = settings_from(
      {{"TACHYLITE_THREADS", "3"}, {"TACHYLITE_TIER", "jit"}, {"TACHYLITE_DEBUG", "validate,skip=copy_prop"}});
  EXPECT_EQ(settings.threads, 3u);
  EXPECT_EQ(settings.tier, Tier::jit);
  EXPECT_TRUE(settings.debug.validate);
  EXPECT_EQ(settings.debug.skip, std::vector<std::string>{"copy_prop"});
}

TEST(Settings, CapsTheInstructionSet) {
  EXPECT_EQ(settings_from({}).instruction_set_cap, InstructionSet::avx512);
  EXPECT_EQ(settings_from({{"TACHYLITE_INSTRUCTION_SET", "avx2"}}).instruction_set_cap, InstructionSet::avx2);
  EXPECT_EQ(settings_from({{"TACHYLITE_INSTRUCTION_SET", "sse2"}}).instruction_set_cap, InstructionSet::sse2);
  EXPECT_EQ(settings_from({{"TACHYLITE_DEBUG", "baseline-cpu"}}).instruction_set_cap, InstructionSet::sse2);
  EXPECT_EQ(best_instruction_set(InstructionSet::sse2), InstructionSet::sse2);
  EXPECT_TRUE(error_from({{"TACHYLITE_INSTRUCTION_SET", "neon"}}).ends_with("sse2, avx2 or avx512"));
}

TEST(Settings, ReportsAnotherIdentityOnlyWhenAsked) {
  EXPECT_EQ(settings_from({}).reported_conformance, (std::array<uint8_t, 4>{}));
  EXPECT_EQ(settings_from({}).reported_device_type, DeviceType::cpu);
  const Settings settings =
      settings_from({{"TACHYLITE_REPORT_CONFORMANCE", "1.3.0.12"}, {"TACHYLITE_REPORT_DEVICE_TYPE", "discrete"}});
  EXPECT_EQ(settings.reported_conformance, (std::array<uint8_t, 4>{1, 3, 0, 12}));
  EXPECT_EQ(settings.reported_device_type, DeviceType::discrete_gpu);
  for (const std::string version : {"1", "1.3.0.", "1.3.0.0.0", "1.3.0.256", "1,3,0,0", ".1.3.0"}) {
    EXPECT_TRUE(error_from({{"TACHYLITE_REPORT_CONFORMANCE", version}}).ends_with("such as 1.3.0.0")) << version;
  }
  EXPECT_TRUE(error_from({{"TACHYLITE_REPORT_DEVICE_TYPE", "gpu"}}).ends_with("discrete, virtual or other"));
}

TEST(Settings, NamesAWrongValueAndTheValidOnes) {
  EXPECT_EQ(error_from({{"TACHYLITE_TIER", "fast"}}),
            "TACHYLITE_TIER cannot be \"fast\"; it takes auto, jit, direct or interpreter");
  for (const std::string threads : {"0", "-1", "2x", "5000"}) {
    EXPECT_EQ(error_from({{"TACHYLITE_THREADS", threads}}),
              "TACHYLITE_THREADS cannot be \"" + threads + "\"; it takes 1 to 1024");
  }
  EXPECT_TRUE(error_from({{"TACHYLITE_DEBUG", "ir,nope"}}).starts_with("TACHYLITE_DEBUG has no flag \"nope\""));
}

TEST(ThreadPool, RunsEachIndexOnceForConcurrentCallers) {
  ThreadPool pool(4);
  const auto count_visits = [&] {
    for (int round = 0; round < 50; ++round) {
      std::vector<int> visits(257);
      pool.parallel_for(257, [&](uint32_t index, uint32_t slot) { visits[index] += slot < 4 ? 1 : 100; });
      EXPECT_EQ(visits, std::vector<int>(257, 1));
    }
  };
  const std::jthread other(count_visits);
  count_visits();
}

TEST(ThreadPool, RethrowsATasksException) {
  ThreadPool pool(3);
  EXPECT_THROW(pool.parallel_for(100, [](uint32_t index, uint32_t) { fail("task {}", index); }), Error);
}

TEST(ThreadPool, IgnoresAndRestoresTheCallersFloatMode) {
  const StandardFloatMode restore_at_end;
  _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
  ThreadPool pool(2);
  pool.parallel_for(64, [](uint32_t, uint32_t) { EXPECT_EQ(_MM_GET_ROUNDING_MODE(), unsigned{_MM_ROUND_NEAREST}); });
  EXPECT_EQ(_MM_GET_ROUNDING_MODE(), unsigned{_MM_ROUND_UP});
}

}  // namespace
}  // namespace tachylite
