// The device's units, which every target's executor offers its kernels: see hw/abi/kernel.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/kernel.h"

namespace tachylite::runtime {

/// Serves the lanes in `lane_mask`, out of the `lanes` that share the exchange memory. It may throw.
void call_unit(Worker& worker, abi::Unit unit, std::byte* exchange, uint64_t lane_mask, uint32_t lanes);

}  // namespace tachylite::runtime
