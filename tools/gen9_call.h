// Our own kernels in zebin files. They are called as on the Gen9 device, through a preamble that `.ze_info` has no
// words for, so that and the places of their arguments are in a section of their own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/backends/intel/compile.h"
#include "compiler/ir/ir.h"
#include "tools/kernel_launch.h"

namespace tachylite::tools {

/// Where a launch's argument goes: a buffer's descriptor, or a value.
struct ArgumentPlace {
  /// Of local memory, the size is what the kernel was compiled for.
  LaunchParameter parameter;
  /// A descriptor set, or the number after the last for the abi::ShaderResources.
  uint32_t area = 0;
  uint32_t offset_bytes = 0;
};

struct Gen9Interface {
  std::string name;
  std::vector<ArgumentPlace> arguments;
  /// Only a compute shader has one.
  std::optional<WorkgroupSize> workgroup_size;
  bool is_opencl = false;
};

/// Takes a shader as it was read. A Vulkan shader's arguments are its buffers, by set and binding, and then its push
/// constants.
Gen9Interface interface_of(const ir::Shader& shader, const spirv::KernelSignature& signature,
                           const spirv::KernelShape& shape);

std::vector<uint8_t> write_gen9_kernel(const intel::backend::Binary& binary, const Gen9Interface& interface);

class Gen9Call {
 public:
  /// Throws an Error if the section is damaged or of another version.
  explicit Gen9Call(std::span<const uint8_t> section);

  std::vector<LaunchParameter> parameters() const;
  /// Lays out the arguments, and adds that memory to `memory`, all of it below 2^36.
  void bind(const KernelLaunch& launch, const WorkgroupSize& local_size,
            const std::function<uint64_t(size_t index)>& buffer_address, sim::Memory& memory);
  intel::backend::Prepared prepare(const std::array<uint32_t, 3>& workgroup, const sim::Memory& memory) const;

 private:
  void write(uint32_t area, uint64_t offset_bytes, std::span<const std::byte> bytes);

  Gen9Interface interface_;
  intel::backend::Preamble preamble_;
  std::vector<std::vector<std::byte>> areas_;
};

}  // namespace tachylite::tools
