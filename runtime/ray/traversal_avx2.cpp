// The traversal on AVX2. Only what this file defines is compiled for it, so no shared inline function can be.
#include <immintrin.h>

#include "runtime/ray/walk.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,bmi,bmi2,popcnt"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,bmi,bmi2,popcnt")
#endif

namespace tachylite::runtime::ray {
namespace {

/// Floats, or the bits of integers or masks.
using Float8 = float __attribute__((vector_size(32)));

Float8 splat(float value) { return _mm256_set1_ps(value); }
Float8 splat_bits(uint32_t bits) { return _mm256_castsi256_ps(_mm256_set1_epi32(static_cast<int>(bits))); }
Float8 load(const void* from) { return _mm256_loadu_ps(static_cast<const float*>(from)); }
void store(void* to, Float8 value) { _mm256_storeu_ps(static_cast<float*>(to), value); }
Float8 min(Float8 a, Float8 b) { return _mm256_min_ps(a, b); }
Float8 max(Float8 a, Float8 b) { return _mm256_max_ps(a, b); }
Float8 less(Float8 a, Float8 b) { return _mm256_cmp_ps(a, b, _CMP_LT_OQ); }
Float8 at_most(Float8 a, Float8 b) { return _mm256_cmp_ps(a, b, _CMP_LE_OQ); }
Float8 equal(Float8 a, Float8 b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
Float8 same_bits(Float8 a, Float8 b) {
  return _mm256_castsi256_ps(_mm256_cmpeq_epi32(_mm256_castps_si256(a), _mm256_castps_si256(b)));
}
Float8 both(Float8 a, Float8 b) { return _mm256_and_ps(a, b); }
Float8 either(Float8 a, Float8 b) { return _mm256_or_ps(a, b); }
Float8 without(Float8 a, Float8 b) { return _mm256_andnot_ps(b, a); }
Float8 flip(Float8 a, Float8 b) { return _mm256_xor_ps(a, b); }
Float8 select(Float8 mask, Float8 a, Float8 b) { return _mm256_blendv_ps(b, a, mask); }
/// All ones where the sign is set.
Float8 is_negative(Float8 a) { return _mm256_castsi256_ps(_mm256_srai_epi32(_mm256_castps_si256(a), 31)); }
uint32_t sign_bits(Float8 a) { return _mm256_movemask_ps(a); }
Float4 low_half(Float8 a) { return _mm256_castps256_ps128(a); }
Float4 high_half(Float8 a) { return _mm256_extractf128_ps(a, 1); }
using ray::max;
using ray::min;

/// For each mask, the numbers of its set bits.
constexpr std::array<uint64_t, 256> list_set_bits() {
  std::array<uint64_t, 256> lists{};
  for (uint32_t mask = 0; mask < lists.size(); ++mask) {
    for (uint32_t bit = 8; bit-- > 0;) {
      if ((mask >> bit & 1) != 0) lists[mask] = lists[mask] << 8 | bit;
    }
  }
  return lists;
}
constexpr std::array<uint64_t, 256> kSetBits = list_set_bits();

__m256i set_bits_of(size_t mask) { return _mm256_cvtepu8_epi32(_mm_loadu_si64(&kSetBits[mask])); }

/// Pushes the children that are hit, in the given order, with no branch. Gives the new top.
[[gnu::always_inline]] inline uint32_t* push_children(uint32_t* top, uint32_t node, uint32_t order, Float8 hit,
                                                      Float8 distances) {
  const __m256i children =
      _mm256_srlv_epi32(_mm256_set1_epi32(static_cast<int>(order)), _mm256_setr_epi32(0, 3, 6, 9, 12, 15, 18, 21));
  const __m256i first_slot =
      _mm256_slli_epi32(_mm256_set1_epi32(static_cast<int>(node)), std::countr_zero(abi::kBvhNodeWords));
  const Float8 slots = either(both(_mm256_castsi256_ps(children), splat_bits(7)), _mm256_castsi256_ps(first_slot));
  const size_t mask = sign_bits(_mm256_permutevar8x32_ps(hit, children));
  const Float8 chosen = _mm256_permutevar8x32_ps(slots, set_bits_of(mask));
  store(top, chosen);
  store(top + Stack::kRoom, _mm256_permutevar8x32_ps(distances, _mm256_castps_si256(chosen)));
  return top + _mm_popcnt_u64(mask);
}

/// Drops the slots that lie beyond a distance. Gives the new top.
uint32_t* drop_beyond(uint32_t* bottom, const uint32_t* top, float limit) {
  uint32_t* kept = bottom;
  for (const uint32_t* next = bottom; next < top; next += 8) {
    const Float8 distances = load(next + Stack::kRoom);
    const size_t mask = _bzhi_u32(sign_bits(at_most(distances, splat(limit))), std::min<ptrdiff_t>(top - next, 8));
    store(kept, _mm256_permutevar8x32_ps(load(next), set_bits_of(mask)));
    store(kept + Stack::kRoom, _mm256_permutevar8x32_ps(distances, set_bits_of(mask)));
    kept += _mm_popcnt_u64(mask);
  }
  return kept;
}

#include "runtime/ray/walk.inc"

}  // namespace
}  // namespace tachylite::runtime::ray

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

void tachylite::runtime::ray::traverse_with_avx2(const TraversalCall& call) { traverse(call); }
