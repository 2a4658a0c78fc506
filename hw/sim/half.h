// Half floats, which simulators compute as doubles.
#pragma once

#include <cstdint>

namespace tachylite::sim {

inline constexpr double kLargestHalf = 65504;

/// Rounds in the current mode.
double round_to_half(double value);
/// From the bits of a half to those of a double, and back. Narrowing cuts off what a half has no room for.
uint64_t widen_half(uint64_t half);
uint64_t narrow_to_half(uint64_t value);

}  // namespace tachylite::sim
