// How a kernel is called, and what it may expect of the machine around it.
#pragma once

#include <cstdint>

#include "hw/abi/kernel.h"

namespace tachylite::libresoc::backend {

/// The caller sets these two, and LR. Memory starts with the abi::KernelArguments.
inline constexpr int kDataRegister = 2;
inline constexpr int kMemoryRegister = 31;

/// `sc` calls the abi::Unit in its LEV field, for the lanes in this register. It changes no register.
inline constexpr int kUnitLanesRegister = 12;
/// Where the exchange words are in memory.
inline constexpr uint32_t kExchangeOffset = 64;
static_assert(sizeof(abi::KernelArguments) <= kExchangeOffset);

}  // namespace tachylite::libresoc::backend
