// What the RDNA2 back end makes of kernels.
#include "compiler/backends/amd/compile.h"
#include "tests/machine_backends/fixture.h"

namespace tachylite::amd {
namespace {

using ir::Attribute;
using ir::kU32;
using ir::Op;
using ir::Value;
using machine::matches;

class Rdna2Backend : public machine::BackendTest {
 protected:
  explicit Rdna2Backend(uint32_t lanes = 32) : BackendTest("rdna2", lanes) {}
};

class Wave64 : public Rdna2Backend {
 protected:
  Wave64() : Rdna2Backend(64) {}

  void check_reversal(uint32_t shared_bytes) {
    run(
        128,
        [](ir::Builder& b, Value* words, Value* index) {
          b.store_memory(words, b.imul(index, 4), b.value(Op::shuffle, kU32, {b.imul(index, 3), b.isub(63, index)}));
        },
        shared_bytes);
    for (uint32_t index = 0; index < 128; ++index) EXPECT_EQ(words_[index], (index ^ 63) * 3);
  }
};

TEST_F(Rdna2Backend, UniformWorkIsScalar) {
  run(32, [](ir::Builder& b, Value* words, Value* /*index*/) {
    const ir::Values sum =
        b.repeat(b.load_memory(kU32, words, 40), {b.u32(0)},
                 [&](Value* round, const ir::Values& total) { return ir::Values{b.iadd(total[0], round)}; });
    b.store_memory(words, 0, sum[0]);
  });
  EXPECT_EQ(words_[0], 45u);
  EXPECT_TRUE(matches(assembly(), "s_load_dword s"));
  EXPECT_FALSE(matches(assembly(), "exec"));
  // The store's address and data.
  EXPECT_EQ(statistic("Vector instructions"), 2u);
}

TEST_F(Rdna2Backend, AScalarLoadEndsWhereTheDriversDataDoes) {
  run(32, [](ir::Builder& b, Value* words, Value* /*index*/) {
    Value* sum = b.u32(0);
    for (const uint32_t offset : {40, 44, 48}) sum = b.iadd(sum, b.load_memory(kU32, words, offset));
    b.store_memory(words, 0, sum);
  });
  EXPECT_EQ(words_[0], 10u + 11 + 12);
  EXPECT_TRUE(matches(assembly(), "s_load_dwordx2"));
  EXPECT_FALSE(matches(assembly(), "s_load_dwordx4"));
}

TEST_F(Rdna2Backend, ALoadAfterAStoreAvoidsTheScalarCache) {
  run(32, [](ir::Builder& b, Value* words, Value* index) {
    b.store_memory(words, b.imul(index, 4), b.iadd(index, 7));
    b.store_memory(words, 400, b.load_memory(kU32, words, 8));
  });
  EXPECT_EQ(words_[100], 9u);
  EXPECT_FALSE(matches(assembly(), "s_load"));
}

TEST_F(Rdna2Backend, ALaneThatLeavesALoopKeepsItsValueWhereItIs) {
  run(32, [](ir::Builder& b, Value* words, Value* index) {
    const ir::Values last = b.loop({b.iadd(index, 1)}, {kU32}, [&](ir::Instruction& loop, const ir::Values& value) {
      b.exit_if(b.ult(100, value[0]), loop, {value[0]});
      return ir::Values{b.ishl(value[0], 1)};
    });
    b.store_memory(words, b.ishl(index, 2), last[0]);
  });
  for (uint32_t lane = 0; lane < 32; ++lane) {
    uint32_t expected = lane + 1;
    while (expected <= 100) expected *= 2;
    EXPECT_EQ(words_[lane], expected);
  }
  EXPECT_EQ(statistic("VGPRs"), 2u);
  EXPECT_FALSE(matches(assembly(), "v_mov|saveexec"));
}

TEST_F(Rdna2Backend, AdjacentAccessesAreOneInstruction) {
  run(32, [](ir::Builder& b, Value* words, Value* index) {
    Value* start = b.imul(index, 16);
    Value* size = b.u32(30 * 16 + 8);
    ir::Values loaded;
    for (const uint32_t offset : {0, 4, 8, 12})
      loaded.push_back(b.value(Op::load_buffer, kU32, {words, b.iadd(start, offset), size}));
    for (const uint32_t word : {0, 1, 2, 3}) b.store_memory(words, b.iadd(start, 1024 + 4 * word), loaded[word]);
  });
  for (uint32_t index = 0; index < 128; ++index) EXPECT_EQ(words_[256 + index], index < 122 ? index : 0);
  EXPECT_EQ(statistic("Memory instructions"), 2u);
}

TEST_F(Rdna2Backend, LanesMayHaveBuffersOfTheirOwn) {
  run(32, [](ir::Builder& b, Value* words, Value* index) {
    Value* base = b.iadd(words, b.u2u(b.imul(index, 64), ir::kU64));
    b.store_memory(words, b.iadd(b.imul(index, 4), 4096), b.value(Op::load_buffer, kU32, {base, b.u32(8), index}));
  });
  for (uint32_t lane = 0; lane < 32; ++lane) EXPECT_EQ(words_[1024 + lane], lane >= 12 ? lane * 16 + 2 : 0);
}

TEST_F(Rdna2Backend, ScalarsSpillIntoLanes) {
  constexpr uint32_t kValues = 300;
  run(32, [](ir::Builder& b, Value* words, Value* index) {
    ir::Values loaded;
    for (uint32_t which = 0; which < kValues; ++which) loaded.push_back(b.load_memory(kU32, words, which * 4));
    b.if_then(b.ult(index, 5), [&] {
      Value* sum = index;
      for (Value* value : loaded) sum = b.iadd(sum, value);
      b.store_memory(words, b.imul(index, 4), sum);
    });
  });
  for (uint32_t lane = 0; lane < 8; ++lane)
    EXPECT_EQ(words_[lane], lane + (lane < 5 ? kValues * (kValues - 1) / 2 : 0));
  EXPECT_TRUE(matches(assembly(), "v_writelane_b32"));
  EXPECT_EQ(statistic("Scratch size"), 0u);
}

TEST_F(Rdna2Backend, BranchesReachPastSixteenBits) {
  constexpr uint32_t kSteps = 17000;
  run(32, [](ir::Builder& b, Value* words, Value* index) {
    const ir::Values last = b.repeat(b.iand(index, 3), {index}, [&](Value* /*round*/, ir::Values value) {
      for (uint32_t step = 0; step < kSteps; ++step) value[0] = b.isub(1000 + step, value[0]);
      return value;
    });
    b.store_memory(words, b.imul(index, 4), last[0]);
  });
  for (uint32_t lane = 0; lane < 32; ++lane) EXPECT_EQ(words_[lane], lane + lane % 4 * kSteps / 2);
  EXPECT_TRUE(matches(assembly(), "s_setpc_b64"));
}

TEST_F(Wave64, FloatScansCoverTheActiveLanes) {
  run(64, [](ir::Builder& b, Value* words, Value* index) {
    b.if_then(b.ine(b.iand(index, 3), 1), [&] {
      Value* sum = b.value(Op::exclusive_scan, ir::kF32, {b.u2f(index, ir::kF32)}, {{Attribute::operation, Op::fadd}});
      b.store_memory(words, b.imul(index, 4), b.f2u(sum, kU32));
    });
  });
  uint32_t sum = 0;
  for (uint32_t lane = 0; lane < 64; ++lane) {
    EXPECT_EQ(words_[lane], lane % 4 != 1 ? sum : lane);
    if (lane % 4 != 1) sum += lane;
  }
}

TEST_F(Wave64, ShufflesCrossTheHalves) { check_reversal(0); }
TEST_F(Wave64, ShufflesNeedNoRoomInLds) { check_reversal(1 << 16); }

TEST(Rdna2Options, OnlyTheTwoWaveSizesAreTaken) {
  const auto kernel = ir::build_kernel([](ir::Builder& /*b*/) {});
  EXPECT_THROW(backend::compile(*kernel, {.subgroup_size = 16}), Error);
}

}  // namespace
}  // namespace tachylite::amd
