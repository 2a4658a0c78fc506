#pragma once

#include <memory>

#include "runtime/kernel.h"

namespace tachylite::runtime {

/// Runs kernels as gfx1030 machine code in the simulator. Each of the device's threads is one workgroup processor.
std::unique_ptr<Executor> make_rdna2_executor(Device& device);

}  // namespace tachylite::runtime
