// Eight lanes in one AVX2 register.
#pragma once

#include <immintrin.h>

#include <cstdint>

#define TL_QUICK [[gnu::target("avx2,fma,f16c,bmi,bmi2,popcnt")]]
#define TL_CHUNK TL_QUICK [[gnu::always_inline]] inline

namespace tachylite::amd {

using Chunk = __m256i;
inline constexpr unsigned kChunkLanes = 8;

TL_CHUNK Chunk load_chunk(const void* words) { return _mm256_loadu_si256(static_cast<const Chunk*>(words)); }
TL_CHUNK void store_chunk(void* words, Chunk chunk) { _mm256_storeu_si256(static_cast<Chunk*>(words), chunk); }
TL_CHUNK Chunk splat(uint32_t word) { return _mm256_set1_epi32(static_cast<int>(word)); }
TL_CHUNK Chunk lane_numbers() { return _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7); }

/// The low eight bits, each in the sign of its lane; and back.
TL_CHUNK Chunk signs_of(uint64_t bits) {
  return _mm256_sllv_epi32(splat(static_cast<uint32_t>(bits)), _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
}
TL_CHUNK uint64_t bits_of(Chunk signs) { return static_cast<uint32_t>(_mm256_movemask_ps(_mm256_castsi256_ps(signs))); }

TL_CHUNK Chunk choose(Chunk signs, Chunk if_set, Chunk if_clear) {
  return _mm256_castps_si256(
      _mm256_blendv_ps(_mm256_castsi256_ps(if_clear), _mm256_castsi256_ps(if_set), _mm256_castsi256_ps(signs)));
}
TL_CHUNK void merge_chunk(void* words, Chunk chunk, Chunk signs) {
  Chunk merged = choose(signs, chunk, load_chunk(words));
  // Otherwise clang makes a masked store of this, which AMD's CPUs take several times as long over.
  asm("" : "+x"(merged));
  store_chunk(words, merged);
}

}  // namespace tachylite::amd
