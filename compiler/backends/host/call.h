// How the host's kernels are called, in either tier.
#pragma once

#include <cstdint>

#include "hw/abi/kernel.h"

namespace tachylite::host {

enum class Status : uint32_t {
  done,
  cancelled,
  /// A physical address outside device memory; it is in Call::fault_address.
  bad_address,
  unit_failed,
};

/// The start of a call's memory is zeros, which stand in for what a lane may not load, and then a sink, which takes
/// what it may not store.
inline constexpr uint32_t kZerosBytes = 64;
inline constexpr uint32_t kSinkBytes = 64;

struct Call {
  abi::KernelArguments arguments;
  /// VectorKernel::memory_bytes of it, aligned to 64.
  uint64_t memory = 0;
  /// The address of VectorKernel::constant_data.
  uint64_t constant_data = 0;
  uint64_t heap_address = 0;
  uint64_t heap_bytes = 0;
  /// The address of a 32-bit flag that loops watch.
  uint64_t cancelled = 0;
  uint64_t fault_address = 0;
  /// Gives 0 if it failed. It must not throw: machine code has no unwind tables.
  uint32_t (*call_unit)(Call* call, uint32_t unit, uint64_t exchange, uint64_t lane_mask) noexcept = nullptr;
};

}  // namespace tachylite::host
