#pragma once

#include <vector>

#include "compiler/backends/amd/compile.h"
#include "hw/amd/instruction.h"

namespace tachylite::amd::backend {

/// For a caller that is not the device's executor.
struct Launch {
  /// If there are any, the kernel gets these alone, and its other arguments read as zero.
  std::vector<UserWord> user_words;
  /// Comes first, if the kernel needs scratch memory.
  std::vector<Instruction> scratch_setup;
  std::vector<Instruction> prologue;
};

/// All of `compile`. It changes the kernel.
Binary run_phases(ir::Shader& kernel, const compiler::CompilerOptions& options, const Launch& launch = {});

}  // namespace tachylite::amd::backend
