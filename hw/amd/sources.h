// Makes the sources of a vector instruction that are not plain VGPRs or constants. The general code and the quick
// handlers each compile this for their own instruction set.
#pragma once

#include <bit>
#include <cstdint>

#include "hw/amd/decoded.h"
#include "hw/sim/half.h"

// Left as a loop, this is vectorised whole; unrolled first, it often is not.
#ifdef __clang__
// A few meanings call a function, and stay scalar.
#pragma clang diagnostic ignored "-Wpass-failed"
#define TL_FOR_LANES(lane, count) \
  _Pragma("clang loop vectorize(assume_safety) unroll(disable)") for (size_t lane = 0; lane < (count); ++lane)
#else
#define TL_FOR_LANES(lane, count) \
  _Pragma("GCC ivdep") _Pragma("GCC unroll 1") for (size_t lane = 0; lane < (count); ++lane)
#endif

namespace tachylite::amd {

[[gnu::always_inline]] inline uint32_t select_parts(const Preparation& how, uint32_t word) {
  const uint32_t parts = (word >> how.low_shift & how.low_mask) | (word >> how.high_shift << 16 & how.high_mask);
  return (parts ^ how.sign) - how.sign;
}

inline uint32_t single_of_half(uint32_t half) {
  return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(sim::widen_half(half))));
}

/// Of the source's last word.
[[gnu::always_inline]] inline uint32_t modify(const Preparation& how, uint32_t word) {
  if (how.selects) word = select_parts(how, word);
  if (how.widens_half) word = single_of_half(word);
  return (word & how.keep) ^ how.flip;
}

/// Fills `to` by DPP, and gives the lanes that are still to be written.
uint64_t permute(const Context& context, const Detail& detail, const uint32_t* from, uint32_t* to);

/// Gives the lanes that the instruction writes.
[[gnu::always_inline]] inline uint64_t prepare_sources(Context& context, const Op& op) {
  uint64_t lanes = context.exec();
  const unsigned size = context.size;
  for (unsigned left = op.prepared & 7; left != 0; left &= left - 1) {
    const unsigned n = std::countr_zero(left);
    const Preparation how = op.detail->preparations[n];
    uint32_t* to = context.temporaries.data() + n * Context::kTemporaryWords;
    for (unsigned word = 0; word < how.words; ++word, to += size) {
      const bool is_last = word + 1 == how.words;
      if (!how.from.is_vgpr()) {
        const uint32_t given = context.s[how.from.code + word], value = is_last ? modify(how, given) : given;
        for (unsigned first = 0; first < size; first += 32) {
          for (size_t lane = 0; lane < 32; ++lane) (to + first)[lane] = value;
        }
        continue;
      }
      const uint32_t* from = context.v + (how.from.index() + word) * size;
      if (n == 0 && (op.prepared & Op::kPermutes) != 0) {
        lanes = permute(context, *op.detail, from, to);
        from = to;
      }
      const uint32_t keep = is_last ? how.keep : ~0u, flip = is_last ? how.flip : 0;
      for (size_t first = 0; first < size; first += 32) {
        if (how.widens_half) {
          for (size_t lane = first; lane < first + 32; ++lane) to[lane] = modify(how, from[lane]);
        } else if (how.selects) {
          TL_FOR_LANES(lane, 32) to[first + lane] = (select_parts(how, from[first + lane]) & keep) ^ flip;
        } else {
          TL_FOR_LANES(lane, 32) to[first + lane] = (from[first + lane] & keep) ^ flip;
        }
      }
    }
  }
  return lanes;
}

}  // namespace tachylite::amd
