#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

using uint = uint32_t;
#include "tests/vulkan/shaders/tangle.glsl"

using Compute = DeviceTest;

TEST_F(Compute, BuiltInsOfAnOddWorkgroup) {
  constexpr uint32_t kUntouched = ~0u;
  Words expected(4 * 16 * 16 * 4, kUntouched);
  const Buffer buffer(device_, expected);
  const DescriptorSet set(device_, {storage(buffer)});
  const Pipeline pipeline(device_, ComputeInfo{shaders::kBuiltInsComp, {set.layout()}});
  run([&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 4, 3, 2);
    vkCmdDispatch(commands, 5, 0, 1);
  });

  const auto pack = [](uint32_t x, uint32_t y, uint32_t z) { return x | y << 8 | z << 16; };
  for (uint32_t i = 0; i < expected.size() / 4; ++i) {
    const uint32_t x = i % 16, y = i / 16 % 16, z = i / 256;
    if (x >= 12 || y >= 15) continue;
    expected[4 * i] = pack(x % 3, y % 5, z % 2);
    expected[4 * i + 1] = pack(x / 3, y / 5, z / 2);
    expected[4 * i + 2] = pack(4, 3, 2);
    expected[4 * i + 3] = x % 3 + y % 5 * 3 + z % 2 * 15;
  }
  EXPECT_EQ(buffer.read<uint32_t>(), expected);
}

TEST_F(Compute, SharedMemoryAndBarriersAtAnyWorkgroupSize) {
  for (const uint32_t size : {1u, 7u, 64u, 100u, limits().maxComputeWorkGroupSize[0]}) {
    const Words input = random_words(size * 9, 1000);
    Words expected = input;
    for (auto group = expected.begin(); group != expected.end(); group += size) {
      std::partial_sum(group, group + size, group);
    }
    EXPECT_EQ(dispatch(device_, shaders::kPrefixSumComp, input, 9, {size}), expected) << size;
  }
}

Words rotate_until(const Words& input) {
  Words values = input;
  for (uint32_t turn = 0; turn < 9 && values[0] % 7 != 0; ++turn) {
    if (values[0] % 11 == 0) return input;
    const Words old = values;
    for (size_t i = 0; i < 48; ++i) values[i] = old[0] % 2 == 0 ? old[(i + 5) % 48] + turn : old[i] + old[(i + 1) % 48];
  }
  return values;
}

TEST_F(Compute, BarriersUnderBranchesAndInLoopsWithSeveralExits) {
  const Words input = random_words(48 * 40, 100000);
  Words expected;
  for (auto group = input.begin(); group != input.end(); group += 48) {
    std::ranges::copy(rotate_until({group, group + 48}), std::back_inserter(expected));
  }
  EXPECT_EQ(dispatch(device_, shaders::kRotateUntilComp, input, 40), expected);
}

TEST_F(Compute, Atomics) {
  constexpr uint32_t kCount = 30000;
  Words input(16 + kCount);
  input[2] = input[4] = ~0u;
  Words output = dispatch(device_, shaders::kAtomicsComp, input, kCount / 100);

  Words expected{kCount, 3 * (kCount - 1), 5, 0xfffff, 0xfffff000, 0, 77, 1, 0, 0, 0, 0, 0, 0, 0, 0};
  for (uint32_t id = 0; id < kCount; ++id) {
    expected[5] ^= id * id;
    expected[8 + id * id % 8] += id;
  }
  EXPECT_EQ(Words(output.begin(), output.begin() + 16), expected);
  std::sort(output.begin() + 16, output.end());
  EXPECT_EQ(Words(output.begin() + 16, output.end()), sequence(kCount)) << "each invocation gets its own ticket";
}

TEST_F(Compute, SubgroupOperationsSeeOnlyActiveLanes) {
  const Words output = dispatch(device_, shaders::kSubgroupsComp, Words(128 * 8));
  const uint32_t size = output[0];
  ASSERT_TRUE(size >= 4 && size <= 128 && std::has_single_bit(size)) << size;
  const auto value = [](uint32_t id) { return id * id % 23; };
  for (uint32_t id = 0; id < 128; ++id) {
    Words expected{size, 0, value(id ^ 3), 0, 0, 0, 0, 0};
    for (uint32_t lane = size; lane-- > 0;) {
      const uint32_t other = id / size * size + lane;
      expected[1] += value(other);
      expected[3] |= value(other) == 13;
      if (value(id) % 2 == 0 || value(other) % 2 == 0) continue;
      expected[4] += other < id ? value(other) : 0;
      expected[5] = value(other);
      expected[6] |= lane < 32 ? 1u << lane : 0;
      expected[7] = other == id;
    }
    ASSERT_EQ(Words(output.begin() + id * 8, output.begin() + id * 8 + 8), expected) << id;
  }
}

TEST_F(Compute, DivergentLoopsSwitchesAndReturns) {
  Words expected = sequence(1987);
  std::ranges::transform(expected, expected.begin(), tangle);
  EXPECT_EQ(dispatch(device_, shaders::kTangleComp, Words(expected.size()), 40), expected);
}

TEST_F(Compute, LongLoopRunsToItsEnd) {
  EXPECT_EQ(dispatch(device_, shaders::kLongLoopComp, {0, 0, 0}), (Words{100000, 199722289, 0}));
}

TEST_F(Compute, VeryLongShaderRunsOnItsQuickCode) {
  const Words words = sequence(41, 3);
  Words expected = words;
  for (uint32_t i = 0; i < 40; ++i) {
    uint32_t& state = expected[1 + i] = i;
    for (int step = 0; step < 3 * 256; ++step) state = state % 2 != 0 ? 3 * state + words[1 + i] : state / 2 + 7;
  }
  EXPECT_EQ(dispatch(device_, shaders::kVeryLongComp, words, 2), expected);
}

TEST_F(Compute, SpecialisationConstants) {
  const auto negative = [](int value) { return uint32_t(-value); };
  EXPECT_EQ(dispatch(device_, shaders::kSpecialisedComp, Words(5), 1, {2}), (Words{42, 42, 0, 0, 0}));
  EXPECT_EQ(dispatch(device_, shaders::kSpecialisedComp, Words(5), 1, {4, VK_TRUE, 3, std::bit_cast<uint32_t>(2.5f)}),
            (Words{negative(46), negative(48), negative(51), negative(46), 0}));
}

TEST_F(Compute, IndirectDispatchReadsItsSizeWhenItRuns) {
  const Buffer sizes(device_, Words(4), VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  const Buffer counts(device_, Words(3));
  const DescriptorSet set(device_, {storage(counts)});
  const Pipeline pipeline(device_, ComputeInfo{shaders::kCountGroupsComp, {set.layout()}});
  run([&](Commands& commands) {
    const VkDispatchIndirectCommand size{5, 3, 2};
    vkCmdUpdateBuffer(commands, sizes, 4, sizeof size, &size);
    commands.barrier();
    commands.bind(pipeline, {set});
    vkCmdDispatchIndirect(commands, sizes, 4);
  });
  EXPECT_EQ(counts.read<uint32_t>(), (Words{30, 5, 3}));
}

TEST_F(Compute, BlockLayouts) {
  // Each float holds its own index, so the results are offsets in words.
  std::vector<float> floats(64);
  std::iota(floats.begin(), floats.end(), 0.0f);
  const Buffer source(device_, floats, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  const Buffer result(device_, Words(8, 1));
  const DescriptorSet set(device_, {storage(result), uniform(source), storage(source)});
  const Pipeline pipeline(device_, ComputeInfo{shaders::kLayoutsComp, {set.layout()}});
  run([&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(result.read<uint32_t>(), (Words{4, 17, 35, 41, 1, 14, 17 + 100 * 19, 7}));
}

TEST_F(Compute, FunctionsAreWithinTheSpecifiedPrecision) {
  std::vector<std::array<float, 12>> rows(192);
  for (size_t i = 0; i < rows.size(); ++i) rows[i][0] = float(i) / 32 - 3;
  const Buffer buffer(device_, rows);
  const DescriptorSet set(device_, {storage(buffer)});
  const Pipeline pipeline(device_, ComputeInfo{shaders::kFunctionsComp, {set.layout()}});
  run([&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 12, 1, 1);
  });

  constexpr double kUlp = 0x1p-23;
  for (const auto& row : buffer.view<std::array<float, 12>>()) {
    const double x = row[0];
    SCOPED_TRACE(x);
    ASSERT_NEAR(row[1], std::sin(x), 0x1p-11);
    ASSERT_NEAR(row[2], std::cos(x), 0x1p-11);
    ASSERT_NEAR(row[3], std::exp(x), std::exp(x) * (3 + 2 * std::abs(x)) * kUlp);
    ASSERT_NEAR(row[4], std::log(std::abs(x) + 2), 0x1p-21);
    ASSERT_NEAR(row[5], std::sqrt(std::abs(x)), 2 * 4.5 * kUlp);
    ASSERT_NEAR(row[6], 1 / (x + 4), 2.5 * kUlp / (x + 4));
    const int scaled = int(x * 64);
    const int top_bit = int(std::bit_width(uint32_t(scaled < 0 ? ~scaled : scaled))) - 1;
    ASSERT_EQ(std::vector<double>(row.begin() + 7, row.end()),
              (std::vector<double>{std::floor(x), std::nearbyint(x), std::trunc(x), double(top_bit), x}));
  }
}

TEST_F(Compute, BufferDeviceAddress) {
  const Buffer cells(device_, Words{10, 20, 30}, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, cells};
  const VkDeviceAddress address = vkGetBufferDeviceAddress(device_, &info) + 4;
  EXPECT_EQ(dispatch(device_, shaders::kFollowAddressComp, {uint32_t(address), uint32_t(address >> 32), 0})[2], 20);
  EXPECT_EQ(cells.read<uint32_t>(), (Words{10, 21, 30}));
}

/// A base class, so that it is made before the device.
struct FloatLimitFeatures {
  VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT float_limits{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
      .shaderBufferFloat32AtomicMinMax = VK_TRUE};
};

class FloatAtomics : FloatLimitFeatures, public DeviceTest {
 protected:
  FloatAtomics()
      : DeviceTest(
            {.extension_features = &float_limits,
             .extensions = {VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME}}) {}
};

TEST_F(FloatAtomics, TheLimitOfANumberAndANanIsTheNumber) {
  constexpr auto kTwo = std::bit_cast<uint32_t>(2.0F);
  constexpr uint32_t kNan = 0x7fc00000;
  EXPECT_EQ(dispatch(device_, shaders::kAtomicLimitsComp, {kNan, kNan, kTwo, kTwo, kTwo, kNan}),
            (Words{kTwo, kTwo, kTwo, kTwo, kTwo, kNan}));
}

class RobustCompute : public DeviceTest {
 protected:
  RobustCompute() : DeviceTest({.features = {.v10 = {.robustBufferAccess = VK_TRUE}}}) {}

  /// Runs 64 invocations on the first words of two longer buffers; the source counts from 0.
  Words copy_strided(int32_t first, int32_t stride, uint32_t source_words, uint32_t result_words) {
    const Buffer source(device_, sequence(1024));
    return copy_strided(first, stride, {source, 0, source_words * 4}, result_words);
  }

  Words copy_strided(int32_t first, int32_t stride, const VkDescriptorBufferInfo& source, uint32_t result_words) {
    const Buffer result(device_, Words(64));
    const DescriptorSet set(device_, {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {result, 0, result_words * 4}},
                                      {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, source}});
    const Pipeline pipeline(device_, ComputeInfo{shaders::kCopyStridedComp, {set.layout()}});
    run([&](Commands& commands) {
      commands.bind(pipeline, {set});
      commands.push(std::array{first, stride});
      vkCmdDispatch(commands, 2, 1, 1);
    });
    return result.read<uint32_t>();
  }
};

TEST_F(RobustCompute, LanesInBoundsAreRightWhileOthersAreOut) {
  for (const auto& [first, stride] :
       {std::pair{0, 1}, {-3, 1}, {70, 1}, {50, -1}, {9, 0}, {1, 3}, {5, 1 << 20}, {1 << 28, 1}}) {
    const Words result = copy_strided(first, stride, 99, 64);
    for (int32_t i = 0; i < 64; ++i) {
      const auto index = uint32_t(first + stride * i);
      if (index < 99) {
        ASSERT_EQ(result[i], index + 1) << first << " + " << stride << " * " << i;
      } else {
        ASSERT_LE(result[i], 1024) << "a load out of bounds gives zero or a word of the buffer";
      }
    }
  }
}

TEST_F(RobustCompute, TheLongestRangeIsReadToItsEnd) {
  const VkDeviceSize size_bytes = limits().maxStorageBufferRange;
  VkPhysicalDeviceMemoryProperties heaps;
  vkGetPhysicalDeviceMemoryProperties(device_.physical(), &heaps);
  if (size_bytes > heaps.memoryHeaps[0].size) GTEST_SKIP() << "the machine has too little memory";
  // A support::Buffer would fill every page.
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_bytes, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  const Owned<VkBuffer> buffer = device_.create(vkCreateBuffer, vkDestroyBuffer, info);
  VkMemoryRequirements requirements;
  vkGetBufferMemoryRequirements(device_, buffer, &requirements);
  const Owned<VkDeviceMemory> memory = device_.allocate(requirements, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 0);
  ASSERT_EQ(vkBindBufferMemory(device_, buffer, memory, 0), VK_SUCCESS);
  void* mapped = nullptr;
  ASSERT_EQ(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &mapped), VK_SUCCESS);

  const auto last = static_cast<int32_t>(size_bytes / 4 - 1);
  for (const auto& [first, stride] : {std::pair{(1 << 29) - 20, 1}, {last - 63, 1}, {last, -(1 << 23)}, {last, 0}}) {
    Words expected(64);
    for (int32_t i = 0; i < 64; ++i) {
      const int32_t index = first + stride * i;
      static_cast<uint32_t*>(mapped)[index] = index;
      expected[i] = index + 1;
    }
    EXPECT_EQ(copy_strided(first, stride, {buffer, 0, VK_WHOLE_SIZE}, 64), expected) << first << " by " << stride;
  }
}

// The specification would let such stores land anywhere in the buffer's memory; this driver drops them.
TEST_F(RobustCompute, StoresOutOfBoundsAreDropped) {
  Words expected = sequence(37, 1);
  expected.resize(64);
  EXPECT_EQ(copy_strided(0, 1, 1024, 37), expected);
}

}  // namespace
}  // namespace tachylite::test
