#include <gmock/gmock.h>

#include <cstring>
#include <thread>

#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

using testing::HasSubstr;
using Instance = VkAccelerationStructureInstanceKHR;

constexpr uint32_t kCount = 20'000;
constexpr uint32_t kMiss = ~0u;
constexpr VkBuildAccelerationStructureFlagsKHR kFlags =
    VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR | VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_COMPACTION_BIT_KHR;

/// Triangle i lies at x = first + i.
std::vector<float> row_of_triangles(float first) {
  std::vector<float> floats;
  for (uint32_t i = 0; i < kCount; ++i) {
    const float x = first + float(i);
    floats.insert(floats.end(), {x, 0, 0, x + 1, 0, 0, x, 1, 0});
  }
  return floats;
}

class Structures : public DeviceTest {
 protected:
  explicit Structures(DeviceOptions options = {.ray_tracing = true}) : DeviceTest(std::move(options)) {}

  /// The triangle under each of the first, second and last places of the row, and the place after it.
  Words probe(const AccelerationStructure& bottom) const {
    const Buffer placed(device_, std::vector{bottom.instance()}, kBuildInput);
    const AccelerationStructure top(device_, {instances(placed)});
    run([&](Commands& commands) { top.build(commands); });
    return probe_top(top);
  }

  Words probe_top(const AccelerationStructure& top) const {
    const Buffer words(device_, Words{0, 1, kCount - 1, kCount});
    const DescriptorSet set(device_, {traced(top), storage(words)});
    const Pipeline pipeline(device_, ComputeInfo{shaders::kProbeRowComp, {set.layout()}});
    run([&](Commands& commands) {
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, 1, 1, 1);
    });
    return words.read<uint32_t>();
  }

  Buffer serialised() const {
    run([&](Commands& commands) { bottom_.build(commands); });
    Buffer data(device_, bottom_.property(VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR), kBuildInput);
    const VkCopyAccelerationStructureToMemoryInfoKHR info{
        VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_TO_MEMORY_INFO_KHR,
        nullptr,
        bottom_,
        {.hostAddress = data.view<std::byte>().data()},
        VK_COPY_ACCELERATION_STRUCTURE_MODE_SERIALIZE_KHR};
    check(vkCopyAccelerationStructureToMemoryKHR(device_, VK_NULL_HANDLE, &info), "serialising");
    return data;
  }

  AccelerationStructure deserialised(const Buffer& data) const {
    AccelerationStructure copy(device_, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, data.view<uint64_t>()[5]);
    const VkCopyMemoryToAccelerationStructureInfoKHR info{
        VK_STRUCTURE_TYPE_COPY_MEMORY_TO_ACCELERATION_STRUCTURE_INFO_KHR,
        nullptr,
        {.hostAddress = data.view<std::byte>().data()},
        copy,
        VK_COPY_ACCELERATION_STRUCTURE_MODE_DESERIALIZE_KHR};
    check(vkCopyMemoryToAccelerationStructureKHR(device_, VK_NULL_HANDLE, &info), "deserialising");
    return copy;
  }

  bool is_compatible(const Buffer& data) const {
    const VkAccelerationStructureVersionInfoKHR info{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_VERSION_INFO_KHR, nullptr,
                                                     data.view<uint8_t>().data()};
    VkAccelerationStructureCompatibilityKHR answer{};
    vkGetDeviceAccelerationStructureCompatibilityKHR(device_, &info, &answer);
    return answer == VK_ACCELERATION_STRUCTURE_COMPATIBILITY_COMPATIBLE_KHR;
  }

  const Words whole_row_{0, 1, kCount - 1, kMiss};
  Buffer vertices_{device_, row_of_triangles(0), kBuildInput};
  AccelerationStructure bottom_{device_, {triangles(vertices_, 12)}, kFlags};
};

TEST_F(Structures, AreBuiltAndUpdatedOnTheDevice) {
  run([&](Commands& commands) { bottom_.build(commands); });
  EXPECT_EQ(probe(bottom_), whole_row_);
  std::ranges::copy(row_of_triangles(1), vertices_.view<float>().begin());
  run([&](Commands& commands) { bottom_.build(commands, true); });
  EXPECT_EQ(probe(bottom_), (Words{kMiss, 0, kCount - 2, kCount - 1}));
}

TEST_F(Structures, CompactToTheSizeThatAQueryGives) {
  run([&](Commands& commands) { bottom_.build(commands); });
  const uint64_t size_bytes = bottom_.property(VK_QUERY_TYPE_ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR);
  EXPECT_LT(size_bytes, bottom_.buffer().size_bytes());
  const AccelerationStructure compact(device_, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, size_bytes);
  const VkCopyAccelerationStructureInfoKHR info{VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_INFO_KHR, nullptr,
                                                bottom_, compact, VK_COPY_ACCELERATION_STRUCTURE_MODE_COMPACT_KHR};
  run([&](Commands& commands) { vkCmdCopyAccelerationStructureKHR(commands, &info); });
  std::ranges::fill(bottom_.buffer().view<uint32_t>(), 0);
  EXPECT_EQ(probe(compact), whole_row_);
}

TEST_F(Structures, TakeAnIndirectRangeWhenTheBuildRuns) {
  const Buffer range(device_, 16, kBuildInput | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  const VkAccelerationStructureBuildGeometryInfoKHR info = bottom_.build_info();
  const VkDeviceAddress address = range.address();
  const uint32_t stride_bytes = 16;
  const uint32_t* const most = &kCount;
  run([&](Commands& commands) {
    vkCmdBuildAccelerationStructuresIndirectKHR(commands, 1, &info, &address, &stride_bytes, &most);
    range.view<VkAccelerationStructureBuildRangeInfoKHR>()[0] = {.primitiveCount = 5, .firstVertex = 3};
  });
  EXPECT_EQ(probe(bottom_), (Words{kMiss, 0, kMiss, kMiss}));
}

TEST_F(Structures, AreBuiltByTheThreadsThatJoinADeferredOperation) {
  const std::vector<float> vertices = row_of_triangles(0);
  std::vector<std::byte> scratch(size_t{100} * kCount);
  VkAccelerationStructureBuildGeometryInfoKHR info = bottom_.build_info();
  VkAccelerationStructureGeometryKHR geometry = info.pGeometries[0];
  geometry.geometry.triangles.vertexData.hostAddress = vertices.data();
  info.pGeometries = &geometry;
  info.scratchData.hostAddress = scratch.data();
  const VkAccelerationStructureBuildRangeInfoKHR* const ranges = bottom_.ranges();

  VkDeferredOperationKHR handle = VK_NULL_HANDLE;
  check(vkCreateDeferredOperationKHR(device_, nullptr, &handle), "vkCreateDeferredOperationKHR");
  const Owned<VkDeferredOperationKHR> operation(device_, handle, vkDestroyDeferredOperationKHR);
  const VkAccelerationStructureBuildRangeInfoKHR first{.primitiveCount = 1};
  const VkAccelerationStructureBuildRangeInfoKHR* const tiny = &first;
  EXPECT_EQ(vkBuildAccelerationStructuresKHR(device_, operation, 1, &info, &tiny), VK_OPERATION_NOT_DEFERRED_KHR);
  EXPECT_EQ(vkGetDeferredOperationResultKHR(device_, operation), VK_SUCCESS);
  ASSERT_EQ(vkBuildAccelerationStructuresKHR(device_, operation, 1, &info, &ranges), VK_OPERATION_DEFERRED_KHR);
  EXPECT_EQ(vkGetDeferredOperationResultKHR(device_, operation), VK_NOT_READY);
  EXPECT_GT(vkGetDeferredOperationMaxConcurrencyKHR(device_, operation), 1u);
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { EXPECT_EQ(vkDeferredOperationJoinKHR(device_, operation), VK_SUCCESS); });
    }
  }
  EXPECT_EQ(vkGetDeferredOperationResultKHR(device_, operation), VK_SUCCESS);
  EXPECT_EQ(vkGetDeferredOperationMaxConcurrencyKHR(device_, operation), 0u);

  // On the host, an instance names its structure by handle.
  const Buffer placed(device_, std::vector{bottom_.instance()}, kBuildInput);
  const AccelerationStructure top(device_, {instances(placed)});
  Instance instance = bottom_.instance();
  instance.accelerationStructureReference = reinterpret_cast<uint64_t>(VkAccelerationStructureKHR{bottom_});
  info = top.build_info();
  geometry = info.pGeometries[0];
  geometry.geometry.instances.data.hostAddress = &instance;
  info.pGeometries = &geometry;
  info.scratchData.hostAddress = scratch.data();
  const VkAccelerationStructureBuildRangeInfoKHR* const one = top.ranges();
  ASSERT_EQ(vkBuildAccelerationStructuresKHR(device_, VK_NULL_HANDLE, 1, &info, &one), VK_SUCCESS);
  EXPECT_EQ(probe_top(top), whole_row_);
}

TEST_F(Structures, ComeBackFromMemoryOnlyInTheSameBuild) {
  const Buffer data = serialised();
  EXPECT_TRUE(is_compatible(data));
  EXPECT_EQ(probe(deserialised(data)), whole_row_);
  data.view<uint8_t>()[20] ^= 1;
  EXPECT_FALSE(is_compatible(data));
}

TEST_F(Structures, SayThatSerialisedDataIsDamaged) {
  const Buffer data = serialised();
  data.view<uint8_t>().back() ^= 1;
  EXPECT_THAT(messages_of([&] { EXPECT_EQ(result_of([&] { deserialised(data); }), VK_ERROR_UNKNOWN); }),
              HasSubstr("its checksum is wrong"));
  device_.take_messages();
}

TEST_F(Structures, LoseTheDeviceWithAMessageWhereAnInstanceNamesNothing) {
  EXPECT_THAT(messages_of([&] { EXPECT_EQ(result_of([&] { probe(bottom_); }), VK_ERROR_DEVICE_LOST); }),
              HasSubstr("no acceleration structure has been built"));
  device_.take_messages();
}

}  // namespace
}  // namespace tachylite::test
