#pragma once

#include <memory>

#include "runtime/kernel.h"

namespace tachylite::runtime {

/// Runs kernels on this CPU: in the interpreter at first, and as machine code once they are worth it.
std::unique_ptr<Executor> make_host_executor(Device& device);

}  // namespace tachylite::runtime
