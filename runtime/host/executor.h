#pragma once

#include <memory>

#include "runtime/kernel.h"

namespace tachylite::runtime {

/// Runs kernels on this CPU: as direct code or in the interpreter at first, and through LLVM once they are worth it.
std::unique_ptr<Executor> make_host_executor(Device& device);

}  // namespace tachylite::runtime
