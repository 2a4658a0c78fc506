// What the quick handlers share.
#pragma once

#include <cstring>

#include "hw/libresoc/decoded.h"

// On x86 the quick handlers are made for AVX2. A CPU without it gets the same results more slowly.
#if defined(__x86_64__)
#define TL_HANDLER [[gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt")]]
#else
#define TL_HANDLER
#endif

namespace tachylite::libresoc {

#if defined(__x86_64__)
inline constexpr bool kHasChunkHandlers = true;
inline bool host_runs_handlers() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}
#else
inline constexpr bool kHasChunkHandlers = false;
inline bool host_runs_handlers() { return true; }
#endif

/// `Choice<Of<opcode>>::of(arguments...)`, for an opcode that is known only at run time.
template <template <typename> typename Choice, typename... Arguments>
Handler choose(Opcode opcode, Arguments... arguments) {
  static constexpr Handler (*kChoices[])(Arguments...) = {
#define TL_POWER(name, bits, form, pipe, meaning) Choice<meanings::Of<Opcode::name>>::of,
#include "hw/libresoc/instructions.inc"
#undef TL_POWER
  };
  return kChoices[static_cast<size_t>(opcode)](arguments...);
}

template <unsigned kBytes>
using Unsigned =
    std::conditional_t<kBytes == 1, uint8_t,
                       std::conditional_t<kBytes == 2, uint16_t, std::conditional_t<kBytes == 4, uint32_t, uint64_t>>>;

template <typename T>
TL_INLINE T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
TL_INLINE void store(void* bytes, const T& value) {
  std::memcpy(bytes, &value, sizeof value);
}

/// Where an operand starts.
TL_INLINE uint8_t* bytes_of(State& state, File file, unsigned number) {
  switch (file) {
    case File::gpr: return reinterpret_cast<uint8_t*>(state.gpr.data() + number);
    case File::fpr: return reinterpret_cast<uint8_t*>(state.fpr.data() + number);
    case File::cr_bit: return state.cr.data() + number / 4;
    default: return state.cr.data() + number;
  }
}

constexpr bool is_cr(File file) { return file == File::cr_field || file == File::cr_bit; }

/// Element `n` of an operand, whose register elements are of type T.
template <typename T = uint64_t>
TL_INLINE uint64_t read_element(State& state, File file, unsigned number, unsigned n = 0) {
  if (file == File::none) return 0;
  const uint8_t* bytes = bytes_of(state, file, number);
  if (file == File::cr_bit) return bytes[n] >> shift_of_bit(number) & 1;
  return file == File::cr_field ? bytes[n] : load<T>(bytes + n * sizeof(T));
}

template <typename T = uint64_t>
TL_INLINE void write_element(State& state, File file, unsigned number, unsigned n, uint64_t value) {
  uint8_t* bytes = bytes_of(state, file, number);
  if (file == File::cr_bit)
    value = meanings::insert(bytes[n], value << shift_of_bit(number), 1u << shift_of_bit(number));
  if (is_cr(file)) {
    bytes[n] = value;
  } else {
    store(bytes + n * sizeof(T), static_cast<T>(value));
  }
}

TL_INLINE Element immediates_of(const Op* op, unsigned width = 64) {
  return {.i = static_cast<uint64_t>(op->i), .j = static_cast<uint64_t>(op->j), .k = op->k, .width = width};
}

TL_INLINE uint64_t mask_of(const State& state, const Op* op, const Context& context) {
  return (state.gpr[op->mask_register] ^ static_cast<uint64_t>(op->mask_inversion)) & context.lanes;
}

/// Counts a vector instruction's elements, and gives its mask.
TL_INLINE uint64_t start_vector(const State& state, const Op* op, Context& context) {
  const uint64_t mask = mask_of(state, op, context);
  context.extra_elements += static_cast<uint64_t>(std::popcount(mask)) - 1;
  return mask;
}

/// Which of an instruction's sources are vectors: bit n for source n.
inline unsigned vector_sources(const Detail& detail) {
  return (detail.sources[0].is_vector ? 1 : 0) | (detail.sources[1].is_vector ? 2 : 0) |
         (detail.sources[2].is_vector ? 4 : 0);
}

/// Vector arithmetic, an element at a time, on elements of type T from `first` on. It counts nothing.
template <typename T>
const Op* finish_in_order(State& state, const Op* op, Context& context, unsigned first);

/// The same for any vector instruction, by the general code.
const Op* finish_generally(State& state, const Op* op, Context& context, unsigned first);

// These are in avx2/, and exist only with kHasChunkHandlers. Each gives null if it has nothing for the instruction.
Handler permute_bits_handler();
Handler chunk_handler(const Detail& detail);
Handler packed_chunk_handler(const Detail& detail);
Handler transfer_handler(const Detail& detail, Op& op);

}  // namespace tachylite::libresoc
