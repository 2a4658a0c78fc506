#include "runtime/ray/traversal.h"

#include "runtime/device.h"
#include "runtime/heap.h"

namespace tachylite::runtime {

static_assert(abi::kRayWords <= abi::kExchangeWords);

void call_traversal_unit(Worker& worker, std::byte* exchange, uint64_t lane_mask, uint32_t lanes) {
  const Device& device = worker.device();
  const ray::TraversalCall call = {reinterpret_cast<uint32_t*>(exchange),
                                   lane_mask,
                                   lanes,
                                   {device.heap().address(), device.heap().size_bytes()},
                                   device.settings().inspect.profile_counts};
  if (best_instruction_set(device.settings().instruction_set_cap) == InstructionSet::avx2) {
    ray::traverse_with_avx2(call);
  } else {
    ray::traverse_with_sse2(call);
  }
}

}  // namespace tachylite::runtime
