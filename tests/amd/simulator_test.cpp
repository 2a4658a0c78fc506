// What clang's kernels do not reach: waits, faults, lanes, modes, and arithmetic at the ends of its range.
#include "hw/amd/simulator.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "hw/amd/timing.h"
#include "hw/amd/trace.h"
#include "tests/amd/samples.h"

namespace tachylite::amd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint64_t kAddress = 0x10000;

/// v0 is the lane's number and v1 four times that. s[0:3] is a resource of 256 words that hold their own numbers.
struct Machine {
  explicit Machine(const std::string& text, unsigned wave_size = 32, unsigned waves = 1)
      : program(llvm_assemble(text + "\ns_endpgm", wave_size), wave_size), workgroup(program, waves, 256) {
    std::iota(words.begin(), words.end(), 0);
    start();
  }

  void start() {
    workgroup.restart();
    uint32_t item = 0;
    for (Wave& each : workgroup.waves()) {
      std::ranges::copy(std::array<uint32_t, 4>{kAddress, 0, 1024, kRawBufferFlags}, each.s.begin());
      for (unsigned lane = 0; lane < each.size; ++lane) each.v(1)[lane] = 4 * (each.v(0)[lane] = item++);
    }
  }
  sim::Outcome run(const RunOptions& options = {}) {
    return amd::run(workgroup, {{{kAddress, 1024, reinterpret_cast<std::byte*>(words.data())}}}, options);
  }
  Wave& wave() { return workgroup.waves()[0]; }

  Program program;
  Workgroup workgroup;
  std::array<uint32_t, 256> words{};
};

std::string message_of(const std::string& text) { return Machine(text).run().message; }

/// Some lanes of v2.
std::vector<uint32_t> result_of(const std::string& text, std::initializer_list<unsigned> lanes,
                                unsigned wave_size = 32) {
  Machine machine("v_mov_b32 v2, 99\n" + text, wave_size);
  EXPECT_EQ(machine.run().message, "");
  std::vector<uint32_t> values;
  for (const unsigned lane : lanes) values.push_back(machine.wave().v(2)[lane]);
  return values;
}

TEST(Waits, ARegisterMayNotBeUsedBeforeItsWait) {
  const std::string loads = "global_load_dword v2, v1, s[0:1]\nglobal_load_dword v3, v1, s[0:1]\n";
  EXPECT_EQ(message_of(loads + "v_mov_b32 v4, v2"),
            "v2 is read before an s_waitcnt vmcnt for its load (0x0: global_load_dword v2, v1, s[0:1]), at 0x10: "
            "v_mov_b32_e32 v4, v2");
  EXPECT_EQ(message_of(loads + "s_waitcnt vmcnt(1)\nv_mov_b32 v4, v2"), "");
  EXPECT_THAT(message_of(loads + "s_waitcnt vmcnt(1)\nv_mov_b32 v4, v3"), HasSubstr("v3 is read"));
  EXPECT_THAT(message_of(loads + "s_waitcnt lgkmcnt(0)\nv_mov_b32 v2, 0"), HasSubstr("v2 is written"));
  EXPECT_THAT(message_of(loads + "ds_read_b32 v2, v1"), HasSubstr("v2 is written"));
  EXPECT_EQ(message_of(loads + loads + "v_mov_b32 v66, v67"), "");
  // Stores have a counter of their own.
  EXPECT_THAT(message_of(loads + "global_store_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(1)\nv_mov_b32 v4, v3"),
              HasSubstr("v3 is read"));
  EXPECT_EQ(message_of("s_mov_b32 exec_lo, 1\n" + loads + "s_mov_b32 exec_lo, 2\nv_mov_b32 v2, 0"), "");
}

TEST(Waits, ScalarLoadsReturnInAnyOrderAndFlatLoadsInBothCounters) {
  const std::string loads = "s_load_dword s4, s[0:1]\nds_read_b32 v2, v1\nds_write_b32 v1, v0\ns_waitcnt lgkmcnt(1)\n";
  EXPECT_EQ(message_of(loads + "v_mov_b32 v3, v2"), "");
  EXPECT_THAT(message_of(loads + "v_mov_b32 v3, s4"), HasSubstr("s4 is read before an s_waitcnt lgkmcnt"));
  EXPECT_THAT(message_of("v_mov_b32 v2, s0\nflat_load_dword v4, v[2:3]\ns_waitcnt vmcnt(0)\nv_not_b32 v4, v4"),
              HasSubstr("lgkmcnt"));
}

TEST(Faults, NameTheCauseAndTheInstruction) {
  const sim::Outcome stray = Machine("s_nop 0\nglobal_store_dword v1, v0, s[0:1] offset:1000").run();
  EXPECT_EQ(
      stray.message,
      "a store of 4 bytes at 0x10400, which is outside memory, at 0x4: global_store_dword v1, v0, s[0:1] offset:1000");
  EXPECT_EQ(stray.stray_address, 0x10400);
  EXPECT_THAT(message_of(".long 0xffffffff"), HasSubstr("not simulated, at 0x0: .long 0xffffffff"));
  EXPECT_THAT(message_of("s_branch 100"), HasSubstr("where no instruction starts, at 0x0: s_branch 100"));
  EXPECT_THAT(message_of("s_branch 1"), HasSubstr("past the end of the code"));
  EXPECT_THAT(message_of("scratch_load_dword v2, v1, off"), HasSubstr("past the lane's 0 bytes"));
  EXPECT_THAT(message_of("global_atomic_add v1, v0, s[0:1] offset:2"), HasSubstr("not aligned"));
  EXPECT_EQ(Machine("s_branch -1").run({.instruction_budget = 50000}).message,
            "the instruction budget is spent, at 0x0: s_branch -1");
}

TEST(Memory, BuffersAndLdsReadZeroOutOfBounds) {
  EXPECT_THAT(result_of("buffer_load_dwordx2 v[1:2], v1, s[0:3], 8 offen offset:1000", {0, 2, 3}),
              ElementsAre(253, 255, 0));
  EXPECT_THAT(result_of("s_buffer_load_dwordx2 s[4:5], s[0:3], 1020\ns_waitcnt 0\nv_add_nc_u32 v2, s4, s5", {0}),
              ElementsAre(255));
  EXPECT_THAT(result_of("ds_write_b32 v1, v0 offset:248\nds_read_b32 v2, v1 offset:248", {1, 2}), ElementsAre(1, 0));
}

TEST(Workgroups, WavesMeetAtBarriersAndStopAtTraps) {
  Machine machine("ds_write_b32 v1, v0\ns_waitcnt 0\ns_barrier\nv_xor_b32 v1, 128, v1\nds_read_b32 v2, v1\ns_trap 7",
                  32, 2);
  for (const uint32_t other : {32, 0}) {
    const sim::Outcome outcome = machine.run();
    EXPECT_EQ(outcome.stop, sim::Stop::system_call);
    EXPECT_EQ(outcome.level, 7);
    EXPECT_EQ(machine.workgroup.current().v(2)[5], other + 5);
  }
  EXPECT_EQ(machine.run().stop, sim::Stop::finished);
}

TEST(Workgroups, AWaveThatSpinsLetsTheOthersRun) {
  Machine machine(
      "ds_write_b32 v1, v0\nspin: ds_read_b32 v2, v3 offset:252\ns_waitcnt 0\nv_cmp_eq_u32 vcc_lo, 0, "
      "v2\ns_cbranch_vccnz spin",
      32, 2);
  EXPECT_EQ(machine.run({.instruction_budget = 100000}).message, "");
}

TEST(Lanes, DppAndPermutationsFollowTheManual) {
  EXPECT_THAT(result_of("v_mov_b32 v2, v0 quad_perm:[3,2,1,0]", {0, 5}), ElementsAre(3, 6));
  EXPECT_THAT(result_of("v_mov_b32 v2, v0 row_shr:2", {1, 5, 17}), ElementsAre(99, 3, 99));
  EXPECT_THAT(result_of("v_mov_b32 v2, v0 row_shl:2 bound_ctrl:1", {1, 14}), ElementsAre(3, 0));
  EXPECT_THAT(result_of("v_mov_b32 v2, v0 row_ror:1 row_mask:9 bank_mask:1", {0, 4, 16, 49}, 64),
              ElementsAre(15, 99, 99, 48));
  EXPECT_THAT(
      result_of("s_mov_b32 exec_lo, 5\nv_mov_b32 v2, v0 row_xmask:1\nv_mov_b32 v2, v0 row_share:1 bank_mask:0", {0}),
      ElementsAre(99));
  EXPECT_THAT(result_of("s_mov_b32 exec_lo, 1\nv_mov_b32 v2, v0 row_half_mirror fi:1", {0}), ElementsAre(7));
  EXPECT_THAT(result_of("v_mov_b32 v2, v0 dpp8:[7,6,5,4,3,2,1,0]", {9}), ElementsAre(14));
  EXPECT_THAT(result_of("v_permlanex16_b32 v2, v0, -1, 0", {0, 8, 16, 32}, 64), ElementsAre(31, 16, 15, 63));
  EXPECT_THAT(result_of("ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,16)", {1, 33}, 64), ElementsAre(17, 49));
  EXPECT_THAT(result_of("ds_bpermute_b32 v2, v1, v0 offset:4", {0, 31, 63}, 64), ElementsAre(1, 0, 32));
  EXPECT_THAT(result_of("ds_permute_b32 v2, v1, v0 offset:4", {0, 1}), ElementsAre(31, 0));
  EXPECT_THAT(result_of("v_mbcnt_lo_u32_b32 v2, -1, 0\nv_mbcnt_hi_u32_b32 v2, 5, v2", {7, 33, 63}, 64),
              ElementsAre(7, 33, 34));
  EXPECT_THAT(result_of("v_readlane_b32 s4, v1, 9\nv_writelane_b32 v2, s4, 1", {0, 1}), ElementsAre(99, 36));
}

TEST(Modes, RoundAndFlush) {
  const std::string sum = "v_mov_b32 v3, 1\nv_add_f32 v2, 1.0, v3", twice = "v_mov_b32 v3, 1\nv_add_f32 v2, v3, v3";
  EXPECT_THAT(result_of(sum, {0}), ElementsAre(0x3f800000));
  EXPECT_THAT(result_of("s_round_mode 1\n" + sum, {0}), ElementsAre(0x3f800001));
  EXPECT_THAT(result_of(twice, {0}), ElementsAre(2));
  EXPECT_THAT(result_of("s_denorm_mode 12\n" + twice, {0}), ElementsAre(0));
  EXPECT_THAT(result_of("s_denorm_mode 0\nv_add_f32 v2, 1.0, 1.0 div:2", {0}), ElementsAre(0x3f800000));
}

/// The sequence that LLVM emits, on v[0:1] and v[2:3]. Singles use the first of each pair.
template <typename T, typename Bits>
void check_division() {
  const auto v = [](unsigned n) { return operand_text(vgpr(2 * n), sizeof(T) / 4); };
  Machine machine(fmt::format(R"(
      v_div_scale_f{0} {3}, null, {2}, {2}, {1}
      v_rcp_f{0} {4}, {3}
      v_fma_f{0} {5}, -{3}, {4}, 1.0
      v_fma_f{0} {4}, {5}, {4}, {4}
      v_div_scale_f{0} {5}, vcc_lo, {1}, {2}, {1}
      v_mul_f{0} {6}, {5}, {4}
      v_fma_f{0} {7}, -{3}, {6}, {5}
      v_fma_f{0} {6}, {7}, {4}, {6}
      v_fma_f{0} {3}, -{3}, {6}, {5}
      v_div_fmas_f{0} {3}, {3}, {4}, {6}
      v_div_fixup_f{0} {3}, {3}, {2}, {1})",
                              8 * sizeof(T), v(0), v(1), v(2), v(3), v(4), v(5), v(6)));
  Random random(1);
  constexpr unsigned kFraction = std::numeric_limits<T>::digits - 1,
                     kExponents = 2 * std::numeric_limits<T>::max_exponent;
  const auto draw = [&] {
    const unsigned near_end = random() % 60;
    const uint64_t exponent = std::array<uint64_t, 5>{
        0, near_end, kExponents - 1 - near_end / 8, kExponents / 2 + near_end / 8, random() % kExponents}[random() % 5];
    const uint64_t fraction =
        random() % 8 == 0 ? 0 : random() >> (64 - kFraction) >> (random() % 4 == 0 ? random() % kFraction : 0);
    return static_cast<Bits>(random() << (8 * sizeof(T) - 1) | exponent << kFraction | fraction);
  };
  for (unsigned round = 0; round < 2000; ++round) {
    machine.start();
    std::array<std::array<Bits, 32>, 2> operands{};
    for (unsigned n = 0; n < 64; ++n) {
      const uint64_t bits = operands[n % 2][n / 2] = draw();
      for (unsigned word = 0; word < 2; ++word)
        machine.wave().v(n % 2 * 2 + word)[n / 2] = static_cast<uint32_t>(bits >> 32 * word);
    }
    machine.run();
    for (unsigned lane = 0; lane < 32; ++lane) {
      const T a = std::bit_cast<T>(operands[0][lane]), b = std::bit_cast<T>(operands[1][lane]);
      const auto got = static_cast<Bits>(machine.wave().v(4)[lane] | uint64_t{machine.wave().v(5)[lane]} << 32);
      ASSERT_TRUE(std::isnan(a / b) ? std::isnan(std::bit_cast<T>(got)) : got == std::bit_cast<Bits>(a / b))
          << fmt::format("{:a} / {:a} gave {:a}, not {:a}", a, b, std::bit_cast<T>(got), a / b);
    }
  }
}

TEST(Arithmetic, TheStepsOfADivisionGiveIeeeQuotients) {
  check_division<float, uint32_t>();
  check_division<double, uint64_t>();
}

TEST(Arithmetic, ElementaryFunctionsAreWithinAnUlpOfLibms) {
  Machine machine("v_exp_f32 v2, v0\nv_log_f32 v3, |v0|\nv_sin_f32 v4, v0\nv_cos_f32 v5, v0\nv_rsq_f32 v6, |v0|");
  Random random(1);
  for (unsigned round = 0; round < 200; ++round) {
    machine.start();
    for (uint32_t& word : machine.wave().v(0)) {
      word = std::bit_cast<uint32_t>(
          std::ldexp(std::uniform_real_distribution<float>(-120, 120)(random), -static_cast<int>(random() % 20)));
    }
    machine.run();
    for (unsigned lane = 0; lane < 32; ++lane) {
      const double x = std::bit_cast<float>(machine.wave().v(0)[lane]), angle = 2 * std::numbers::pi * x;
      unsigned index = 2;
      for (const double wanted :
           {std::exp2(x), std::log2(std::abs(x)), std::sin(angle), std::cos(angle), 1 / std::sqrt(std::abs(x))}) {
        const auto got = std::bit_cast<float>(machine.wave().v(index++)[lane]);
        ASSERT_NEAR(got, wanted, std::abs(wanted) * 0x1p-23 + (index > 4 ? 1e-12 : 0)) << x;
      }
    }
  }
}

uint64_t cycles(std::string_view json, const std::string& text, unsigned waves = 1, unsigned wave_size = 32) {
  sim::TimingModel model(sim::parse_machine_model(json, default_machine()));
  {
    TimedJob job(model, "job");
    EXPECT_EQ(Machine(text, wave_size, waves).run({.observer = &job}).message, "");
  }
  return model.cycles();
}

TEST(Timing, FollowsItsRules) {
  EXPECT_EQ(cycles("{}", "v_add_f32 v2, v0, v0\nv_add_f32 v3, v0, v0"), 1 + 5);
  EXPECT_EQ(cycles("{}", "v_add_f32 v2, v0, v0\nv_add_f32 v3, v2, v2"), 5 + 5);
  EXPECT_EQ(cycles("{}", "v_add_f32 v2, v0, v0", 1, 64), 1 + 5);
  // Eight waves on two SIMDs: each SIMD's pipe has four times two instructions of 16 cycles.
  EXPECT_EQ(cycles("{}", "v_add_f64 v[2:3], 0, 0\nv_add_f64 v[4:5], 0, 0", 8), 4 * 2 * 16);
  const std::string load = "global_load_dword v2, v1, s[0:1]\ns_waitcnt 0\n";
  EXPECT_EQ(cycles(R"({"memory_latency": 300})", load + load), (20 + 300) + 1 + (20 + 60) + 1 + 2);
  // Two lanes' words are in one bank.
  EXPECT_EQ(cycles("{}", "v_lshlrev_b32 v1, 3, v0\nds_read_b32 v2, v1"), 5 + 1 + 20);
}

TEST(Trace, ShowsWhatEachInstructionWrote) {
  std::string text;
  Tracer tracer([&](std::string_view line) { text += line; });
  Machine("s_and_b32 exec_lo, exec_lo, 6\nv_not_b32 v2, v0\nds_write_b8 v1, v0").run({.observer = &tracer});
  EXPECT_EQ(text,
            "wave 0:\n"
            "       0:  s_and_b32 exec_lo, exec_lo, 6        exec=0x6 scc=1\n"
            "       4:  v_not_b32_e32 v2, v0                 v2=[0xfffffffe,0xfffffffd]\n"
            "       8:  ds_write_b8 v1, v0                   [0xfffe000000000004]=0x01 [0xfffe000000000008]=0x02\n"
            "      10:  s_endpgm\n");
}

}  // namespace
}  // namespace tachylite::amd
