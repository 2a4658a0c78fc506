// `tachylite sim` on a file of OpenCL kernels: finds what runs that kind of file, and writes the buffers afterwards.
#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "tools/files.h"
#include "tools/front_ends.h"
#include "tools/kernel_launch.h"

namespace tachylite::tools {
namespace {

using Runner = void (*)(std::string_view file, KernelLaunch& launch);

/// Kernels that are machine code already.
struct ObjectFormat {
  /// The ELF header's.
  uint16_t machine;
  std::string_view target;
  Runner run;
};

const std::initializer_list<ObjectFormat> kObjectFormats = {
    {205, "gen9", run_zebin_kernel},
    {224, "rdna2", run_amdhsa_kernel},
};

bool is_for_machine(std::string_view file, uint16_t machine) {
  constexpr size_t kMachineOffset = 18;
  if (!file.starts_with("\177ELF") || file.size() < kMachineOffset + 2) return false;
  return (static_cast<uint8_t>(file[kMachineOffset]) | static_cast<uint8_t>(file[kMachineOffset + 1]) << 8) == machine;
}

/// Null for a file that holds no kernels.
Runner find_runner(const SimulateRequest& request, std::string_view file) {
  // The ELF type of ocloc's default container.
  if (file.starts_with("\177ELF") && file.substr(std::min<size_t>(file.size(), 16)).starts_with("\x04\xff")) {
    fail("{} is in Intel's older format; give ocloc --format zebin", request.file);
  }
  for (const ObjectFormat& format : kObjectFormats) {
    if (!is_for_machine(file, format.machine)) continue;
    if (request.target.empty() || request.target == format.target) return format.run;
    fail("{} is machine code for {}, not {}", request.file, format.target, request.target);
  }
  return is_spirv(file) ? run_spirv_kernel : nullptr;
}

void check_outputs(const KernelLaunch& launch) {
  std::vector<std::filesystem::path> outputs;
  for (const LaunchArgument& argument : launch.arguments) {
    if (argument.output.empty()) continue;
    std::error_code ignored;
    if (std::filesystem::equivalent(launch.request.file, argument.output, ignored)) {
      fail("{} would be written over", launch.request.file);
    }
    const std::filesystem::path path = std::filesystem::absolute(argument.output, ignored).lexically_normal();
    if (std::ranges::count(outputs, path) != 0) fail("two buffers would be written to {}", argument.output);
    outputs.push_back(path);
  }
}

}  // namespace

bool simulate_kernel(const SimulateRequest& request, std::string_view file) {
  const Runner run = find_runner(request, file);
  if (run == nullptr) return false;
  // A listing needs no launch.
  KernelLaunch launch = request.lists ? KernelLaunch{request} : parse_launch(request);
  if (!request.output.empty()) fail("-o is for Power assembly; `tachylite compile` writes a kernel's machine code");
  check_outputs(launch);
  try {
    run(file, launch);
  } catch (const Error& error) {
    fail("{}: {}", request.file, error.what());
  }
  for (const LaunchArgument& argument : launch.arguments) {
    if (argument.output.empty()) continue;
    write_file(argument.output, {reinterpret_cast<const char*>(argument.bytes.data()), argument.bytes.size()});
  }
  return true;
}

}  // namespace tachylite::tools
