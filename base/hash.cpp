#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tachylite {

uint64_t hash_bytes(const void* data, size_t size_bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(data, size_bytes, seed);
}

Hash128 hash_bytes_128(const void* data, size_t size_bytes, Hash128 seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(data, size_bytes, seed.low);
  return {hash.low64, hash_combine(seed.high, hash.high64)};
}

}  // namespace tachylite
