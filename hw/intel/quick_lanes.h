// What the quick handlers share. They are loops of a fixed length, which the compiler vectorises for AVX2.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <tuple>
#include <type_traits>

#include "hw/intel/quick_handlers.h"

#define TL_QUICK [[gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")]]
#define TL_QUICK_INLINE TL_QUICK [[gnu::always_inline]] inline
// g++ vectorises this best as a loop, and clang unrolled.
#if defined(__clang__)
#define TL_EACH_LANE(lane, count) _Pragma("clang loop unroll(full)") for (size_t lane = 0; lane < (count); ++lane)
#else
#define TL_EACH_LANE(lane, count) _Pragma("GCC unroll 1") for (size_t lane = 0; lane < (count); ++lane)
#endif

namespace tachylite::intel {

template <typename T, unsigned kCount>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(T) * kCount)]] = T;
};

template <unsigned kBytes>
using Unsigned = std::tuple_element_t<std::countr_zero(kBytes), std::tuple<uint8_t, uint16_t, uint32_t, uint64_t>>;

/// The lanes that one of the host's registers holds.
template <typename T, unsigned kLanes>
inline constexpr unsigned kChunk = std::min<unsigned>(kLanes, 32 / sizeof(T));

inline uint32_t enabled_lanes(const Op* op, const State& state) {
  return load<uint32_t>(bytes_of(state) + op->enables) >> op->first_channel & op->channels;
}

inline const uint8_t* scalar_source(const Op* op, const State& state) {
  return op->c == kInOp ? reinterpret_cast<const uint8_t*>(&op->constant) : bytes_of(state) + op->c;
}

template <typename Lane, unsigned kLanes>
constexpr std::array<Lane, kLanes> lane_bits() {
  std::array<Lane, kLanes> bits{};
  for (unsigned n = 0; n < kLanes; ++n) bits[n] = Lane{1} << n;
  return bits;
}

/// Lanes in the host's registers, as bits.
template <typename T, unsigned kLanes>
class Chunks {
 public:
  TL_QUICK_INLINE explicit Chunks(const void* bytes) {
#pragma GCC unroll 4
    for (unsigned n = 0; n < kChunks; ++n) {
      std::memcpy(&chunks_[n], static_cast<const uint8_t*>(bytes) + n * sizeof(Vector), sizeof(Vector));
    }
  }

  /// Every lane has the element at `bytes`.
  TL_QUICK_INLINE Chunks(const void* bytes, std::true_type /*is_scalar*/) {
    const Vector repeated = Vector{} + load<Lane>(bytes);
#pragma GCC unroll 4
    for (unsigned n = 0; n < kChunks; ++n) chunks_[n] = repeated;
  }
  TL_QUICK_INLINE Chunks(const void* bytes, std::false_type /*is_scalar*/) : Chunks(bytes) {}

  /// Takes the lanes that have no bit in `mask` from `bytes` instead.
  TL_QUICK_INLINE void keep_only(uint32_t mask, const void* bytes) {
    static constexpr auto kBits = lane_bits<Lane, kLanes>();
    const Chunks others(bytes), bits(kBits.data());
#pragma GCC unroll 4
    for (unsigned n = 0; n < kChunks; ++n) {
      chunks_[n] = (bits.chunks_[n] & static_cast<Lane>(mask)) == 0 ? others.chunks_[n] : chunks_[n];
    }
  }

  /// To the Op's destination, in its enabled channels.
  TL_QUICK_INLINE void write(const Op* op, State& state) {
    uint8_t* const to = bytes_of(state) + op->dst;
    const uint32_t mask = enabled_lanes(op, state);
    if (mask != (1U << kLanes) - 1) keep_only(mask, to);
    copy_to(to);
  }

  TL_QUICK_INLINE void copy_to(void* bytes) const {
#pragma GCC unroll 4
    for (unsigned n = 0; n < kChunks; ++n) {
      std::memcpy(static_cast<uint8_t*>(bytes) + n * sizeof(Vector), &chunks_[n], sizeof(Vector));
    }
  }

 private:
  using Lane = Unsigned<sizeof(T)>;
  using Vector = std::conditional_t<kLanes == 1, Lane, typename VectorOf<Lane, kChunk<T, kLanes>>::Type>;
  static constexpr unsigned kChunks = kLanes / kChunk<T, kLanes>;

  Vector chunks_[kChunks];
};

/// The Op's last source.
template <typename T, unsigned kLanes, bool kScalar>
TL_QUICK_INLINE Chunks<T, kLanes> last_source(const Op* op, const State& state) {
  return {kScalar ? scalar_source(op, state) : bytes_of(state) + op->c, std::bool_constant<kScalar>()};
}

/// The source at `offset`, or the last one.
template <typename T, bool kScalar = false>
class Lanes {
 public:
  [[gnu::always_inline]] Lanes(const State& state, unsigned offset) : bytes_(bytes_of(state) + offset) {}
  [[gnu::always_inline]] Lanes(const State& state, const Op* op)
      : bytes_(kScalar ? scalar_source(op, state) : bytes_of(state) + op->c) {}
  [[gnu::always_inline]] T operator[](size_t lane) const { return load<T>(bytes_ + (kScalar ? 0 : lane * sizeof(T))); }

 private:
  const uint8_t* bytes_;
};

/// `Step<lanes, last_is_scalar>::run`. No instruction has 16 channels of 64 bits.
template <template <unsigned, bool> typename Step, unsigned kWidestBytes, bool kMayBeScalar = true>
Handler of_shape(Shape shape) {
  if (shape.lanes == 1) return Step<1, true>::run;
  if (shape.last_is_scalar && !kMayBeScalar) return nullptr;
  if (shape.lanes == 8) return shape.last_is_scalar ? Step<8, kMayBeScalar>::run : Step<8, false>::run;
  if constexpr (kWidestBytes < 8) return shape.last_is_scalar ? Step<16, kMayBeScalar>::run : Step<16, false>::run;
  return nullptr;
}

/// A step that applies `Function` to each lane's `kSources` sources.
template <typename Function, typename In, unsigned kSources>
struct Elementwise {
  template <unsigned kLanes, bool kScalar>
  struct Step {
    TL_QUICK static void run(const Op* op, State& state, Context& context) {
      const Lanes<In> a(state, op->a), b(state, op->b);
      const Lanes<In, kScalar> c(state, op);
      const auto apply = [&](size_t lane) __attribute__((always_inline)) {
        if constexpr (kSources == 1) return Function()(c[lane]);
        if constexpr (kSources == 2) return Function()(b[lane], c[lane]);
        if constexpr (kSources == 3) return Function()(a[lane], b[lane], c[lane]);
      };
      using Out = decltype(apply(0));
      {
        Out results[kLanes];
        TL_EACH_LANE(lane, kLanes) results[lane] = apply(lane);
        Chunks<Out, kLanes>(results).write(op, state);
      }
      TL_NEXT_OP;
    }
  };
};

}  // namespace tachylite::intel
