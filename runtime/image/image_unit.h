#pragma once

#include <cstddef>
#include <cstdint>

namespace tachylite::runtime {

class Worker;

/// Serves abi::Unit::image for the lanes in `lane_mask`, out of the `lanes` that share the exchange memory. `worker`
/// is the one that runs the calling kernel. Throws DeviceFault.
void call_image_unit(Worker& worker, std::byte* exchange, uint64_t lane_mask, uint32_t lanes);

}  // namespace tachylite::runtime
