// The traversal unit, whose interface is hw/abi/ray.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/ray/structure.h"

namespace tachylite::runtime {

class Worker;

/// Serves abi::Unit::traversal for the lanes in `lane_mask`, out of the `lanes` that share the exchange memory. Throws
/// an Error if a ray meets something that is not an acceleration structure.
void call_traversal_unit(Worker& worker, std::byte* exchange, uint64_t lane_mask, uint32_t lanes);

namespace ray {

/// The first word of a cursor whose candidate is known to be the ray's last. A call with it finds nothing.
inline constexpr uint32_t kSpentCursor = ~0U;

/// `lanes` is a power of two. Bits of the mask past it stand for the lanes of further exchanges, which follow the
/// first.
struct TraversalCall {
  uint32_t* exchange;
  uint64_t lane_mask;
  uint32_t lanes;
  MemoryRange device_memory;
  /// Walks each ray by itself, and writes abi::kRaySteps.
  bool counts_steps = false;
};

/// The same source, compiled for two instruction sets. They give the same bits.
void traverse_with_sse2(const TraversalCall& call);
void traverse_with_avx2(const TraversalCall& call);

}  // namespace ray
}  // namespace tachylite::runtime
