// Vector loads and stores, four elements at a time.
#include <utility>

#include "hw/libresoc/avx2/lanes.h"

namespace tachylite::libresoc {
namespace {

constexpr unsigned kFour = 4;

template <typename M>
constexpr File kDataFile = M::kForm.operands[0].file;

/// From memory's form to the register's, or for a store the reverse.
template <typename M>
TL_LANES LaneResults convert(Lanes values) {
  if constexpr (kIsAnyOf<M, Opcode::lfs, Opcode::lfsx>)
    return compute_lanes<meanings::Of<Opcode::mtfprs>, uint64_t>(values, values, values, {});
  if constexpr (kIsAnyOf<M, Opcode::stfs, Opcode::stfsx>)
    return compute_lanes<meanings::Of<Opcode::mffprs>, uint64_t>(values, values, values, {});
  return compute_lanes<M, uint64_t>(values, values, values, {});
}

/// The same, for any values at all.
template <typename M>
TL_LANES Lanes convert_exactly(Lanes values, Lanes enabled) {
  const LaneResults results = convert<M>(values);
  if constexpr (kDataFile<M> == File::fpr && M::kSize == 4) {
    if (any_in(results.doubts, enabled)) {
      const auto one = [](uint64_t value) __attribute__((always_inline)) {
        Element e{.a = value};
        return static_cast<int64_t>(M::apply(e));
      };
      return Lanes{one(values[0]), one(values[1]), one(values[2]), one(values[3])};
    }
  }
  return results.values;
}

/// Element n is at a scalar's address plus n times a stride, or at the sum of a vector and a scalar.
enum class Addressing { strided, vector };

// `transfer_handler` leaves in the Op: in s[0] the base, or the vector; in s[1] a scalar to add; in i the displacement;
// in j the stride; in k whether the data is a vector (1) and whether disabled elements are zeroed (2).
constexpr uint8_t kDataIsVector = 1, kZeroes = 2;

/// Goes through a vector's elements in fours. The masks start at the current element.
struct Progress {
  TL_INLINE Progress(const State& state, const Op* op, Context& context)
      : length(context.quick_length),
        mask(start_vector(state, op, context)),
        written((op->k & kZeroes) != 0 ? context.lanes : mask) {}

  /// Returns false at the end.
  TL_INLINE bool advance() {
    mask >>= kFour;
    written >>= kFour;
    first += kFour;
    return first < length;
  }

  const size_t length;
  uint64_t mask;
  uint64_t written;
  size_t first = 0;
};

template <typename M, Addressing kAddressing>
TL_HANDLER const Op* run_scattered(State& state, const Op* op, Context& context) {
  constexpr bool kStores = M::kKind == Kind::store;
  using Bits = Unsigned<M::kSize>;
  const Region& region = hinted_region(op, context);
  if (needs_general_code(op, context) || region.size_bytes < M::kSize || (kStores && !region.writable)) {
    return run_generally(state, op, context);
  }
  const uint64_t* base = &state.gpr[op->s[0]];
  const uint64_t start =
      (kAddressing == Addressing::strided ? *base : 0) + state.gpr[op->s[1]] + op->i - region.address;
  const uint64_t stride = op->j, last_offset = region.size_bytes - M::kSize, bytes = address_of(region.bytes);
  // A disabled element goes here, which spares a branch that the host could not predict. A load finds zero.
  const uint64_t nowhere = address_of(kStores ? &context.discarded : &state.gpr[kZeroRegister]);
  uint8_t* data = bytes_of(state, kDataFile<M>, op->d);
  const size_t data_step = op->k & kDataIsVector;
  Progress at(state, op, context);
  Lanes steps = _mm256_mul_epi32(Lanes{0, 1, 2, 3}, splat(stride));
  do {
    const Lanes enabled = enabled_in(at.mask);
    const Lanes offsets =
        _mm256_add_epi64(splat(start), kAddressing == Addressing::strided ? steps : load_lanes(base + at.first));
    const Lanes strays = _mm256_cmpgt_epi64(offsets ^ splat(meanings::kSign), splat(last_offset ^ meanings::kSign));
    if (any_in(strays, enabled)) return finish_generally(state, op, context, at.first);
    const Lanes places = _mm256_blendv_epi8(splat(nowhere), _mm256_add_epi64(offsets, splat(bytes)), enabled);
    if constexpr (kStores) {
      const Lanes values =
          convert_exactly<M>(data_step != 0 ? load_lanes(data + at.first * 8) : splat(load<uint64_t>(data)), enabled);
#pragma GCC unroll 4
      for (unsigned lane = 0; lane < kFour; ++lane)
        store(pointer_to<void>(places[lane]), static_cast<Bits>(values[lane]));
    } else {
      const auto item = [](int64_t place)
                            __attribute__((always_inline)) { return load<Bits>(pointer_to<void>(place)); };
      Lanes loaded;
      if constexpr (M::kSize == 8) {
        loaded = _mm256_setr_epi64x(item(places[0]), item(places[1]), item(places[2]), item(places[3]));
      } else {
        loaded =
            _mm256_cvtepu32_epi64(_mm_setr_epi32(item(places[0]), item(places[1]), item(places[2]), item(places[3])));
      }
      merge_lanes(data + at.first * 8, convert_exactly<M>(loaded, enabled), enabled_in(at.written));
    }
    steps = _mm256_add_epi64(steps, splat(kFour * stride));
  } while (at.advance());
  return run_next(state, op, context);
}

/// Words or doublewords, one after another. The host's masked moves touch no disabled element.
template <typename M>
TL_HANDLER const Op* run_consecutive(State& state, const Op* op, Context& context) {
  const uint64_t address = state.gpr[op->s[0]] + op->i;
  const Region& region = hinted_region(op, context);
  const size_t length = context.quick_length;
  if (needs_general_code(op, context) || !region.holds(address, length * M::kSize) ||
      (M::kKind == Kind::store && !region.writable)) {
    return run_scattered<M, Addressing::strided>(state, op, context);
  }
  std::byte* bytes = region.bytes + (address - region.address);
  uint8_t* data = bytes_of(state, kDataFile<M>, op->d);
  Progress at(state, op, context);
  do {
    const Lanes enabled = enabled_in(at.mask);
    const auto enabled_words = load<__m128i>(&kEnabled<uint32_t, kFour>[at.mask & 15]);
    void* place = bytes + at.first * M::kSize;
    if constexpr (M::kKind == Kind::load) {
      const Lanes loaded = M::kSize == 8
                               ? _mm256_maskload_epi64(static_cast<long long*>(place), enabled)
                               : _mm256_cvtepu32_epi64(_mm_maskload_epi32(static_cast<int*>(place), enabled_words));
      merge_lanes(data + at.first * 8, convert_exactly<M>(loaded, enabled), enabled_in(at.written));
    } else {
      const Lanes values = convert_exactly<M>(load_lanes(data + at.first * 8), enabled);
      // A masked store is slow on some hosts.
      if ((at.mask & 15) == 15) {
        M::kSize == 8 ? store_lanes(place, values) : store(place, low_words(values));
      } else if (M::kSize == 8) {
        _mm256_maskstore_epi64(static_cast<long long*>(place), enabled, values);
      } else {
        _mm_maskstore_epi32(static_cast<int*>(place), enabled_words, low_words(values));
      }
    }
  } while (at.advance());
  return run_next(state, op, context);
}

/// Whole registers with no mask, as a spill moves them.
template <typename M>
TL_HANDLER const Op* run_copy(State& state, const Op* op, Context& context) {
  const uint64_t address = state.gpr[op->s[0]] + op->i;
  const Region& region = hinted_region(op, context);
  const size_t length = context.quick_length;
  if (needs_general_code(op, context) || length % kFour != 0 || !region.holds(address, length * 8) ||
      (M::kKind == Kind::store && !region.writable)) {
    return run_consecutive<M>(state, op, context);
  }
  auto* bytes = reinterpret_cast<uint8_t*>(region.bytes + (address - region.address));
  uint8_t* data = bytes_of(state, kDataFile<M>, op->d);
  context.extra_elements += length - 1;
  size_t at = 0;
  do {
    M::kKind == Kind::load ? store_lanes(data + at, load_lanes(bytes + at))
                           : store_lanes(bytes + at, load_lanes(data + at));
    // Keeps the compiler from making the loop a call of memcpy.
    asm("" : "+r"(at));
    at += sizeof(Lanes);
  } while (at < length * 8);
  return run_next(state, op, context);
}

/// Words to or from packed 32-bit elements, whose bits need no conversion.
template <typename M>
TL_HANDLER const Op* run_packed(State& state, const Op* op, Context& context) {
  const uint64_t address = state.gpr[op->s[0]] + op->i;
  const Region& region = hinted_region(op, context);
  if (needs_general_code(op, context) || !region.holds(address, context.quick_length * 4) ||
      (M::kKind == Kind::store && !region.writable)) {
    return run_generally(state, op, context);
  }
  std::byte* bytes = region.bytes + (address - region.address);
  uint8_t* data = bytes_of(state, kDataFile<M>, op->d);
  const auto copy = [&](size_t first, size_t count) __attribute__((always_inline)) {
    M::kKind == Kind::load ? std::memcpy(data + first * 4, bytes + first * 4, count * 4)
                           : std::memcpy(bytes + first * 4, data + first * 4, count * 4);
  };
  uint64_t mask = start_vector(state, op, context);
  size_t first = 0;
  for (; (mask & 0xff) == 0xff; mask >>= 8, first += 8) copy(first, 8);
  for (; mask != 0; mask &= mask - 1) copy(first + std::countr_zero(mask), 1);
  return run_next(state, op, context);
}

enum class Way { unmasked, consecutive, strided, vector, packed };

template <typename M>
struct Transfer {
  static Handler of(Way way) {
    constexpr bool kIsDisplaced = M::kForm.mode_class == ModeClass::displaced;
    if constexpr ((M::kKind == Kind::load || M::kKind == Kind::store) &&
                  !M::kForm.operands[kIsDisplaced ? 2 : 1].is_written()) {
      if constexpr (kIsDisplaced && M::kSize == 8) {
        if (way == Way::unmasked) return run_copy<M>;
      }
      if constexpr (kIsDisplaced && M::kSize >= 4) {
        if (way <= Way::consecutive) return run_consecutive<M>;
      }
      if constexpr (kIsDisplaced && M::kSize == 4) {
        if (way == Way::packed) return run_packed<M>;
      }
      if (way <= Way::strided) return run_scattered<M, Addressing::strided>;
      if (way == Way::vector) return run_scattered<M, Addressing::vector>;
    }
    return nullptr;
  }
};

}  // namespace

Handler transfer_handler(const Detail& detail, Op& op) {
  const Instruction& instruction = *detail.instruction;
  const Prefix& prefix = *instruction.prefix;
  const bool stores = detail.meaning->kind == Kind::store;
  const bool is_indexed = instruction.form().mode_class == ModeClass::indexed;
  const unsigned vectors = vector_sources(detail);
  if (vectors == 3 || (stores ? prefix.zero_destination : !detail.destination.is_vector)) return nullptr;
  if (is_indexed && vectors == 0 && prefix.element_stride) return nullptr;

  op.k = (detail.destination.is_vector ? kDataIsVector : 0) | (prefix.zero_destination ? kZeroes : 0);
  if (!is_indexed) op.s[1] = kZeroRegister;
  if (vectors == 2) std::swap(op.s[0], op.s[1]);
  Way way = vectors != 0 ? Way::vector : Way::strided;
  if (vectors == 0 && !is_indexed) {
    op.j = prefix.element_stride ? std::exchange(op.i, 0) : detail.meaning->size_bytes;
    if (op.j == detail.meaning->size_bytes) way = prefix.mask == Mask::none ? Way::unmasked : Way::consecutive;
  }
  if (prefix.source_width != Width::w64 || prefix.destination_width != Width::w64) {
    const Width width = stores ? prefix.source_width : prefix.destination_width;
    if (way > Way::consecutive || width != Width::w32 || prefix.zero_destination) return nullptr;
    way = Way::packed;
  }
  return choose<Transfer>(instruction.opcode, way);
}

}  // namespace tachylite::libresoc
