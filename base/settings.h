#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/debug_settings.h"

namespace tachylite {

enum class Tier { automatic, jit, interpreter };

/// The TACHYLITE_* environment variables.
struct Settings {
  std::vector<std::string> targets = {"host"};
  uint32_t threads = 1;
  Tier tier = Tier::automatic;
  /// Empty where nothing is to be kept on disk.
  std::string cache_folder;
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
