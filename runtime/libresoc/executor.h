#pragma once

#include <memory>

#include "runtime/kernel.h"

namespace tachylite::runtime {

/// Runs kernels as Power ISA and SVP64 machine code in the simulator. Each of the device's threads is one core.
std::unique_ptr<Executor> make_libresoc_executor(Device& device);

}  // namespace tachylite::runtime
