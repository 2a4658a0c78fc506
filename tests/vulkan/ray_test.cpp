// Ray queries and ray pipelines, on a scene whose every answer can be worked out by hand.
#include <gmock/gmock-matchers.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "samples/support/rays.h"
#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using Result = std::array<Vec4, 4>;

constexpr uint32_t kInvocations = 1260;
constexpr uint32_t kTerminateOnFirstHit = 0x4;
constexpr uint32_t kSkipClosestHitShader = 0x8;
constexpr uint32_t kCullNoOpaque = 0x80;

struct Constants {
  uint32_t ray_flags = 0;
  float nearest = 2;
  uint32_t depth = 1;
};

/// Ray n goes up the z axis from (10 * (n % 4) + 0.25, 0.5, 0), through one of four columns: an opaque triangle at
/// z = 4; nothing; triangles at z = 1, 2 and 3 that are not opaque; and a box from 1 to 3 that is not opaque.
class Scene {
 public:
  explicit Scene(const Device& device) : device_(device) {
    Commands commands(device);
    for (const AccelerationStructure* structure : {&solid_, &stack_, &box_, &top_}) structure->build(commands);
    commands.run();
  }

  const Buffer& results() const { return results_; }
  VkDescriptorSetLayout layout() const { return set_.layout(); }

  std::vector<Result> run(const Pipeline& pipeline, const Constants& constants,
                          const std::function<void(Commands&)>& work) const {
    std::ranges::fill(results_.view<Result>(), Result{});
    Commands commands(device_);
    commands.bind(pipeline, {set_});
    commands.push(constants);
    work(commands);
    commands.run();
    return results_.read<Result>();
  }

  std::vector<Result> trace(const RayPipeline& pipeline, const Constants& constants = {}) const {
    return run(pipeline, constants, [&](Commands& commands) { pipeline.trace(commands, kInvocations); });
  }

 private:
  static std::vector<float> triangles_at(std::initializer_list<float> depths) {
    std::vector<float> vertices;
    for (const float z : depths) vertices.insert(vertices.end(), {0, 0, z, 1, 0, z, 0, 1, z});
    return vertices;
  }
  static VkTransformMatrixKHR at_x(float x) { return {{{1, 0, 0, x}, {0, 1, 0, 0}, {0, 0, 1, 0}}}; }

  const Device& device_;
  const Buffer solid_vertices_{device_, triangles_at({4}), kBuildInput};
  const Buffer stack_vertices_{device_, triangles_at({3, 1, 2}), kBuildInput};
  const Buffer bounds_{device_, std::vector<float>{0, 0, 1, 1, 1, 3}, kBuildInput};
  const AccelerationStructure solid_{device_, {triangles(solid_vertices_, 12)}};
  const AccelerationStructure stack_{device_, {triangles(stack_vertices_, 12, nullptr, 0)}};
  const AccelerationStructure box_{device_, {boxes(bounds_, 0)}};
  const Buffer instances_{
      device_, std::vector{solid_.instance(at_x(0), 50), stack_.instance(at_x(20), 52), box_.instance(at_x(30), 53, 1)},
      kBuildInput};
  const AccelerationStructure top_{device_, {instances(instances_)}};
  const Buffer results_{device_, kInvocations * sizeof(Result)};
  const DescriptorSet set_{device_, {traced(top_), storage(results_)}, VK_SHADER_STAGE_ALL};
};

RayPipeline columns_pipeline(const Device& device, const Scene& scene) {
  return {device,
          {.generation = shaders::kRayColumnsRgen,
           .misses = {shaders::kRayColumnsRmiss},
           .hits = {{shaders::kRayColumnsRchit, shaders::kRayColumnsRahit},
                    {shaders::kRayColumnsRchit, shaders::kRayColumnsRahit, shaders::kRayColumnsRint}},
           .sets = {scene.layout()}}};
}

RayPipeline recursive_pipeline(const Device& device, const Scene& scene, uint32_t depth) {
  return {device,
          {.generation = shaders::kRayRecurseRgen,
           .misses = {shaders::kRayRecurseRmiss},
           .sets = {scene.layout()},
           .recursion_depth = depth}};
}

class Rays : public DeviceTest {
 protected:
  Rays()
      : DeviceTest(
            {.all_features = true, .extensions = {VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME}, .ray_tracing = true}) {}

  static void expect_query_results(const std::vector<Result>& results) {
    const Result columns[] = {{{{4, 0.25, 0.5, 0}, {0, 50, 0, 0}, {0.25, 0.5, 0, 0}, {1}}},
                              {},
                              {{{2, 0.25, 0.5, 2}, {1, 52, 20, -20}, {0.25, 0.5, 0, 0}, {1}}},
                              {{{2, 0, 0, 0}, {2, 53, 30, -30}, {0.25, 0.5, 0, 0}, {2}}}};
    for (uint32_t ray = 0; ray < kInvocations; ++ray) ASSERT_EQ(results[ray], columns[ray % 4]) << "ray " << ray;
  }

  const Scene scene_{device_};
};

TEST_F(Rays, QueriesWorkInComputeShaders) {
  const Pipeline pipeline(device_, ComputeInfo{shaders::kRayQueryComp, {scene_.layout()}});
  expect_query_results(
      scene_.run(pipeline, {}, [](Commands& commands) { vkCmdDispatch(commands, kInvocations / 20, 1, 1); }));
}

TEST_F(Rays, QueriesWorkInVertexShaders) {
  const Image target(device_, {.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
  const Pipeline pipeline(device_, GraphicsInfo{.vertex = shaders::kRayQueryVert, .sets = {scene_.layout()}});
  expect_query_results(scene_.run(pipeline, {}, [&](Commands& commands) {
    commands.begin_rendering({.colors = {&target}});
    vkCmdDraw(commands, kInvocations, 1, 0, 0);
    vkCmdEndRendering(commands);
  }));
}

TEST_F(Rays, QueriesWorkInFragmentShadersBesideHelpers) {
  const Image target(device_, {.width = kInvocations, .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
  const Pipeline pipeline(device_, GraphicsInfo{.vertex = shaders::kRayCoverVert,
                                                .fragment = shaders::kRayQueryFrag,
                                                .sets = {scene_.layout()},
                                                .blend = {}});
  expect_query_results(scene_.run(pipeline, {}, [&](Commands& commands) {
    commands.begin_rendering({.colors = {&target}});
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
  }));
}

TEST_F(Rays, QueriesWorkInRayPipelines) {
  expect_query_results(scene_.trace({device_, {.generation = shaders::kRayQueryRgen, .sets = {scene_.layout()}}}));
}

// The box's shader reports 3, 2.5, 2, 1.5 and 1, and the any-hit shader refuses the last two.
TEST_F(Rays, EachStageSeesItsHitInLaunchesOfAnyShape) {
  const RayPipeline pipeline = columns_pipeline(device_, scene_);
  const std::vector<Result> flat = scene_.trace(pipeline);
  constexpr float kBackFacing = 0xff;
  const Result columns[] = {{{{4, 0.25, 0.5, 0}, {0, 50, 0, 0}, {0.25, 0.5, 0, kBackFacing}, {0, 0}}},
                            {{{}, {}, {}, {0, 1}}},
                            {{{2, 0.25, 0.5, 2}, {1, 52, 20, -20}, {0.25, 0.5, 0, kBackFacing}, {1, 0}}},
                            {{{2, 2, 2.5, 0}, {2, 53, 30, -30}, {0.25, 0.5, 0, 7}, {1, 0}}}};
  for (uint32_t ray = 0; ray < kInvocations; ++ray) {
    Result expected = columns[ray % 4];
    expected[3][2] = static_cast<float>(ray);
    ASSERT_EQ(flat[ray], expected) << "ray " << ray;
  }
  for (const VkExtent3D size : {VkExtent3D{35, 36, 1}, VkExtent3D{9, 7, 20}, VkExtent3D{1, 1, kInvocations}}) {
    const auto work = [&](Commands& commands) { pipeline.trace(commands, size.width, size.height, size.depth); };
    EXPECT_TRUE(scene_.run(pipeline, {}, work) == flat) << size.width << " wide";
  }
}

TEST_F(Rays, FlagsEndSkipAndCull) {
  const RayPipeline pipeline = columns_pipeline(device_, scene_);
  EXPECT_EQ(scene_.trace(pipeline, {kTerminateOnFirstHit})[3][0], (Vec4{3, 0, 100, 0}));
  EXPECT_EQ(scene_.trace(pipeline, {kSkipClosestHitShader})[2], (Result{{{}, {}, {}, {1, 0, 2}}}));
  const std::vector<Result> culled = scene_.trace(pipeline, {kCullNoOpaque});
  EXPECT_EQ(culled[0][0][0], 4);
  EXPECT_EQ(culled[2][3], (Vec4{0, 1, 2}));
  EXPECT_EQ(scene_.trace(pipeline, {.nearest = 50})[3][3], (Vec4{1, 1, 3}));
}

TEST_F(Rays, RecursionGoesThirtyOneDeep) {
  const std::vector<Result> results = scene_.trace(recursive_pipeline(device_, scene_, 31), {.depth = 31});
  for (uint32_t ray = 0; ray < kInvocations; ++ray) {
    const auto levels = static_cast<float>(31 - ray % 31);
    ASSERT_EQ(results[ray][0], (Vec4{levels, levels * (levels + 1) * (2 * levels + 1) / 6})) << "ray " << ray;
  }
}

/// What ray_calls.rgen computes.
uint32_t expected_sum(uint32_t id) {
  const auto call = [](uint32_t shader, uint32_t x) { return 3 * (shader == 0 ? x : 4 * x + 1) + 1; };
  Words table = sequence(8, id);
  uint64_t wide = uint64_t{id} << 33;
  bool flipped = false;
  for (uint32_t round = 0; round < id % 5; ++round) {
    const uint32_t before = table[round];
    for (uint32_t step = 0; step < 4; ++step) {
      if ((id + step) % 3 == 0) continue;
      if (flipped) table[(id + step) % 8] += call(step % 2, before);
      if (!flipped && call(0, step + id) % 4 == 0) break;
      flipped = !flipped;
      wide += (wide >> 30) + step;
    }
    if (table[round] % 7 == 0) break;
    table[7 - round] ^= call(1, before + round);
  }
  auto sum = static_cast<uint32_t>((wide >> 32) + wide);
  for (const uint32_t entry : table) sum = sum * 3 + entry;
  return sum % 1000003;
}

TEST_F(Rays, ValuesLiveAcrossCallsInLoopsAndBranches) {
  const std::vector<Result> results = scene_.trace({device_,
                                                    {.generation = shaders::kRayCallsRgen,
                                                     .callables = {shaders::kRayTripleRcall, shaders::kRayTwiceRcall},
                                                     .sets = {scene_.layout()}}});
  for (uint32_t id = 0; id < kInvocations; ++id) ASSERT_EQ(results[id][0][0], expected_sum(id)) << "invocation " << id;
}

/// A generation shader that adds its record to that of callable shader x, in a binding table that the test can change.
class RecordTable {
 public:
  struct Record {
    std::array<uint32_t, 8> handle;
    std::array<uint32_t, 8> data;
  };

  RecordTable(const Device& device, VkPipeline pipeline)
      : table_(device, (1 + kInvocations) * sizeof(Record),
               VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) {
    for (uint32_t index = 0; index <= kInvocations; ++index) {
      Record& record = records()[index];
      check(vkGetRayTracingShaderGroupHandlesKHR(device, pipeline, std::min(index, 1U), 1, sizeof record.handle,
                                                 &record.handle),
            "asking for a handle");
      record.data[0] = 1000 + index;
    }
  }

  std::span<Record> records() const { return table_.view<Record>(); }
  VkStridedDeviceAddressRegionKHR generation() const { return {table_.address(), sizeof(Record), sizeof(Record)}; }
  VkStridedDeviceAddressRegionKHR callables() const {
    return {table_.address() + sizeof(Record), sizeof(Record), kInvocations * sizeof(Record)};
  }
  void trace(Commands& commands) const {
    const VkStridedDeviceAddressRegionKHR regions[] = {generation(), {}, callables()};
    vkCmdTraceRaysKHR(commands, &regions[0], &regions[1], &regions[1], &regions[2], kInvocations, 1, 1);
  }

 private:
  Buffer table_;
};

RayInfo record_info(const Scene& scene) {
  return {.generation = shaders::kRayRecordRgen, .callables = {shaders::kRayRecordRcall}, .sets = {scene.layout()}};
}

TEST_F(Rays, ShadersReadTheirRecordsAndNullRecordsAreSkipped) {
  const Pipeline pipeline(device_, record_info(scene_));
  const RecordTable table(device_, pipeline);
  table.records()[6].handle = {};
  const std::vector<Result> results = scene_.run(pipeline, {}, [&](Commands& commands) { table.trace(commands); });
  for (uint32_t id = 0; id < kInvocations; ++id) ASSERT_EQ(results[id][0][0], id == 5 ? 1000 : 2001 + id);
}

TEST_F(Rays, LinkedLibraryRunsIndirectlyWithItsOwnStackSize) {
  const Pipeline whole(device_, record_info(scene_));
  const VkRayTracingPipelineInterfaceCreateInfoKHR interface = {
      .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, .maxPipelineRayPayloadSize = 4};
  const auto make = [&](Spirv code, VkShaderStageFlagBits kind, VkRayTracingPipelineCreateInfoKHR info) {
    const Owned<VkShaderModule> module = make_shader_module(device_, code);
    const VkPipelineShaderStageCreateInfo stage = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = kind, .module = module, .pName = "main"};
    const VkRayTracingShaderGroupCreateInfoKHR group = {
        .sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
        .closestHitShader = VK_SHADER_UNUSED_KHR,
        .anyHitShader = VK_SHADER_UNUSED_KHR,
        .intersectionShader = VK_SHADER_UNUSED_KHR};
    info.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR;
    info.stageCount = info.groupCount = 1;
    info.pStages = &stage;
    info.pGroups = &group;
    info.pLibraryInterface = &interface;
    info.layout = whole.layout();
    VkPipeline made = VK_NULL_HANDLE;
    check(vkCreateRayTracingPipelinesKHR(device_, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, nullptr, &made), "linking");
    return Owned<VkPipeline>(device_, made, vkDestroyPipeline);
  };
  const auto library =
      make(shaders::kRayRecordRcall, VK_SHADER_STAGE_CALLABLE_BIT_KHR, {.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR});
  const VkPipelineLibraryCreateInfoKHR libraries = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 1,
                                                    library.address()};
  const VkDynamicState state = VK_DYNAMIC_STATE_RAY_TRACING_PIPELINE_STACK_SIZE_KHR;
  const VkPipelineDynamicStateCreateInfo dynamic = {VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, 1,
                                                    &state};
  const auto linked = make(shaders::kRayRecordRgen, VK_SHADER_STAGE_RAYGEN_BIT_KHR,
                           {.pLibraryInfo = &libraries, .pDynamicState = &dynamic});

  uint32_t stack_bytes = 0;
  for (VkPipeline part : {*linked.address(), *library.address()}) {
    stack_bytes += vkGetRayTracingShaderGroupStackSizeKHR(device_, part, 0, VK_SHADER_GROUP_SHADER_GENERAL_KHR);
  }
  EXPECT_GT(stack_bytes, 0);
  const RecordTable table(device_, linked);
  const Buffer size(device_, Words{3, 1, 1},
                    VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  const std::vector<Result> results = scene_.run(whole, {}, [&](Commands& commands) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, linked);
    vkCmdSetRayTracingPipelineStackSizeKHR(commands, stack_bytes);
    const VkStridedDeviceAddressRegionKHR regions[] = {table.generation(), {}, table.callables()};
    vkCmdTraceRaysIndirectKHR(commands, &regions[0], &regions[1], &regions[1], &regions[2], size.address());
  });
  for (uint32_t id = 0; id < 5; ++id) EXPECT_EQ(results[id][0][0], id < 3 ? 2001 + id : 0);
}

/// Without the validation layer, so that the faults reach the driver.
class BadRays : public testing::Test {
 protected:
  /// Expects the device to be lost, and returns what the driver said.
  static std::string loss_from(const std::function<void()>& action) {
    return messages_of([&] { EXPECT_EQ(result_of(action), VK_ERROR_DEVICE_LOST); });
  }

  const Device device_{{.all_features = true, .ray_tracing = true}};
  const Scene scene_{device_};
};

TEST_F(BadRays, RecursionPastTheDeclaredDepthLosesTheDevice) {
  EXPECT_THAT(loss_from([&] { scene_.trace(recursive_pipeline(device_, scene_, 3), {.depth = 4}); }),
              AllOf(HasSubstr("miss shader"), HasSubstr("maxPipelineRayRecursionDepth of 3")));
}

TEST_F(BadRays, EndlessCallsLoseTheDevice) {
  const RayPipeline pipeline(device_, {.generation = shaders::kRayCallsRgen,
                                       .callables = {shaders::kRayTwiceRcall, shaders::kRayTwiceRcall},
                                       .sets = {scene_.layout()}});
  EXPECT_THAT(loss_from([&] { scene_.run(pipeline, {}, [&](Commands& commands) { pipeline.trace(commands, 4); }); }),
              AllOf(HasSubstr("callable shader"), HasSubstr("overflowed a stack")));
}

TEST_F(BadRays, UnknownHandleLosesTheDevice) {
  const Pipeline pipeline(device_, record_info(scene_));
  const RecordTable table(device_, pipeline);
  table.records()[10].handle.fill(0xdeadbeef);
  EXPECT_THAT(loss_from([&] { scene_.run(pipeline, {}, [&](Commands& commands) { table.trace(commands); }); }),
              HasSubstr("record 9 of the callable table"));
}

TEST_F(BadRays, DepthPastTheLimitIsRefused) {
  const auto create = [&] { recursive_pipeline(device_, scene_, 32); };
  EXPECT_THAT(messages_of([&] { EXPECT_LT(result_of(create), VK_SUCCESS); }), HasSubstr("the limit is 31"));
}

TEST(ShaderClock, CountsTheNanosecondsOfTheSteadyClock) {
  VkPhysicalDeviceShaderClockFeaturesKHR features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
                                                     nullptr, VK_TRUE, VK_TRUE};
  const Device device({.extension_features = &features, .extensions = {VK_KHR_SHADER_CLOCK_EXTENSION_NAME}});
  const auto now = [] { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); };
  std::array<int64_t, 4> times = {now()};
  std::memcpy(&times[1], dispatch(device, shaders::kClockComp, Words(4)).data(), 2 * sizeof(int64_t));
  times[3] = now();
  EXPECT_TRUE(std::ranges::is_sorted(times)) << testing::PrintToString(times);
}

}  // namespace
}  // namespace tachylite::test
