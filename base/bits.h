#pragma once

#include <cstdint>
#include <type_traits>

namespace tachylite {

template <typename T>
constexpr T divide_rounding_up(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <typename T>
constexpr T align_up(T value, std::type_identity_t<T> alignment) {
  return divide_rounding_up(value, alignment) * alignment;
}

/// The lowest `count` bits, for any count from 0 to 64.
constexpr uint64_t low_bits(unsigned count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

constexpr int64_t sign_extend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

/// Device addresses are host addresses, held as 64-bit integers wherever a shader reads them.
inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <typename T>
T* pointer_to(uint64_t address) {
  return reinterpret_cast<T*>(static_cast<uintptr_t>(address));
}

}  // namespace tachylite
