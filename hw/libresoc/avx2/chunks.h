// Vector arithmetic on 32 bytes of elements at a time.
#pragma once

#include "hw/libresoc/avx2/lanes.h"

namespace tachylite::libresoc {

/// A source of an instruction whose register elements are of type T. A scalar is read once.
template <typename T, File kFile, bool kIsVector>
class Source {
 public:
  TL_LANES Source(State& state, unsigned number)
      : bytes_(bytes_of(state, kFile, number)), shift_(shift_of_bit(number)) {
    if constexpr (!kIsVector) {
      const uint64_t value = read_element<T>(state, kFile, number);
      scalar_ = sizeof(T) == 8 ? splat(value) : _mm256_set1_epi32(static_cast<int32_t>(value));
    }
  }

  /// The elements from `first` on.
  TL_LANES Lanes at(size_t first) const {
    if constexpr (!kIsVector) {
      return scalar_;
    } else if constexpr (is_cr(kFile)) {
      const auto fields = load<uint32_t>(bytes_ + first);
      return _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(kFile == File::cr_bit ? fields >> shift_ & 0x01010101 : fields));
    } else {
      return load_lanes(bytes_ + first * sizeof(T));
    }
  }

 private:
  Lanes scalar_{};
  const uint8_t* bytes_;
  unsigned shift_;
};

/// Writes the enabled ones of four CR fields, or one bit of each.
template <File kFile>
TL_LANES void merge_fields(uint8_t* bytes, unsigned number, Lanes values, uint64_t mask) {
  uint32_t fields = low_bytes(values);
  auto changed = load<uint32_t>(&kEnabled<uint8_t, 4>[mask & 15]);
  if (kFile == File::cr_bit) {
    fields = (fields & 0x01010101) << shift_of_bit(number);
    changed &= 0x01010101u << shift_of_bit(number);
  }
  store(bytes, static_cast<uint32_t>(meanings::insert(load<uint32_t>(bytes), fields, changed)));
}

/// `kVectors` has bit n set if source n is a vector.
template <typename M, typename T, unsigned kVectors>
[[gnu::noinline]] TL_HANDLER const Op* run_chunks(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  constexpr meanings::Shape kShape = M::kShape;
  constexpr unsigned kCount = sizeof(Lanes) / sizeof(T);
  const Source<T, kShape.sources[0], (kVectors & 1) != 0> a(state, op->s[0]);
  const Source<T, kShape.sources[1], (kVectors & 2) != 0> b(state, op->s[1]);
  const Source<T, kShape.sources[2], (kVectors & 4) != 0> c(state, op->s[2]);
  const Element immediates = immediates_of(op, sizeof(T) * 8);
  const size_t length = context.quick_length;
  const unsigned number = op->d;
  uint8_t* destination = bytes_of(state, kShape.destination, number);
  uint64_t mask = start_vector(state, op, context);
  if (M::kKind == Kind::carry && mask != 0) {
    const unsigned n = std::bit_width(mask) - 1;
    Element last = immediates;
    last.a = read_element<T>(state, kShape.sources[0], op->s[0], (kVectors & 1) != 0 ? n : 0);
    last.b = read_element<T>(state, kShape.sources[1], op->s[1], (kVectors & 2) != 0 ? n : 0);
    M::apply(last);
    state.carry = last.carry;
  }
  size_t first = 0;
  do {
    const LaneResults results = compute_lanes<M, T>(a.at(first), b.at(first), c.at(first), immediates);
    const Lanes enabled = enabled_in<T>(mask);
    if (kMayDoubt<M> && any_in(results.doubts, enabled)) {
      return sizeof(T) == 8 ? finish_in_order<uint64_t>(state, op, context, first)
                            : finish_generally(state, op, context, first);
    }
    if constexpr (is_cr(kShape.destination)) {
      merge_fields<kShape.destination>(destination + first, number, results.values, mask);
    } else {
      merge_lanes(destination + first * sizeof(T), results.values, enabled);
    }
    mask >>= kCount;
    first += kCount;
  } while (first < length);
  return run_next(state, op, context);
}

/// What most of a compiled shader consists of.
template <typename M>
inline constexpr bool kIsCommon =
    kIsAnyOf<M, Opcode::add, Opcode::addi, Opcode::subf, Opcode::mullw, Opcode::and_, Opcode::or_, Opcode::ori,
             Opcode::rlwinm, Opcode::rlwimi, Opcode::rldicl, Opcode::minmax, Opcode::fadds, Opcode::fsubs,
             Opcode::fmuls, Opcode::fmadds, Opcode::fminmax, Opcode::fmr, Opcode::fabs, Opcode::fneg, Opcode::ctfprs,
             Opcode::cffpr, Opcode::mtfprs, Opcode::mffprs>;

/// The same without a loop, for the Vulkan device's VL.
template <typename M, unsigned kVectors>
TL_HANDLER const Op* run_eight(State& state, const Op* op, Context& context) {
  constexpr meanings::Shape kShape = M::kShape;
  if (context.quick_length != 8 || op->longest < 8) [[unlikely]] {
    return run_chunks<M, uint64_t, kVectors>(state, op, context);
  }
  const Source<uint64_t, kShape.sources[0], (kVectors & 1) != 0> a(state, op->s[0]);
  const Source<uint64_t, kShape.sources[1], (kVectors & 2) != 0> b(state, op->s[1]);
  const Source<uint64_t, kShape.sources[2], (kVectors & 4) != 0> c(state, op->s[2]);
  const Element immediates = immediates_of(op);
  const LaneResults low = compute_lanes<M, uint64_t>(a.at(0), b.at(0), c.at(0), immediates);
  const LaneResults high = compute_lanes<M, uint64_t>(a.at(4), b.at(4), c.at(4), immediates);
  uint8_t* destination = bytes_of(state, kShape.destination, op->d);
  const uint8_t mask = state.gpr[op->mask_register] ^ op->mask_inversion;
  if (mask == 0xff) [[likely]] {
    const Lanes doubts = low.doubts | high.doubts;
    if (kMayDoubt<M> && any_in(doubts, doubts)) return run_chunks<M, uint64_t, kVectors>(state, op, context);
    context.extra_elements += 7;
    store_lanes(destination, low.values);
    store_lanes(destination + sizeof(Lanes), high.values);
  } else {
    const Lanes in_low = enabled_in(mask), in_high = enabled_in(mask >> 4);
    const Lanes doubts = (low.doubts & in_low) | (high.doubts & in_high);
    if (kMayDoubt<M> && any_in(doubts, doubts)) return run_chunks<M, uint64_t, kVectors>(state, op, context);
    context.extra_elements += static_cast<uint64_t>(std::popcount(mask)) - 1;
    merge_lanes(destination, low.values, in_low);
    merge_lanes(destination + sizeof(Lanes), high.values, in_high);
  }
  return run_next(state, op, context);
}

/// The handler for one mix of vector and scalar sources. Only moves are worth one that has no vector source.
template <typename M, typename T, unsigned kVectors = 0>
Handler chunks_for(unsigned vectors) {
  if constexpr (kVectors >= 1 << M::kShape.source_count) {
    return nullptr;
  } else {
    if constexpr (kVectors != 0 || M::kShape.source_count <= 1 || M::kOpcode == Opcode::or_) {
      if constexpr (kIsCommon<M> && sizeof(T) == 8) {
        if (vectors == kVectors) return run_eight<M, kVectors>;
      }
      if (vectors == kVectors) return run_chunks<M, T, kVectors>;
    }
    return chunks_for<M, T, kVectors + 1>(vectors);
  }
}

}  // namespace tachylite::libresoc
