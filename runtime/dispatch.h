#pragma once

#include <array>
#include <cstdint>

#include "runtime/program.h"

namespace tachylite::runtime {

/// Runs `count` workgroups, whose ids start at `base`, and returns when all are done. Throws DeviceFault.
void dispatch(Engine& engine, Program& program, const abi::ShaderResources& resources,
              const std::array<uint32_t, 3>& base, const std::array<uint32_t, 3>& count);

}  // namespace tachylite::runtime
