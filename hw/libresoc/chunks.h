// Vector arithmetic on 32 bytes of elements at a time. The loops over one chunk are for the compiler to vectorise.
#pragma once

#include "hw/libresoc/handlers.h"

// Left as a loop, this is vectorised whole; unrolled first, it often is not.
#define TL_FOR_LANES(lane, count) _Pragma("GCC unroll 1") for (size_t lane = 0; lane < (count); ++lane)

namespace tachylite::libresoc {

template <typename T>
inline constexpr unsigned kChunkSize = 32 / sizeof(T);

template <typename T>
using Chunk = std::array<T, kChunkSize<T>>;

/// For each pattern of a chunk's mask bits, all ones in the elements that it enables.
template <typename T, unsigned kCount = kChunkSize<T>>
alignas(32) inline constexpr auto kEnabled = [] {
  std::array<std::array<T, kCount>, 1 << kCount> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (unsigned n = 0; n < kCount; ++n) table[bits][n] = (bits >> n & 1) != 0 ? static_cast<T>(~T{0}) : 0;
  }
  return table;
}();

template <typename T, unsigned kCount = kChunkSize<T>>
TL_INLINE const std::array<T, kCount>& enabled_in(uint64_t mask) {
  return kEnabled<T, kCount>[mask & low_bits(kCount)];
}

/// A source of a chunked instruction. A scalar is read once.
template <typename T, File kFile, bool kIsVector>
class Source {
 public:
  TL_INLINE Source(State& state, unsigned number)
      : bytes_(bytes_of(state, kFile, number)),
        shift_(shift_of_bit(number)),
        scalar_(kIsVector ? 0 : read_element<T>(state, kFile, number)) {}

  /// Element `lane` of the chunk that starts at element `first`.
  TL_INLINE uint64_t at(size_t first, size_t lane) const {
    uint64_t value = scalar_;
    if constexpr (kIsVector && is_cr(kFile)) {
      value = uint64_t{load<uint32_t>(bytes_ + first)} >> (kFile == File::cr_bit ? shift_ : 0) >> kByteShifts[lane];
      value &= kFile == File::cr_bit ? 1 : 15;
    } else if constexpr (kIsVector) {
      value = load<T>(bytes_ + (first + lane) * sizeof(T));
    }
    if (kFile == File::fpr && sizeof(T) == 4) return meanings::raw(std::bit_cast<float>(static_cast<uint32_t>(value)));
    return value;
  }

 private:
  static constexpr std::array<uint64_t, 4> kByteShifts = {0, 8, 16, 24};

  const uint8_t* bytes_;
  unsigned shift_;
  uint64_t scalar_;
};

/// Writes the enabled elements of the chunk that starts at element `first`.
template <File kFile, typename T>
TL_INLINE void write_chunk(uint8_t* bytes, unsigned number, size_t first, const Chunk<T>& values, uint64_t mask) {
  if constexpr (is_cr(kFile)) {
    using Bytes [[gnu::vector_size(32)]] = uint8_t;
    Bytes wide;
    std::memcpy(&wide, &values, sizeof wide);
    auto fields = std::bit_cast<uint32_t>(__builtin_shufflevector(wide, wide, 0, 8, 16, 24));
    auto changed = std::bit_cast<uint32_t>(enabled_in<uint8_t, 4>(mask));
    if (kFile == File::cr_bit) {
      fields = (fields & 0x01010101) << shift_of_bit(number);
      changed &= 0x01010101u << shift_of_bit(number);
    }
    store(bytes + first, static_cast<uint32_t>(meanings::insert(load<uint32_t>(bytes + first), fields, changed)));
  } else {
    using Lanes [[gnu::vector_size(32)]] = T;
    Lanes old, fresh, enabled;
    std::memcpy(&old, bytes + first * sizeof(T), sizeof old);
    std::memcpy(&fresh, &values, sizeof fresh);
    std::memcpy(&enabled, &enabled_in<T>(mask), sizeof enabled);
    const Lanes merged = (fresh & enabled) | (old & ~enabled);
    std::memcpy(bytes + first * sizeof(T), &merged, sizeof merged);
  }
}

/// Whether any enabled element of a chunk is not zero.
template <typename T>
TL_INLINE bool any_enabled(const Chunk<T>& values, uint64_t mask) {
  using Lanes [[gnu::vector_size(32)]] = uint64_t;
  Lanes lanes, enabled;
  std::memcpy(&lanes, &values, sizeof lanes);
  std::memcpy(&enabled, &enabled_in<T>(mask), sizeof enabled);
  lanes &= enabled;
  const auto halves = __builtin_shufflevector(lanes, lanes, 0, 1) | __builtin_shufflevector(lanes, lanes, 2, 3);
  return __builtin_expect((halves[0] | halves[1]) != 0, 0) != 0;
}

/// An element's result by the quickest means. It is wrong if `doubt` is set to anything but zero.
template <typename M, typename T>
TL_INLINE T quick_result(Element& e, T& doubt) {
  using namespace meanings;
  if constexpr (M::kKind == Kind::single_float || M::kKind == Kind::double_float) {
    constexpr bool kIsSingle = M::kKind == Kind::single_float || sizeof(T) == 4;
    const double result = real(M::number(e, kIsSingle ? Precision::known_single : Precision::full));
    if constexpr (sizeof(T) == 4) {
      doubt = -static_cast<T>(std::isnan(static_cast<float>(result)));
      return std::bit_cast<T>(static_cast<float>(result));
    } else {
      doubt = -static_cast<T>(std::isnan(result));
      if (kIsSingle && M::kShape.source_count == 3) doubt |= (e.a | e.b | e.c) & kBeyondSingle;
      return raw(result);
    }
  } else if constexpr (M::kOpcode == Opcode::fminmax) {
    doubt = -static_cast<T>(std::isunordered(real(e.a), real(e.b)));
    return min_or_max_of_numbers(e.a, e.b, e.i);
  } else {
    doubt = 0;
    return static_cast<T>(M::apply(e));
  }
}

/// `kVectors` has bit n set if source n is a vector.
template <typename M, typename T, unsigned kVectors>
TL_HANDLER const Op* run_chunks(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  constexpr meanings::Shape kShape = M::kShape;
  constexpr bool kMayDoubt =
      M::kKind == Kind::single_float || M::kKind == Kind::double_float || M::kOpcode == Opcode::fminmax;
  const Source<T, kShape.sources[0], (kVectors & 1) != 0> a(state, op->s[0]);
  const Source<T, kShape.sources[1], (kVectors & 2) != 0> b(state, op->s[1]);
  const Source<T, kShape.sources[2], (kVectors & 4) != 0> c(state, op->s[2]);
  const Element immediates = immediates_of(op, sizeof(T) * 8);
  const auto inputs = [&](size_t first, size_t lane) __attribute__((always_inline)) {
    Element e = immediates;
    e.a = a.at(first, lane);
    e.b = b.at(first, lane);
    e.c = c.at(first, lane);
    return e;
  };
  const size_t length = context.quick_length;
  const unsigned number = op->d;
  uint8_t* destination = bytes_of(state, kShape.destination, number);
  uint64_t mask = start_vector(state, op, context);
  if (M::kKind == Kind::carry && mask != 0) {
    Element last = inputs(std::bit_width(mask) - 1, 0);
    M::apply(last);
    state.carry = last.carry;
  }
  size_t first = 0;
  do {
    Chunk<T> results, doubts;
    TL_FOR_LANES(lane, kChunkSize<T>) {
      Element e = inputs(first, lane);
      results[lane] = quick_result<M, T>(e, doubts[lane]);
    }
    if (kMayDoubt && any_enabled<T>(doubts, mask)) {
      return sizeof(T) == 8 ? finish_in_order<uint64_t>(state, op, context, first)
                            : finish_generally(state, op, context, first);
    }
    write_chunk<kShape.destination, T>(destination, number, first, results, mask);
    mask >>= kChunkSize<T>;
    first += kChunkSize<T>;
  } while (first < length);
  return run_next(state, op, context);
}

/// The handler for one mix of vector and scalar sources. Only moves are worth one that has no vector source.
template <typename M, typename T, unsigned kVectors = 0>
Handler chunks_for(unsigned vectors) {
  if constexpr (kVectors >= 1 << M::kShape.source_count) {
    return nullptr;
  } else {
    if constexpr (kVectors != 0 || M::kShape.source_count <= 1 || M::kOpcode == Opcode::or_) {
      if (vectors == kVectors) return run_chunks<M, T, kVectors>;
    }
    return chunks_for<M, T, kVectors + 1>(vectors);
  }
}

}  // namespace tachylite::libresoc
