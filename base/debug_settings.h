#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tachylite {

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
  bool baseline_cpu = false;
  /// The passes to print the shader after; "all" stands for every one.
  std::vector<std::string> print_after;
  std::vector<std::string> skip;
  /// The subgroups that the host runs interleaved; 0 lets each kernel choose.
  uint32_t batch_subgroups = 0;
};

}  // namespace tachylite
