// What a message's addresses mean.
#pragma once

#include "base/bits.h"
#include "hw/intel/message.h"
#include "hw/intel/simulator.h"

namespace tachylite::intel {

/// The hardware ignores the bits below an element's alignment. ocloc sets bit 28 of an address in shared memory, so
/// that none is null.
inline uint64_t significant_address_bits(const Message& message) {
  const uint64_t alignment = message.kind == MessageKind::bytes    ? 1
                             : message.kind == MessageKind::atomic ? message.element_bytes
                                                                   : 4;
  return low_bits(message.surface == kSharedMemory && !message.a64 ? 28 : 64) & ~(alignment - 1);
}

/// The memory that the message reaches at `address`. It is empty if there is none, or if finding it takes a search.
[[gnu::always_inline]] inline sim::Region window_of(const Message& message, uint64_t address,
                                                    const Environment& environment) {
  if (!message.a64) {
    const std::span<std::byte> bytes = message.surface == kSharedMemory ? environment.shared
                                       : message.surface > kBindless    ? environment.scratch
                                       : message.surface < environment.surfaces.size()
                                           ? environment.surfaces[message.surface]
                                           : std::span<std::byte>();
    return {0, bytes.size(), bytes.data()};
  }
  if (environment.memory == nullptr) return {};
  for (const sim::Region& region : environment.memory->regions) {
    if (address - region.address >= region.size_bytes) continue;
    return region.writable || !(message.write || message.kind == MessageKind::atomic) ? region : sim::Region{};
  }
  return {};
}

}  // namespace tachylite::intel
