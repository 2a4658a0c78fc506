#pragma once

#include <cstdint>

namespace tachylite::abi {

/// On a simulated device, device memory, and nothing else, also appears with this bit set in its addresses. Physical
/// pointers are followed there, so that a stray one faults without any test in the code.
inline constexpr uint64_t kDeviceWindow = uint64_t{1} << 62;

}  // namespace tachylite::abi
