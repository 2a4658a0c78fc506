#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tachylite {

/// Wide enough to stand for the thing hashed, in caches.
struct Hash128 {
  uint64_t low = 0;
  uint64_t high = 0;
  bool operator==(const Hash128&) const = default;
};

uint64_t hash_bytes(const void* data, size_t size_bytes, uint64_t seed = 0);
Hash128 hash_bytes_128(const void* data, size_t size_bytes, Hash128 seed = {});

constexpr uint64_t hash_combine(uint64_t seed, uint64_t value) {
  const uint64_t mixed = (seed ^ value) * 0x9e3779b97f4a7c15;
  return mixed ^ (mixed >> 29);
}

/// The hasher for unordered containers whose keys are plain bytes, without padding.
struct BytewiseHash {
  template <typename T>
    requires std::has_unique_object_representations_v<T>
  size_t operator()(const T& value) const {
    return hash_bytes(&value, sizeof value);
  }
};

}  // namespace tachylite
