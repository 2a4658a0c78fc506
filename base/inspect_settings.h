#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace tachylite {

/// What a user asks to see of a program's shaders; docs/inspecting.md describes each.
struct InspectSettings {
  enum class Follow : uint8_t { nothing, pixel, invocation, vertex, launch };

  bool check = false;
  bool check_nan = false;
  /// These two are empty where nothing is to be written.
  std::string check_report;
  std::string profile_folder;
  bool profile_counts = false;
  Follow follow = Follow::nothing;
  std::array<uint32_t, 3> followed{};
  /// For one call of a kernel; 0 is no limit.
  double time_limit_seconds = 0;

  /// Whether shaders get probes that they did not ask for.
  bool instruments() const { return check || profile_counts || follow != Follow::nothing; }
  bool any() const { return instruments() || !profile_folder.empty() || time_limit_seconds != 0; }
};

}  // namespace tachylite
