// Vector arithmetic on whole registers, and `bpermd`, which turns a vector comparison into a mask.
#include "hw/libresoc/avx2/chunks.h"

namespace tachylite::libresoc {
namespace {

using enum Opcode;

/// Any other float arithmetic has no vector form in lanes.h, and the rest of these are rare.
template <typename M>
constexpr bool kGoesInOrder = ((M::kKind == Kind::single_float || M::kKind == Kind::double_float) && !kMayDoubt<M>) ||
                              (M::kOpcode >= fcfid && M::kOpcode <= fctiduz) ||
                              kIsAnyOf<M, divwe, divweu, divde, divdeu, maddhd, maddhdu, cmpb, bpermd, pdepd, pextd,
                                       prtyw, prtyd, addc, subfc, addic_, andi_, andis_>;

template <typename M>
struct Chunks {
  static Handler of(unsigned vectors) {
    if constexpr (M::kKind <= Kind::double_float && M::kKind != Kind::chain && !kGoesInOrder<M>) {
      return chunks_for<M, uint64_t>(vectors);
    } else {
      return nullptr;
    }
  }
};

TL_HANDLER const Op* run_permute_bits(State& state, const Op* op, Context& context) {
  const __m128i indices = _mm_cvtsi64_si128(static_cast<int64_t>(state.gpr[op->s[0]]));
  const __m128i bytes = _mm_cvtsi64_si128(static_cast<int64_t>(__builtin_bswap64(state.gpr[op->s[1]])));
  // Adding 0x40 gives an index past the last bit the top bit, for which a shuffle gives zero.
  const __m128i places = (_mm_srli_epi16(indices, 3) & _mm_set1_epi8(7)) |
                         (_mm_adds_epu8(indices, _mm_set1_epi8(0x40)) & _mm_set1_epi8(-128));
  const __m128i bits = _mm_shuffle_epi8(_mm_cvtsi64_si128(0x0102040810204080), indices & _mm_set1_epi8(7));
  state.gpr[op->d] = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_shuffle_epi8(bytes, places) & bits, bits)) & 0xff;
  return run_next(state, op, context);
}

}  // namespace

Handler permute_bits_handler() { return run_permute_bits; }

Handler chunk_handler(const Detail& detail) {
  return choose<Chunks>(detail.instruction->opcode, vector_sources(detail));
}

}  // namespace tachylite::libresoc
