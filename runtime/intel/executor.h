#pragma once

#include <memory>

#include "runtime/kernel.h"

namespace tachylite::runtime {

/// Runs kernels as Gen9 EU machine code in the simulator. Each of the device's threads is one EU.
std::unique_ptr<Executor> make_gen9_executor(Device& device);

}  // namespace tachylite::runtime
