// The traversal on any x86-64. traversal_avx2.cpp says what each function here does.
#include "runtime/ray/walk.h"

namespace tachylite::runtime::ray {
namespace {

struct Float8 {
  Float4 low;
  Float4 high;
};

#define TL_BY_HALVES(name, instruction) \
  Float8 name(Float8 a, Float8 b) { return {instruction(a.low, b.low), instruction(a.high, b.high)}; }

Float4 compare_words(Float4 a, Float4 b) {
  return _mm_castsi128_ps(_mm_cmpeq_epi32(_mm_castps_si128(a), _mm_castps_si128(b)));
}

TL_BY_HALVES(operator+, _mm_add_ps)
TL_BY_HALVES(operator-, _mm_sub_ps)
TL_BY_HALVES(operator*, _mm_mul_ps)
TL_BY_HALVES(operator/, _mm_div_ps)
TL_BY_HALVES(min, _mm_min_ps)
TL_BY_HALVES(max, _mm_max_ps)
TL_BY_HALVES(less, _mm_cmplt_ps)
TL_BY_HALVES(at_most, _mm_cmple_ps)
TL_BY_HALVES(equal, _mm_cmpeq_ps)
TL_BY_HALVES(same_bits, compare_words)
TL_BY_HALVES(both, _mm_and_ps)
TL_BY_HALVES(either, _mm_or_ps)
TL_BY_HALVES(flip, _mm_xor_ps)
using ray::max;
using ray::min;

Float8 splat(float value) { return {splat4(value), splat4(value)}; }
Float8 splat_bits(uint32_t bits) { return splat(std::bit_cast<float>(bits)); }
Float8 load(const void* from) {
  return {_mm_loadu_ps(static_cast<const float*>(from)), _mm_loadu_ps(static_cast<const float*>(from) + 4)};
}
void store(void* to, Float8 value) { std::memcpy(to, &value, sizeof value); }
Float8 without(Float8 a, Float8 b) { return {_mm_andnot_ps(b.low, a.low), _mm_andnot_ps(b.high, a.high)}; }
Float8 select(Float8 mask, Float8 a, Float8 b) { return either(both(mask, a), without(b, mask)); }
Float8 is_negative(Float8 a) { return same_bits(both(a, splat(-0.0F)), splat(-0.0F)); }
uint32_t sign_bits(Float8 a) { return _mm_movemask_ps(a.low) | _mm_movemask_ps(a.high) << 4; }
Float4 low_half(Float8 a) { return a.low; }
Float4 high_half(Float8 a) { return a.high; }

uint32_t* push_children(uint32_t* top, uint32_t node, uint32_t order, Float8 hit, Float8 distances) {
  const uint32_t mask = sign_bits(hit);
  const auto each = std::bit_cast<std::array<uint32_t, 8>>(distances);
  for (uint32_t turn = 0; turn < abi::kBvhWidth; ++turn, order >>= 3) {
    top[0] = abi::bvh_slot(node, order % 8);
    top[Stack::kRoom] = each[order % 8];
    top += mask >> order % 8 & 1;
  }
  return top;
}

uint32_t* drop_beyond(uint32_t* bottom, const uint32_t* top, float limit) {
  uint32_t* kept = bottom;
  for (const uint32_t* next = bottom; next < top; ++next) {
    kept[0] = next[0];
    kept[Stack::kRoom] = next[Stack::kRoom];
    kept += Stack::distance(kept) <= limit ? 1 : 0;
  }
  return kept;
}

#include "runtime/ray/walk.inc"

}  // namespace

void traverse_with_sse2(const TraversalCall& call) { traverse(call); }

}  // namespace tachylite::runtime::ray
