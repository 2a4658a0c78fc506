#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tachylite {

enum class Tier { automatic, jit, interpreter };

/// What TACHYLITE_DEBUG asks for.
struct DebugSettings {
  bool help = false;
  bool print_ir = false;
  bool print_kernels = false;
  bool print_vector_ir = false;
  bool print_llvm = false;
  bool validate = false;
  bool timing = false;
  bool generic_images = false;
  /// The passes to print the shader after; "all" stands for every one.
  std::vector<std::string> print_after;
  std::vector<std::string> skip;
  /// The subgroups that the host runs interleaved; 0 lets each kernel choose.
  uint32_t batch_subgroups = 0;
};

/// The TACHYLITE_* environment variables.
struct Settings {
  std::vector<std::string> targets = {"host"};
  uint32_t threads = 1;
  Tier tier = Tier::automatic;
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
