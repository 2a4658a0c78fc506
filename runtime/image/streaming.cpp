#include "runtime/image/streaming.h"

#include <emmintrin.h>

#include <cstring>

#include "base/bits.h"

namespace tachylite::runtime {

void stream_bytes(std::byte* to, const std::byte* from, size_t size_bytes) {
  constexpr size_t kLineBytes = 64;
  const bool overlaps =
      address_of(to) < address_of(from) + size_bytes && address_of(from) < address_of(to) + size_bytes;
  if (overlaps || size_bytes < 4 * kLineBytes) {
    std::memmove(to, from, size_bytes);
    return;
  }
  // A line that is only partly streamed costs more than one that is stored.
  const size_t first = -address_of(to) % kLineBytes;
  const size_t last = size_bytes - (size_bytes - first) % kLineBytes;
  std::memcpy(to, from, first);
#pragma GCC unroll 4
  for (size_t offset = first; offset < last; offset += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + offset),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + offset)));
  }
  std::memcpy(to + last, from + last, size_bytes - last);
}

void end_streaming() { _mm_sfence(); }

}  // namespace tachylite::runtime
