#pragma once

#include <cstdint>

#include "base/settings.h"

namespace tachylite::compiler {

/// All that the shared passes know of a target.
struct CompilerOptions {
  uint32_t subgroup_size = 8;
  DebugSettings debug;
};

}  // namespace tachylite::compiler
