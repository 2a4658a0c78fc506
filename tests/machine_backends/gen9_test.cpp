// What is particular to the Gen9 back end and its device.
#include <algorithm>
#include <array>
#include <bit>

#include "base/bits.h"
#include "compiler/ir/image_access.h"
#include "compiler/prepare.h"
#include "hw/abi/image_descriptor.h"
#include "runtime/dispatch.h"
#include "runtime/program.h"
#include "tests/machine_backends/fixture.h"

namespace tachylite::machine {
namespace {

using ir::Attribute;
using ir::kU32;
using ir::Op;
using ir::Value;
using ir::Values;

class Gen9Backend : public BackendTest {
 protected:
  Gen9Backend() : BackendTest("gen9") {}

  /// Loads so many words for each lane, does `between`, and then stores a hash of them all.
  static void hold_values(ir::Builder& b, Value* words, Value* index, uint32_t count,
                          const std::function<Value*()>& between) {
    Values held;
    for (uint32_t which = 0; which < count; ++which) {
      held.push_back(b.load_memory(kU32, words, b.iadd(b.imul(index, 4), 4 * (which + 64))));
    }
    Value* hash = between();
    for (Value* value : held) hash = b.iadd(b.imul(hash, 3), value);
    b.store_memory(words, b.imul(index, 4), hash);
  }

  static uint32_t hash_of(uint32_t hash, uint32_t lane, uint32_t count) {
    for (uint32_t which = 0; which < count; ++which) hash = hash * 3 + lane + which + 64;
    return hash;
  }
};

TEST_F(Gen9Backend, PressureChoosesTheWidth) {
  for (const auto& [count, width] : {std::pair{20U, 16U}, {90U, 8U}}) {
    run(32, [count = count](ir::Builder& b, Value* words, Value* index) {
      hold_values(b, words, index, count, [&] { return b.u32(0); });
    });
    EXPECT_EQ(statistic("SIMD width"), width);
    EXPECT_EQ(statistic("Spills"), 0u);
    for (uint32_t lane = 0; lane < 32; ++lane) EXPECT_EQ(words_[lane], hash_of(0, lane, count));
  }
}

TEST_F(Gen9Backend, ASubgroupOperationKeepsTheWidthAndSpills) {
  run(32, [](ir::Builder& b, Value* words, Value* index) {
    hold_values(b, words, index, 90, [&] { return b.u2u(b.value(Op::ballot, ir::kU64, {b.boolean(true)}), kU32); });
  });
  EXPECT_EQ(statistic("SIMD width"), 16u);
  EXPECT_GT(statistic("Spills"), 0u);
  for (uint32_t lane = 0; lane < 32; ++lane) EXPECT_EQ(words_[lane], hash_of(0xffff, lane, 90));
}

TEST_F(Gen9Backend, ARequiredSizeOverrulesTheDevices) {
  std::unique_ptr<ir::Shader> kernel = ir::build_kernel([](ir::Builder& b) {
    Value* lanes = b.u2u(b.value(Op::ballot, ir::kU64, {b.boolean(true)}), kU32);
    b.store_memory(b.kernel_argument(ir::KernelArgument::word0), b.imul(b.invocation_index(), 4), lanes);
  });
  kernel->info.required_subgroup_size = 8;
  run(std::move(kernel), {.words = {block_.address()}, .invocation_count = 12});
  for (uint32_t lane = 0; lane < 12; ++lane) EXPECT_EQ(words_[lane], lane < 8 ? 0xffu : 0xfu);
}

// The first thread takes the side that spills, the second skips it, and the third does both.
TEST_F(Gen9Backend, ASkippedSideStillLeavesValuesWhereTheyAreExpected) {
  const auto enters = [](uint32_t lane) { return lane < 16 || lane >= 44; };
  run(48, [](ir::Builder& b, Value* words, Value* index) {
    hold_values(b, words, index, 50, [&] {
      b.if_then(b.ule(28, b.isub(index, 16)), [&] {
        hold_values(b, b.iadd(words, 2048), index, 50, [&] { return b.value(Op::read_first, kU32, {b.u32(1)}); });
      });
      return b.u32(0);
    });
  });
  EXPECT_GT(statistic("Spills"), 0u);
  for (uint32_t lane = 0; lane < 48; ++lane) {
    EXPECT_EQ(words_[lane], hash_of(0, lane, 50));
    EXPECT_EQ(words_[512 + lane], enters(lane) ? hash_of(1, 512 + lane, 50) : 512 + lane);
  }
}

TEST_F(Gen9Backend, DivergentControlFlowIsTheHardwares) {
  run(16, [](ir::Builder& b, Value* words, Value* index) {
    const Values sum = b.repeat(index, {b.u32(0)}, [&](Value* round, const Values& total) {
      return b.if_else(
          b.ult(b.iadd(round, index), 9), [&] { return Values{b.iadd(total[0], 100)}; },
          [&] { return Values{b.iadd(total[0], round)}; });
    });
    b.store_memory(words, b.imul(index, 4), sum[0]);
  });
  for (uint32_t lane = 0; lane < 16; ++lane) {
    uint32_t sum = 0;
    for (uint32_t round = 0; round < lane; ++round) sum += round + lane < 9 ? 100 : round;
    EXPECT_EQ(words_[lane], sum);
  }
  EXPECT_TRUE(matches(assembly(), R"(\) break .*\) if .* else .* endif .* while )"));
}

TEST_F(Gen9Backend, ConstantsArePushedAndBuffersAreSurfaces) {
  run(16, [](ir::Builder& b, Value* words, Value* index) {
    Value* size = b.load_invariant(kU32, words, 4 * 24);
    Value* word = b.value(Op::load_buffer, kU32, {b.iadd(words, 400), b.imul(index, 4), size});
    b.store_memory(words, b.imul(index, 4), b.iadd(word, b.load_invariant(kU32, words, 4 * 1000)));
  });
  for (uint32_t lane = 0; lane < 16; ++lane) EXPECT_EQ(words_[lane], lane < 6 ? 1100 + lane : 1000);
  EXPECT_EQ(statistic("Pushed bytes"), 4u);
  EXPECT_EQ(statistic("Surfaces"), 2u);
  // The load, the store, and the end of the thread.
  EXPECT_EQ(statistic("Messages"), 3u);
}

TEST_F(Gen9Backend, WhatThePayloadHasNoRoomForIsLoaded) {
  constexpr uint32_t kCount = 300;
  run(1, [](ir::Builder& b, Value* words, Value* index) {
    Value* sum = index;
    for (uint32_t which = 1; which <= kCount; ++which) {
      sum = b.iadd(sum, b.load_invariant(kU32, words, 4 * which));
      sum = b.iadd(sum, b.load_memory(kU32, b.iadd(words, 4 * which), b.imul(index, 4)));
    }
    b.store_memory(words, 0, sum);
  });
  EXPECT_EQ(words_[0], kCount * (kCount + 1));
}

TEST_F(Gen9Backend, NeighbouringAccessesShareAMessage) {
  run(16, [](ir::Builder& b, Value* words, Value* index) {
    Value* row = b.imul(index, 16);
    Values loaded;
    for (uint32_t column = 0; column < 3; ++column)
      loaded.push_back(b.load_memory(kU32, words, b.iadd(row, 1024 + 4 * column)));
    Value* sum = b.combine(Op::iadd, b.vec(loaded));
    for (uint32_t byte = 0; byte < 4; ++byte) {
      b.store_memory(words, b.iadd(row, 4 + byte), b.u2u(byte == 0 ? sum : b.ushr(sum, 8 * byte), ir::kU8));
    }
  });
  for (uint32_t lane = 0; lane < 16; ++lane) EXPECT_EQ(words_[4 * lane + 1], 3 * (257 + 4 * lane));
  EXPECT_EQ(statistic("Messages"), 3u);
}

TEST_F(Gen9Backend, AClampToOneIsASaturation) {
  constexpr std::array<uint32_t, 6> kGiven = {0x80000000, 0x7fc00000, 0xbf800000, 1, 0x3f000000, 0x7f800000};
  constexpr std::array<uint32_t, 6> kClamped = {0, 0, 0, 1, 0x3f000000, 0x3f800000};
  std::ranges::copy(kGiven, words_.begin());
  run(kGiven.size(), [](ir::Builder& b, Value* words, Value* index) {
    b.store_memory(words, b.imul(index, 4), b.fclamp(b.load_memory(ir::kF32, words, b.imul(index, 4)), 0.0, 1.0));
  });
  EXPECT_TRUE(std::ranges::equal(words_.first(kClamped.size()), kClamped));
  EXPECT_TRUE(matches(assembly(), R"(mov .*\(sat\))"));
}

TEST_F(Gen9Backend, MissingAtomicsAreLoops) {
  constexpr uint32_t kCount = 40;
  constexpr uint64_t kStep = 0x100000003;
  run(
      kCount,
      [](ir::Builder& b, Value* words, Value* index) {
        const auto wait = [&] { b.instruction(Op::barrier, {}, {{Attribute::scope, ir::Scope::workgroup}}); };
        b.instruction(Op::store_shared, {b.u32(0), b.u64(0)});
        wait();
        b.value(Op::atomic_shared, ir::kU64, {b.u32(0), b.u64(kStep)}, {{Attribute::atomic, ir::Atomic::iadd}});
        b.value(Op::atomic_memory, ir::kF32, {words, b.u32(0), b.u2f(index, ir::kF32)},
                {{Attribute::atomic, ir::Atomic::fadd}});
        wait();
        b.store_memory(words, 8, b.value(Op::load_shared, ir::kU64, {b.u32(0)}));
      },
      8);
  EXPECT_EQ(std::bit_cast<float>(words_[0]), 780.0f);
  EXPECT_EQ(words_[2], 3 * kCount);
  EXPECT_EQ(words_[3], kCount);
}

/// The sizes that a shader is told of a 1D and a 2D array of one layer, an array of three, and a null descriptor.
std::array<uint32_t, 16> query_sizes(bool has_quirk, std::vector<std::string> skipped_passes) {
  Settings settings;
  settings.sampler_quirk = has_quirk;
  settings.debug.skip = std::move(skipped_passes);
  runtime::Device device(runtime::find_target("gen9"), settings);
  std::array<abi::ImageDescriptor, 4> images{};
  for (const auto& [index, layers] : {std::pair{0, 1U}, {1, 1U}, {2, 3U}}) {
    images[index] = {.key = {.format = 1}, .width = 8, .height = 4, .depth = layers, .level_count = 1};
  }
  std::array<uint32_t, 16> sizes{};
  std::unique_ptr<ir::Shader> shader = ir::build_kernel([&](ir::Builder& b) {
    for (uint32_t index = 0; index < images.size(); ++index) {
      Value* image = b.value(Op::descriptor, ir::kU64, {b.u32(0)}, {{Attribute::offset, index * sizeof images[0]}});
      const ir::Attributes shape = {{Attribute::dimension, index == 0 ? ir::Dimension::d1 : ir::Dimension::d2},
                                    {Attribute::arrayed}};
      Value* size = ir::build_image_op(b, Op::image_size, kU32.vector(index == 0 ? 2 : 3), {.image = image}, shape);
      b.store_memory(b.u64(address_of(sizes.data())), 16 * index, size);
    }
  });
  shader->info.stage = ir::Stage::compute;
  compiler::prepare_ir(*shader, nullptr, device.shader_options());
  runtime::Program program(device, std::move(shader), "the query");
  runtime::Engine engine(device);
  runtime::dispatch(engine, program, {.sets = {address_of(images.data())}}, {}, {1, 1, 1});
  return sizes;
}

TEST(Gen9Sampler, ItsQuirkShowsOnlyWithoutTheClamp) {
  constexpr std::array<uint32_t, 16> kRight = {8, 1, 0, 0, 8, 4, 1, 0, 8, 4, 3, 0, 0, 0, 0, 0};
  constexpr std::array<uint32_t, 16> kNoLayers = {8, 0, 0, 0, 8, 4, 0, 0, 8, 4, 3, 0, 0, 0, 0, 0};
  EXPECT_EQ(query_sizes(true, {}), kRight);
  EXPECT_EQ(query_sizes(true, {"clamp_image_array_sizes"}), kNoLayers);
  EXPECT_EQ(query_sizes(false, {"clamp_image_array_sizes"}), kRight);
}

}  // namespace
}  // namespace tachylite::machine
