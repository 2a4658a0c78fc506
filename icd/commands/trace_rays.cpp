// Commands that run ray pipelines.
#include <cstring>

#include "base/bits.h"
#include "icd/command_buffer.h"
#include "icd/entry_points.h"
#include "runtime/heap.h"
#include "runtime/queue/command_processor.h"
#include "runtime/ray/launch.h"

namespace tachylite::icd {
namespace {

using runtime::RayLaunch;
using Region = const VkStridedDeviceAddressRegionKHR*;

template <typename T>
T read_indirect(runtime::CommandProcessor& processor, uint64_t address) {
  const runtime::Heap& heap = processor.engine().device().heap();
  if (address - heap.address() >= heap.size_bytes()) {
    throw runtime::DeviceFault(fmt::format("an indirect trace is at {:#x}, which is not device memory", address));
  }
  T value;
  std::memcpy(&value, pointer_to<const void>(address), sizeof value);
  return value;
}

struct TraceRays {
  RayLaunch launch;

  void run(runtime::CommandProcessor& processor) const {
    const runtime::BoundState& state = processor.state();
    if (state.ray_pipeline == nullptr) fail("rays were traced with no ray pipeline bound");
    runtime::trace_rays(processor.engine(), *state.ray_pipeline, state.rays, launch, state.ray_stack_bytes);
  }
};

struct TraceRaysOfIndirectSize {
  RayLaunch launch;
  uint64_t address;

  void run(runtime::CommandProcessor& processor) const {
    TraceRays trace = {launch};
    trace.launch.size = read_indirect<std::array<uint32_t, 3>>(processor, address);
    trace.run(processor);
  }
};

struct TraceRaysIndirect {
  uint64_t address;

  void run(runtime::CommandProcessor& processor) const {
    const auto all = read_indirect<VkTraceRaysIndirectCommand2KHR>(processor, address);
    const RayLaunch launch = {{all.raygenShaderRecordAddress},
                              {all.missShaderBindingTableAddress, all.missShaderBindingTableStride},
                              {all.hitShaderBindingTableAddress, all.hitShaderBindingTableStride},
                              {all.callableShaderBindingTableAddress, all.callableShaderBindingTableStride},
                              {all.width, all.height, all.depth}};
    TraceRays{launch}.run(processor);
  }
};

runtime::BindingTable table_of(Region region) {
  if (region == nullptr) fail("a shader binding table's region is null");
  return {region->deviceAddress, region->stride};
}

}  // namespace

void api::CmdTraceRaysKHR(CommandBuffer& commands, Region generation, Region miss, Region hit, Region callable,
                          uint32_t width, uint32_t height, uint32_t depth) {
  commands.record(
      TraceRays{{table_of(generation), table_of(miss), table_of(hit), table_of(callable), {width, height, depth}}});
}

void api::CmdTraceRaysIndirectKHR(CommandBuffer& commands, Region generation, Region miss, Region hit, Region callable,
                                  VkDeviceAddress address) {
  commands.record(
      TraceRaysOfIndirectSize{{table_of(generation), table_of(miss), table_of(hit), table_of(callable)}, address});
}

void api::CmdTraceRaysIndirect2KHR(CommandBuffer& commands, VkDeviceAddress address) {
  commands.record(TraceRaysIndirect{address});
}

void api::CmdSetRayTracingPipelineStackSizeKHR(CommandBuffer& commands, uint32_t size_bytes) {
  commands.set(kInitialState.ray_stack_bytes, size_bytes);
}

}  // namespace tachylite::icd
