// Vector loads and stores, four elements at a time.
#include <utility>

#include "hw/libresoc/chunks.h"

namespace tachylite::libresoc {
namespace {

using Values = Chunk<uint64_t>;
constexpr unsigned kFour = kChunkSize<uint64_t>;

template <typename M>
constexpr File kDataFile = M::kForm.operands[0].file;

template <typename M>
TL_INLINE uint64_t convert(uint64_t value) {
  Element e{.a = value};
  return M::apply(e);
}

/// Element n is at a scalar's address plus n times a stride, or at the sum of a vector and a scalar.
enum class Addressing { strided, vector };

// `transfer_handler` leaves in the Op: in s[0] the base, or the vector; in s[1] a scalar to add; in i the displacement;
// in j the stride; in k whether the data is a vector (1) and whether disabled elements are zeroed (2).
constexpr uint8_t kDataIsVector = 1, kZeroes = 2;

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
  const size_t length = context.quick_length, data_step = op->k & kDataIsVector;
  uint64_t mask = start_vector(state, op, context);
  uint64_t written = (op->k & kZeroes) != 0 ? context.lanes : mask;
  size_t first = 0;
  do {
    const Values& enabled = enabled_in<uint64_t>(mask);
    Values places, strays, values;
    TL_FOR_LANES(lane, kFour) {
      const uint64_t offset =
          start + (kAddressing == Addressing::strided ? (first + lane) * stride : base[first + lane]);
      strays[lane] = -static_cast<uint64_t>(offset > last_offset);
      places[lane] = meanings::insert(nowhere, bytes + offset, enabled[lane]);
    }
    if (any_enabled<uint64_t>(strays, mask)) return finish_generally(state, op, context, first);
    if constexpr (kStores) {
      if (data_step != 0) {
        TL_FOR_LANES(lane, kFour) values[lane] = convert<M>(load<uint64_t>(data + (first + lane) * 8));
      } else {
        values.fill(convert<M>(load<uint64_t>(data)));
      }
#pragma GCC unroll 4
      for (unsigned lane = 0; lane < kFour; ++lane)
        store(pointer_to<void>(places[lane]), static_cast<Bits>(values[lane]));
    } else {
      using Lanes [[gnu::vector_size(32)]] = uint64_t;
      const auto at = [&](unsigned lane)
                          __attribute__((always_inline)) { return load<Bits>(pointer_to<void>(places[lane])); };
      const Lanes loaded = {at(0), at(1), at(2), at(3)};
      std::memcpy(&values, &loaded, sizeof values);
      TL_FOR_LANES(lane, kFour) values[lane] = convert<M>(values[lane]);
      write_chunk<kDataFile<M>, uint64_t>(data, 0, first, values, written);
    }
    mask >>= kFour;
    written >>= kFour;
    first += kFour;
  } while (first < length);
  return run_next(state, op, context);
}

/// The host's address of a unit-stride access, if every element is enabled and they fill whole chunks; or null.
template <typename M>
TL_INLINE std::byte* whole_run(const State& state, const Op* op, const Context& context) {
  const uint64_t address = state.gpr[op->s[0]] + op->i;
  const Region& region = hinted_region(op, context);
  const bool is_whole = !needs_general_code(op, context) && context.quick_length % kFour == 0 &&
                        mask_of(state, op, context) == context.lanes &&
                        region.holds(address, context.quick_length * M::kSize) &&
                        (M::kKind == Kind::load || region.writable);
  return is_whole ? region.bytes + (address - region.address) : nullptr;
}

template <typename M>
TL_HANDLER const Op* run_consecutive(State& state, const Op* op, Context& context) {
  using Bits = Unsigned<M::kSize>;
  using Narrow [[gnu::vector_size(M::kSize * kFour)]] = Bits;
  using Wide [[gnu::vector_size(32)]] = uint64_t;
  std::byte* bytes = whole_run<M>(state, op, context);
  if (bytes == nullptr) return run_scattered<M, Addressing::strided>(state, op, context);
  uint8_t* data = bytes_of(state, kDataFile<M>, op->d);
  const size_t length = context.quick_length;
  context.extra_elements += length - 1;
  size_t first = 0;
  do {
    Narrow narrow;
    Wide wide;
    Values values;
    if constexpr (M::kKind == Kind::load) {
      std::memcpy(&narrow, bytes + first * M::kSize, sizeof narrow);
      wide = __builtin_convertvector(narrow, Wide);
    } else {
      std::memcpy(&wide, data + first * 8, sizeof wide);
    }
    std::memcpy(&values, &wide, sizeof wide);
    TL_FOR_LANES(lane, kFour) values[lane] = convert<M>(values[lane]);
    std::memcpy(&wide, &values, sizeof wide);
    if constexpr (M::kKind == Kind::load) {
      std::memcpy(data + first * 8, &wide, sizeof wide);
    } else {
      narrow = __builtin_convertvector(wide, Narrow);
      std::memcpy(bytes + first * M::kSize, &narrow, sizeof narrow);
    }
    first += kFour;
  } while (first < length);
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

enum class Way { consecutive, strided, vector, packed };

template <typename M>
struct Transfer {
  static Handler of(Way way) {
    constexpr bool kIsDisplaced = M::kForm.mode_class == ModeClass::displaced;
    if constexpr ((M::kKind == Kind::load || M::kKind == Kind::store) &&
                  !M::kForm.operands[kIsDisplaced ? 2 : 1].is_written()) {
      if constexpr (kIsDisplaced) {
        if (way == Way::consecutive) return run_consecutive<M>;
        if constexpr (M::kSize == 4) {
          if (way == Way::packed) return run_packed<M>;
        }
      }
      if (way == Way::strided) return run_scattered<M, Addressing::strided>;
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
    if (op.j == detail.meaning->size_bytes) way = Way::consecutive;
  }
  if (prefix.source_width != Width::w64 || prefix.destination_width != Width::w64) {
    const Width width = stores ? prefix.source_width : prefix.destination_width;
    if (way != Way::consecutive || width != Width::w32 || prefix.zero_destination) return nullptr;
    way = Way::packed;
  }
  return choose<Transfer>(instruction.opcode, way);
}

}  // namespace tachylite::libresoc
