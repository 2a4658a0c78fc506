#pragma once

#include <cstdint>
#include <memory>

#include "compiler/ir/ir.h"

namespace tachylite::fuzz {

/// A program only reads the memory at kernel word 0, and reads and writes that at word 1. Word 2 is any number.
inline constexpr uint32_t kInputBytes = 4096;
inline constexpr uint32_t kOutputBytes = 1 << 16;

struct Program {
  std::unique_ptr<ir::Shader> shader;
  uint32_t invocation_count = 0;
};

/// The same for a seed on every machine. It has up to 40 statements, each of which may be a whole construct.
Program generate_program(uint64_t seed, uint32_t max_statements, uint32_t subgroup_size);

}  // namespace tachylite::fuzz
