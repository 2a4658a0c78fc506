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

/// Copies the lanes that have a bit in `mask`.
template <typename T, unsigned kLanes>
TL_QUICK_INLINE void merge(void* to, const void* from, uint32_t mask) {
  using Lane = Unsigned<sizeof(T)>;
  if constexpr (kLanes == 1) {
    if (mask != 0) store(to, load<Lane>(from));
  } else {
    constexpr unsigned kCount = kChunk<T, kLanes>;
    using Vector = typename VectorOf<Lane, kCount>::Type;
    static constexpr auto kBits = [] {
      std::array<Lane, kLanes> bits{};
      for (unsigned n = 0; n < kLanes; ++n) bits[n] = static_cast<Lane>(1U << n);
      return bits;
    }();
    const bool is_whole = mask == (1U << kLanes) - 1;
#pragma GCC unroll 4
    for (unsigned first = 0; first < kLanes; first += kCount) {
      uint8_t* const place = static_cast<uint8_t*>(to) + first * sizeof(T);
      Vector value, old, bits;
      std::memcpy(&value, static_cast<const uint8_t*>(from) + first * sizeof(T), sizeof value);
      if (!is_whole) {
        std::memcpy(&old, place, sizeof old);
        std::memcpy(&bits, &kBits[first], sizeof bits);
        value = (bits & static_cast<Lane>(mask)) == 0 ? old : value;
      }
      std::memcpy(place, &value, sizeof value);
    }
  }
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
        merge<Out, kLanes>(bytes_of(state) + op->dst, results, enabled_lanes(op, state));
      }
      TL_NEXT_OP;
    }
  };
};

}  // namespace tachylite::intel
