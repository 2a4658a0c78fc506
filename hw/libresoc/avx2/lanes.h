// Four elements in one AVX2 register, and the meanings that compilers do not vectorise well by themselves.
#pragma once

#include <immintrin.h>

#include "hw/libresoc/handlers.h"

#define TL_LANES TL_HANDLER TL_INLINE
// Left as a loop, this is vectorised whole; unrolled first, it often is not.
#define TL_FOR_LANES(lane, count) _Pragma("GCC unroll 1") for (size_t lane = 0; lane < (count); ++lane)

namespace tachylite::libresoc {

using Lanes = __m256i;

/// For each pattern of mask bits, all ones in the elements that it enables.
template <typename T, unsigned kCount>
alignas(32) static constexpr auto kEnabled = [] {
  std::array<std::array<T, kCount>, 1 << kCount> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (unsigned n = 0; n < kCount; ++n) table[bits][n] = (bits >> n & 1) != 0 ? static_cast<T>(~T{0}) : 0;
  }
  return table;
}();

TL_LANES Lanes load_lanes(const void* bytes) { return _mm256_loadu_si256(static_cast<const Lanes*>(bytes)); }
TL_LANES void store_lanes(void* bytes, Lanes lanes) { _mm256_storeu_si256(static_cast<Lanes*>(bytes), lanes); }
TL_LANES Lanes splat(uint64_t value) { return _mm256_set1_epi64x(static_cast<int64_t>(value)); }
TL_LANES __m256d reals(Lanes lanes) { return _mm256_castsi256_pd(lanes); }
TL_LANES Lanes raws(__m256d values) { return _mm256_castpd_si256(values); }
TL_LANES Lanes nans(Lanes a, Lanes b) { return raws(_mm256_cmp_pd(reals(a), reals(b), _CMP_UNORD_Q)); }
TL_LANES bool any_in(Lanes values, Lanes enabled) {
  return __builtin_expect(_mm256_testz_si256(values, enabled), 1) == 0;
}

template <typename T = uint64_t>
TL_LANES Lanes enabled_in(uint64_t mask) {
  return load_lanes(&kEnabled<T, 32 / sizeof(T)>[mask & low_bits(32 / sizeof(T))]);
}

TL_LANES void merge_lanes(void* bytes, Lanes values, Lanes enabled) {
  const __m256 merged = _mm256_blendv_ps(_mm256_castsi256_ps(load_lanes(bytes)), _mm256_castsi256_ps(values),
                                         _mm256_castsi256_ps(enabled));
  store_lanes(bytes, _mm256_castps_si256(merged));
}

TL_LANES __m128i low_words(Lanes lanes) {
  return _mm_castps_si128(_mm_shuffle_ps(_mm_castsi128_ps(_mm256_castsi256_si128(lanes)),
                                         _mm_castsi128_ps(_mm256_extracti128_si256(lanes, 1)), 0x88));
}
TL_LANES uint32_t low_bytes(Lanes lanes) {
  return _mm_cvtsi128_si32(_mm_shuffle_epi8(low_words(lanes), _mm_set1_epi32(0x0c080400)));
}

/// These two are `widen` and `narrow` wherever `narrow`'s input is a single, and no input is a signalling NaN.
TL_LANES Lanes from_singles(__m128 singles) { return raws(_mm256_cvtps_pd(singles)); }
TL_LANES __m128 to_singles(Lanes lanes) { return _mm256_cvtpd_ps(reals(lanes)); }

TL_LANES __m128 square_root(__m128 x) { return _mm_sqrt_ps(x); }
TL_LANES __m256 square_root(__m256 x) { return _mm256_sqrt_ps(x); }
TL_LANES __m256d square_root(__m256d x) { return _mm256_sqrt_pd(x); }
TL_LANES __m128 multiply_add(__m128 x, __m128 y, __m128 z) { return _mm_fmadd_ps(x, y, z); }
TL_LANES __m256 multiply_add(__m256 x, __m256 y, __m256 z) { return _mm256_fmadd_ps(x, y, z); }
TL_LANES __m256d multiply_add(__m256d x, __m256d y, __m256d z) { return _mm256_fmadd_pd(x, y, z); }

template <typename M, Opcode... kOpcodes>
inline constexpr bool kIsAnyOf = ((M::kOpcode == kOpcodes) || ...);

template <typename M>
inline constexpr bool kIsFloatArithmetic = (M::kOpcode >= Opcode::fadd && M::kOpcode <= Opcode::fsqrts) ||
                                           (M::kOpcode >= Opcode::fmadd && M::kOpcode <= Opcode::frsp);

/// In the format of the operands, which are floats or doubles.
template <typename M, typename Reals>
TL_LANES Reals float_arithmetic(Reals x, Reals y, Reals z) {
  if constexpr (kIsAnyOf<M, Opcode::fadd, Opcode::fadds>) return x + y;
  if constexpr (kIsAnyOf<M, Opcode::fsub, Opcode::fsubs>) return x - y;
  if constexpr (kIsAnyOf<M, Opcode::fmul, Opcode::fmuls>) return x * y;
  if constexpr (kIsAnyOf<M, Opcode::fdiv, Opcode::fdivs>) return x / y;
  if constexpr (kIsAnyOf<M, Opcode::fsqrt, Opcode::fsqrts>) return square_root(x);
  if constexpr (kIsAnyOf<M, Opcode::fmadd, Opcode::fmadds>) return multiply_add(x, y, z);
  if constexpr (kIsAnyOf<M, Opcode::fmsub, Opcode::fmsubs>) return multiply_add(x, y, -z);
  if constexpr (kIsAnyOf<M, Opcode::fnmadd, Opcode::fnmadds>) return -multiply_add(x, y, z);
  if constexpr (kIsAnyOf<M, Opcode::fnmsub, Opcode::fnmsubs>) return -multiply_add(x, y, -z);
  return x;
}

/// An element of `values` is wrong where that of `doubts` is not zero.
struct LaneResults {
  Lanes values;
  Lanes doubts;
};

TL_LANES LaneResults doubting_nans(Lanes values) { return {values, nans(values, values)}; }

TL_LANES LaneResults min_or_max_lanes(Lanes a, Lanes b, uint64_t mode) {
  const __m256d x = reals(a), y = reals(b);
  // The host gives the second operand of a tie, as mode 3 does. The other modes tell -0 from +0.
  const Lanes unsigned_zeros = splat(-static_cast<uint64_t>((mode & 3) == 3));
  const Lanes doubts = nans(a, b) | splat(mode & 4);
  if (mode >= 8) return {raws(_mm256_max_pd(x, y)) & (raws(_mm256_max_pd(y, x)) | unsigned_zeros), doubts};
  return {raws(_mm256_min_pd(x, y)) | (raws(_mm256_min_pd(y, x)) & ~unsigned_zeros), doubts};
}

/// Sure of whatever fits in 31 bits and a sign.
TL_LANES LaneResults to_integer_lanes(Lanes a, uint64_t mode, uint64_t type) {
  const __m128i words = (mode & 1) != 0 ? _mm256_cvttpd_epi32(reals(a)) : _mm256_cvtpd_epi32(reals(a));
  const Lanes values = _mm256_cvtepi32_epi64(words);
  // The host gives the least word for anything out of range.
  return {values, _mm256_cmpgt_epi64(splat((type & 1) != 0 ? 0 : -uint64_t{0x7fffffff}), values)};
}

/// Sure of words, and of doublewords below 2^32.
TL_LANES LaneResults from_integer_lanes(Lanes a, uint64_t type) {
  if (type == 0) return {raws(_mm256_cvtepi32_pd(low_words(a))), Lanes{}};
  const Lanes shifted = (a & splat(0xffffffff)) | raws(_mm256_set1_pd(0x1p52));
  return {raws(reals(shifted) - 0x1p52) & splat(~meanings::kSign), a & splat(type == 1 ? 0 : ~uint64_t{0xffffffff})};
}

/// The table's own meaning, for each element of type T.
template <typename M, typename T>
TL_LANES Lanes apply_to_lanes(Lanes a, Lanes b, Lanes c, const Element& immediates) {
  std::array<T, 32 / sizeof(T)> as, bs, cs, results;
  store_lanes(&as, a);
  store_lanes(&bs, b);
  store_lanes(&cs, c);
  TL_FOR_LANES(lane, results.size()) {
    Element e = immediates;
    e.a = as[lane];
    e.b = bs[lane];
    e.c = cs[lane];
    results[lane] = static_cast<T>(M::apply(e));
  }
  return load_lanes(&results);
}

template <typename M, typename T>
TL_LANES LaneResults compute_lanes(Lanes a, Lanes b, Lanes c, const Element& e) {
  if constexpr (kIsFloatArithmetic<M> && sizeof(T) == 4) {
    const __m256 values = float_arithmetic<M>(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), _mm256_castsi256_ps(c));
    return {_mm256_castps_si256(values), _mm256_castps_si256(_mm256_cmp_ps(values, values, _CMP_UNORD_Q))};
  } else if constexpr (kIsFloatArithmetic<M> && M::kKind == Kind::single_float && M::kShape.source_count == 3) {
    const Lanes values = from_singles(float_arithmetic<M>(to_singles(a), to_singles(b), to_singles(c)));
    return {values, nans(values, values) | ((a | b | c) & splat(meanings::kBeyondSingle))};
  } else if constexpr (kIsFloatArithmetic<M>) {
    const Lanes values = raws(float_arithmetic<M>(reals(a), reals(b), reals(c)));
    return {M::kKind == Kind::single_float ? from_singles(to_singles(values)) : values, nans(values, values)};
  } else if constexpr (kIsAnyOf<M, Opcode::friz, Opcode::frip, Opcode::frim>) {
    constexpr int kMode = M::kOpcode == Opcode::friz   ? _MM_FROUND_TO_ZERO
                          : M::kOpcode == Opcode::frip ? _MM_FROUND_TO_POS_INF
                                                       : _MM_FROUND_TO_NEG_INF;
    return doubting_nans(raws(_mm256_round_pd(reals(a), kMode | _MM_FROUND_NO_EXC)));
  } else if constexpr (M::kOpcode == Opcode::fminmax) {
    return min_or_max_lanes(a, b, e.i);
  } else if constexpr (M::kOpcode == Opcode::mtfprs) {
    return doubting_nans(from_singles(_mm_castsi128_ps(low_words(a))));
  } else if constexpr (M::kOpcode == Opcode::mffprs) {
    const __m128 singles = to_singles(a);
    return {_mm256_cvtepu32_epi64(_mm_castps_si128(singles)),
            raws(_mm256_cmp_pd(reals(from_singles(singles)), reals(a), _CMP_NEQ_UQ))};
  } else if constexpr (M::kOpcode == Opcode::cffpr) {
    return to_integer_lanes(a, e.i, e.j);
  } else if constexpr (kIsAnyOf<M, Opcode::ctfpr, Opcode::ctfprs>) {
    const LaneResults exact = from_integer_lanes(a, e.i);
    return {M::kOpcode == Opcode::ctfprs ? from_singles(to_singles(exact.values)) : exact.values, exact.doubts};
  } else if constexpr (kIsAnyOf<M, Opcode::rlwinm, Opcode::rlwimi>) {
    const Lanes words = _mm256_shuffle_epi32(M::kOpcode == Opcode::rlwinm ? a : b, 0xa0);
    const Lanes rotated = _mm256_shuffle_epi32(_mm256_sll_epi64(words, _mm_cvtsi32_si128(static_cast<int>(e.i))), 0xf5);
    const Lanes kept = splat(meanings::word_mask(e.j, e.k, 64));
    return {(rotated & kept) | (M::kOpcode == Opcode::rlwinm ? Lanes{} : a & ~kept), Lanes{}};
  } else if constexpr (M::kOpcode == Opcode::mullw && sizeof(T) == 8) {
    return {_mm256_mul_epi32(a, b), Lanes{}};
  } else {
    return {apply_to_lanes<M, T>(a, b, c, e), Lanes{}};
  }
}

template <typename M>
inline constexpr bool kMayDoubt =
    kIsFloatArithmetic<M> || kIsAnyOf<M, Opcode::friz, Opcode::frip, Opcode::frim, Opcode::fminmax, Opcode::mtfprs,
                                      Opcode::mffprs, Opcode::cffpr, Opcode::ctfpr, Opcode::ctfprs>;

}  // namespace tachylite::libresoc
