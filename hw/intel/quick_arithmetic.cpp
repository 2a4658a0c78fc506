// The quick handlers that compute.
#include <functional>

#include "base/instruction_set.h"
#include "hw/intel/meanings.h"
#include "hw/intel/quick_lanes.h"

namespace tachylite::intel {
namespace {

template <typename T, typename Function>
Handler elementwise(Function /*function*/, Shape shape) {
  constexpr unsigned kSources = std::is_invocable_v<Function, T> ? 1 : std::is_invocable_v<Function, T, T> ? 2 : 3;
  return of_shape<Elementwise<Function, T, kSources>::template Step, sizeof(T), (kSources > 1)>(shape);
}

template <typename T>
struct Copy {
  template <unsigned kLanes, bool kScalar>
  struct Step {
    TL_QUICK static void run(const Op* op, State& state, Context& context) {
      last_source<T, kLanes, kScalar>(op, state).write(op, state);
      TL_NEXT_OP;
    }
  };
};

template <Kernel kKernel>
void on_word(const Op* op, State& state, Context& context) {
  const uint16_t b = load<uint16_t>(bytes_of(state) + op->b) ^ op->invert;
  const auto c = load<uint16_t>(scalar_source(op, state));
  const uint16_t result = kKernel == Kernel::bit_and   ? b & c
                          : kKernel == Kernel::bit_or  ? b | c
                          : kKernel == Kernel::bit_xor ? b ^ c
                                                       : c;
  store(bytes_of(state) + op->dst, result);
  TL_NEXT_OP;
}

template <typename T>
Handler ordering_handler(Kernel kernel, Shape shape) {
  if (kernel == Kernel::minimum) return elementwise<T>([](T a, T b) { return meanings::minimum(a, b); }, shape);
  return elementwise<T>([](T a, T b) { return meanings::maximum(a, b); }, shape);
}

/// The operations in which the sign matters.
template <typename T>
Handler signed_or_not_handler(Kernel kernel, Shape shape) {
  if (kernel == Kernel::shift_right)
    return elementwise<T>([](T a, T b) { return a >> (b & (8 * sizeof(T) - 1)); }, shape);
  if constexpr (sizeof(T) == 4) {
    if (kernel == Kernel::divide) return elementwise<T>([](T a, T b) { return meanings::quotient(a, b); }, shape);
    if (kernel == Kernel::remainder) return elementwise<T>([](T a, T b) { return meanings::remainder(a, b); }, shape);
    if (kernel == Kernel::extract_field) {
      return elementwise<T>([](T a, T b, T c) { return meanings::extract_field(a, b, c); }, shape);
    }
  }
  return kernel == Kernel::minimum || kernel == Kernel::maximum ? ordering_handler<T>(kernel, shape) : nullptr;
}

Handler counting_handler(Kernel kernel, Shape shape) {
  using T = uint32_t;
  if (kernel == Kernel::reverse_bits) return elementwise<T>([](T a) { return meanings::reverse_bits(a); }, shape);
  if (kernel == Kernel::count_bits) return elementwise<T>([](T a) -> T { return std::popcount(a); }, shape);
  if (kernel == Kernel::leading_zeros) return elementwise<T>([](T a) -> T { return std::countl_zero(a); }, shape);
  return elementwise<T>([](T a) { return meanings::first_from_low(a); }, shape);
}

template <typename T>
Handler integer_handler(Kernel kernel, bool has_sign, Shape shape) {
  using Signed = std::make_signed_t<T>;
  switch (kernel) {
    case Kernel::copy: return of_shape<Copy<T>::template Step, sizeof(T)>(shape);
    case Kernel::add: return elementwise<T>(std::plus<T>(), shape);
    case Kernel::subtract: return elementwise<T>(std::minus<T>(), shape);
    case Kernel::multiply: return elementwise<T>(std::multiplies<T>(), shape);
    case Kernel::bit_and: return elementwise<T>(std::bit_and<T>(), shape);
    case Kernel::bit_or: return elementwise<T>(std::bit_or<T>(), shape);
    case Kernel::bit_xor: return elementwise<T>(std::bit_xor<T>(), shape);
    case Kernel::shift_left: return elementwise<T>([](T a, T b) { return a << (b & (8 * sizeof(T) - 1)); }, shape);
    case Kernel::negate: return elementwise<T>(std::negate<T>(), shape);
    case Kernel::absolute: return elementwise<T>([](T a) { return static_cast<Signed>(a) < 0 ? T{0} - a : a; }, shape);
    case Kernel::reverse_bits:
    case Kernel::count_bits:
    case Kernel::leading_zeros:
    case Kernel::first_from_low: return sizeof(T) == 4 ? counting_handler(kernel, shape) : nullptr;
    default: return has_sign ? signed_or_not_handler<Signed>(kernel, shape) : signed_or_not_handler<T>(kernel, shape);
  }
}

/// Singles, or halves in the low bits of dwords, through one of the host's vector instructions.
template <Kernel kKernel>
struct Intrinsic {
  TL_QUICK_INLINE static __m256 apply(__m256 x) {
    if constexpr (kKernel == Kernel::round_down) return _mm256_floor_ps(x);
    if constexpr (kKernel == Kernel::round_up) return _mm256_ceil_ps(x);
    if constexpr (kKernel == Kernel::round_even) return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT);
    if constexpr (kKernel == Kernel::round_to_zero) return _mm256_round_ps(x, _MM_FROUND_TO_ZERO);
    if constexpr (kKernel == Kernel::to_half) {
      return _mm256_castsi256_ps(_mm256_cvtepu16_epi32(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)));
    }
    const __m256i words = _mm256_castps_si256(x);
    return _mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
  }

  template <unsigned kLanes, bool kScalar>
  struct Step {
    TL_QUICK static void run(const Op* op, State& state, Context& context) {
      {
        const auto* source = reinterpret_cast<const float*>(bytes_of(state) + op->c);
        float results[std::max(kLanes, 8U)];
        for (unsigned first = 0; first < kLanes; first += 8) {
          const __m256 x = kScalar ? _mm256_set1_ps(Lanes<float, true>(state, op)[0]) : _mm256_loadu_ps(source + first);
          _mm256_storeu_ps(results + first, apply(x));
        }
        Chunks<float, kLanes>(results).write(op, state);
      }
      TL_NEXT_OP;
    }
  };
};

/// One that is too slow to compute for disabled channels.
template <float (*kFunction)(float)>
struct Function {
  template <unsigned kLanes, bool kScalar>
  struct Step {
    TL_QUICK static void run(const Op* op, State& state, Context& context) {
      {
        const Lanes<float, kScalar> source(state, op);
        float results[kLanes] = {};
        for (uint32_t left = enabled_lanes(op, state); left != 0; left &= left - 1) {
          const unsigned lane = std::countr_zero(left) % kLanes;
          results[lane] = kFunction(source[lane]);
        }
        Chunks<float, kLanes>(results).write(op, state);
      }
      TL_NEXT_OP;
    }
  };
};

template <Kernel... kKernels>
Handler intrinsic_handler(Kernel kernel, Shape shape) {
  Handler handler = nullptr;
  ((handler = kernel == kKernels ? of_shape<Intrinsic<kKernels>::template Step, 4, false>(shape) : handler), ...);
  return handler;
}

template <typename T>
Handler float_handler(Kernel kernel, Shape shape) {
  switch (kernel) {
    case Kernel::add: return elementwise<T>(std::plus<T>(), shape);
    case Kernel::subtract: return elementwise<T>(std::minus<T>(), shape);
    case Kernel::multiply: return elementwise<T>(std::multiplies<T>(), shape);
    case Kernel::multiply_add: return elementwise<T>([](T a, T b, T c) { return std::fma(a, b, c); }, shape);
    case Kernel::add_product: return elementwise<T>([](T a, T b, T c) { return std::fma(b, c, a); }, shape);
    case Kernel::minimum:
    case Kernel::maximum: return ordering_handler<T>(kernel, shape);
    default: break;
  }
  if constexpr (sizeof(T) == 4) {
    using enum Kernel;
    if (kernel == divide) return elementwise<T>(std::divides<T>(), shape);
    if (kernel == root) return elementwise<T>([](T a) { return std::sqrt(a); }, shape);
    if (kernel == inverse_root) return elementwise<T>([](T a) { return meanings::inverse_root(a); }, shape);
    if (kernel == logarithm) return of_shape<Function<meanings::logarithm<T>>::template Step, 4, false>(shape);
    if (kernel == exponential) return of_shape<Function<meanings::exponential<T>>::template Step, 4, false>(shape);
    if (kernel == sine) return of_shape<Function<meanings::sine<T>>::template Step, 4, false>(shape);
    if (kernel == cosine) return of_shape<Function<meanings::cosine<T>>::template Step, 4, false>(shape);
    if (kernel == saturate) return elementwise<T>([](T a) { return meanings::saturate(a); }, shape);
    return intrinsic_handler<round_down, round_up, round_even, round_to_zero, from_half, to_half>(kernel, shape);
  }
  return nullptr;
}

}  // namespace

bool has_quick_handlers() { return best_instruction_set() == InstructionSet::avx2 && __builtin_cpu_supports("fma"); }

Handler word_handler(Kernel kernel) {
  using enum Kernel;
  return kernel == bit_and   ? on_word<bit_and>
         : kernel == bit_or  ? on_word<bit_or>
         : kernel == bit_xor ? on_word<bit_xor>
                             : on_word<copy>;
}

Handler kernel_handler(Kernel kernel, Domain domain, Shape shape) {
  if (is_float(domain) && kernel != Kernel::copy) {
    return domain == Domain::f32 ? float_handler<float>(kernel, shape) : float_handler<double>(kernel, shape);
  }
  return size_of(domain) == 4 ? integer_handler<uint32_t>(kernel, domain == Domain::i32, shape)
                              : integer_handler<uint64_t>(kernel, domain == Domain::i64, shape);
}

}  // namespace tachylite::intel
