// The timing model, on programs whose cycles can be worked out from its rules.
#include "hw/libresoc/timing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "hw/libresoc/object.h"

namespace tachylite::libresoc {
namespace {

sim::MachineModel parse_machine_model(std::string_view json) {
  return sim::parse_machine_model(json, default_machine());
}

/// VL is 16, r3 enables four elements, and r5 points at memory.
void run_job(sim::TimingModel& model, std::string_view text, std::string_view name = "job") {
  std::vector<std::byte> bytes(1 << 16);
  State state;
  state.set_lengths(16, 16);
  state.gpr[3] = 0x1111;
  state.gpr[5] = 0x10000;
  TimedJob job(model, name);
  EXPECT_EQ(
      run(Program(assemble(text).code), state, {{{0x10000, bytes.size(), bytes.data()}}}, {.observer = &job}).message,
      "");
}

uint64_t cycles(std::string_view machine, std::string_view text) {
  sim::TimingModel model(parse_machine_model(machine));
  run_job(model, text);
  return model.cycles();
}

TEST(Timing, AVectorTakesItsLengthOverTheLanes) {
  const char* two = "sv.add *32,*48,*64; sv.add *80,*48,*64";
  EXPECT_EQ(cycles(R"({"lanes": 1})", two), 32);
  EXPECT_EQ(cycles(R"({"lanes": 4})", two), 8);
  EXPECT_EQ(cycles(R"({"lanes": 64})", two), 2);
  EXPECT_EQ(cycles(R"({"lanes": 4})", "sv.add/w=32 *32,*48,*64"), 2);
  EXPECT_EQ(cycles(R"({"lanes": 4})", "sv.add/m=r3 *32,*48,*64"), 4);
  EXPECT_EQ(cycles(R"({"lanes": 4, "skips_masked_elements": true})", "sv.add/m=r3 *32,*48,*64"), 1);
}

TEST(Timing, AnInstructionWaitsForItsSourcesAndForIssue) {
  EXPECT_EQ(cycles(R"({"latency": {"float": 5}})", "fadd 1,2,3; fadd 4,1,1"), 10);
  EXPECT_EQ(cycles(R"({"issue_width": 1})", "li 6,1; li 7,1; li 8,1; li 9,1"), 4);
  EXPECT_EQ(cycles(R"({"issue_width": 4})", "li 6,1; li 7,1; li 8,1; li 9,1"), 1);
  // The sum starts when the first four products are ready, at cycle 3.
  EXPECT_EQ(cycles("{}", "sv.mulld *32,*48,*64; sv.add *80,*32,*32"), 7);
  EXPECT_EQ(cycles("{}", "sv.fadd/mr 1,1,*32"), 16 * 4);
  EXPECT_EQ(cycles(R"({"latency": {"branch": 7}})", "b 8; nop; li 6,1"), 8);
}

TEST(Timing, CachesCountLines) {
  sim::TimingModel model(parse_machine_model(R"({"l1": {"size_bytes": 128, "ways": 2}})"));
  // 128 bytes are two lines, and the L1 holds two.
  run_job(model, "sv.ld *32,0(5); sv.ld *32,0(5); sv.ld *32,128(5); sv.ld *32,0(5)");
  EXPECT_EQ(model.total().cache_accesses, 8);
  EXPECT_EQ(model.total().l1_misses, 6);
  EXPECT_EQ(model.total().l2_misses, 4);
  EXPECT_EQ(cycles(R"({"memory_latency": 50})", "ld 6,0(5); ldx 7,5,6"), (1 + 50) + (1 + 2));
}

TEST(Timing, JobsShareTheCores) {
  sim::TimingModel model(parse_machine_model(R"({"cores": 2})"));
  for (const char* name : {"a", "b", "b"}) run_job(model, "sv.add/m=r3 *32,*48,*64", name);
  EXPECT_EQ(model.cycles(), 8);
  const sim::Counters counters = model.by_name().at("b");
  EXPECT_EQ(counters.jobs, 2);
  EXPECT_EQ(counters.busy_cycles, 8);
  EXPECT_EQ(counters.element_operations, 8);
  EXPECT_EQ(counters.masked_off_elements, 24);
}

TEST(Timing, AWrongMachineIsRefused) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{", "it is not JSON"},
           {R"({"cores": )" + std::string(200000, '[') + std::string(200000, ']') + "}", "nested too deeply"},
           {"[]", "the machine must be an object"},
           {R"({"lane": 4})", "there is no key \"lane\"; the keys there are"},
           {R"({"lanes": 0})", "lanes must be a whole number from 1 to 256, not 0"},
           {R"({"latency": {"float": "4"}})", "latency/float must be a whole number"},
           {R"({"l1": {"size_bytes": 1000}})", "l1/size_bytes must be a multiple of"},
           {R"({"skips_masked_elements": 1})", "must be true or false"},
           {R"({"version": 2})", "version 2 is not known"}}) {
    const std::string& json = text;
    EXPECT_THAT([&] { parse_machine_model(json); }, testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace tachylite::libresoc
