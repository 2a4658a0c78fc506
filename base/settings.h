#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/debug_settings.h"
#include "base/inspect_settings.h"
#include "base/instruction_set.h"

namespace tachylite {

enum class Tier { automatic, jit, direct, interpreter };

/// In the order of VkPhysicalDeviceType.
enum class DeviceType { other, integrated_gpu, discrete_gpu, virtual_gpu, cpu };

/// The TACHYLITE_* environment variables.
struct Settings {
  std::vector<std::string> targets = {"host"};
  uint32_t threads = 1;
  Tier tier = Tier::automatic;
  /// The host device uses nothing newer, whatever the CPU has.
  InstructionSet instruction_set_cap = InstructionSet::avx512;
  /// Empty where nothing is to be kept on disk.
  std::string cache_folder;
  /// What the devices say of themselves, for programs that hide an uncertified driver or a CPU.
  std::array<uint8_t, 4> reported_conformance{};
  DeviceType reported_device_type = DeviceType::cpu;
  /// A simulated device's timing model: a file, "default", or empty for no timing. Its counters go to the report's
  /// file, or to standard error if that is empty.
  std::string timing_model;
  std::string timing_report;
  /// The instructions that one workgroup or batch may take on a simulated device.
  uint64_t instruction_budget = 10'000'000'000;
  /// Of the targets that have a choice; 0 leaves each its own.
  uint32_t subgroup_size = 0;
  /// Gen9's sampler reports no layers for an array image that has one.
  bool sampler_quirk = false;
  InspectSettings inspect;
  DebugSettings debug;
};

/// Gives a variable's value, or null if it is not set.
using Environment = std::function<const char*(const char* name)>;

/// Throws an Error that names a wrong value together with the valid ones.
Settings read_settings(const Environment& environment);
Settings read_settings();

/// Every setting and debug flag with its values and meaning, as Markdown tables.
std::string describe_settings();

}  // namespace tachylite
