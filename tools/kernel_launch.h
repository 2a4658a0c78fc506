// One run of an OpenCL kernel, as `tachylite sim` hands it to whatever runs that kind of file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/spirv/read_kernel.h"
#include "hw/abi/opencl.h"
#include "tools/commands.h"

namespace tachylite::tools {

using WorkgroupSize = std::array<uint32_t, 3>;

using spirv::ArgumentKind;

struct LaunchArgument {
  ArgumentKind kind = ArgumentKind::value;
  /// A value, or a buffer's contents, which the run changes. A buffer with none is a null pointer.
  std::vector<std::byte> bytes;
  uint32_t local_bytes = 0;
  /// Where a buffer is written afterwards. It may be empty.
  std::string output;
};

/// What a kernel's file says of one of its arguments.
struct LaunchParameter {
  ArgumentKind kind = ArgumentKind::value;
  /// Of a value.
  uint32_t size_bytes = 0;
};

/// The index of the kernel that is wanted, or with no name of the only one. Throws an Error that lists them.
size_t choose_kernel(std::span<const std::string> names, const std::string& wanted);

/// Its methods throw an Error where the command line does not suit the kernel.
struct KernelLaunch {
  /// For its target, budget, trace and timing.
  const SimulateRequest& request;
  std::vector<LaunchArgument> arguments;
  /// 1, 2 or 3. In the other dimensions sizes are 1 and offsets 0.
  uint32_t dimensions = 1;
  /// In work-items.
  std::array<uint32_t, 3> global_size = {1, 1, 1};
  std::array<uint64_t, 3> global_offset{};
  std::optional<WorkgroupSize> local_size;

  size_t choose_kernel(std::span<const std::string> names) const { return tools::choose_kernel(names, request.kernel); }
  void check_arguments(std::span<const LaunchParameter> parameters) const;
  /// The size that the kernel requires, that was given, or else that suits the global size. It divides that size.
  WorkgroupSize choose_local_size(const std::optional<WorkgroupSize>& required) const;
  std::array<uint32_t, 3> workgroup_count(const WorkgroupSize& size) const;
  /// For a kernel from our own compiler.
  abi::WorkProperties work_properties(const WorkgroupSize& size) const;
};

/// For a kernel that is compiled and not launched. What the request leaves out is made up, with a note.
spirv::KernelShape choose_shape(const CompileRequest& request, const spirv::KernelSignature& signature);
/// Reads the files that the arguments name.
KernelLaunch parse_launch(const SimulateRequest& request);

// Each runs all of the launch's workgroups, and leaves the buffers' new contents in its arguments. The caller puts the
// file's name before an Error's message.
void run_spirv_kernel(std::string_view file, KernelLaunch& launch);
void run_zebin_kernel(std::string_view file, KernelLaunch& launch);
void run_amdhsa_kernel(std::string_view file, KernelLaunch& launch);

/// Runs the request if its file holds kernels, writes its buffers, and says whether it did.
bool simulate_kernel(const SimulateRequest& request, std::string_view file);

}  // namespace tachylite::tools
