// One command that traces rays.
#pragma once

#include <array>
#include <cstdint>

#include "hw/abi/resources.h"
#include "runtime/device.h"
#include "runtime/ray/pipeline.h"

namespace tachylite::runtime {

/// A table at address 0 has only null records.
struct BindingTable {
  uint64_t address = 0;
  uint64_t stride_bytes = 0;
};

struct RayLaunch {
  BindingTable ray_generation;
  BindingTable miss;
  BindingTable hit;
  BindingTable callable;
  std::array<uint32_t, 3> size{};
};

/// Returns when every invocation has ended. A `stack_bytes` of 0 is the pipeline's default. Throws DeviceFault.
void trace_rays(Engine& engine, const RayPipeline& pipeline, const abi::ShaderResources& resources,
                const RayLaunch& launch, uint32_t stack_bytes);

}  // namespace tachylite::runtime
