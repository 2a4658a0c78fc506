// Loads and stores whose enabled lanes all lie in one piece of memory. Anything else goes to the general code.
#include <algorithm>
#include <bit>
#include <cstring>

#include "base/bits.h"
#include "hw/amd/avx2/chunks.h"
#include "hw/amd/decoded.h"

namespace tachylite::amd {
namespace {

/// Where each lane's element starts.
struct Elements {
  std::byte* base;
  /// From one of an element's words to its next.
  size_t word_stride = 4;
  /// Whether each enabled lane's offset is 4 more than that of the lane before.
  bool are_adjacent;
  alignas(32) std::array<uint32_t, 64> offsets;
};

/// Takes the offsets to be `words` plus `addend`, and says whether all enabled lanes have `extent` bytes below `limit`.
TL_CHUNK bool fill_offsets(Elements& elements, const uint32_t* words, uint32_t addend, uint64_t lanes, uint64_t extent,
                           uint64_t limit) {
  if (extent > limit) return false;
  const Chunk most = splat(static_cast<uint32_t>(std::min<uint64_t>(limit, ~0u) - extent));
  const unsigned lowest = std::countr_zero(lanes);
  Chunk expected = _mm256_add_epi32(splat(words[lowest] + addend - 4 * lowest), _mm256_slli_epi32(lane_numbers(), 2));
  uint64_t inside = 0, adjacent = 0;
  for (unsigned first = 0; first < 64 && lanes >> first != 0; first += kChunkLanes) {
    const Chunk offsets = _mm256_add_epi32(load_chunk(words + first), splat(addend));
    store_chunk(&elements.offsets[first], offsets);
    inside |= bits_of(_mm256_cmpeq_epi32(_mm256_max_epu32(offsets, most), most)) << first;
    adjacent |= bits_of(_mm256_cmpeq_epi32(offsets, expected)) << first;
    expected = _mm256_add_epi32(expected, splat(4 * kChunkLanes));
  }
  // Offsets that wrap round are not adjacent.
  elements.are_adjacent = (lanes & ~adjacent) == 0 && elements.offsets[lowest] < ~0u - 4 * 64;
  return (lanes & ~inside) == 0;
}

/// Sets the base, and gives the bytes that may be used from there on.
TL_CHUNK uint64_t start_at(Elements& elements, const sim::Region* region, uint64_t address, bool writes) {
  if (region == nullptr || (writes && !region->writable)) return 0;
  elements.base = region->bytes + (address - region->address);
  return region->size_bytes - (address - region->address);
}

TL_CHUNK bool locate_in_buffer(Elements& elements, Context& context, const Op* op, uint64_t lanes, unsigned extent,
                               bool writes) {
  const Instruction& instruction = op->detail->instruction;
  const Resource resource{context.at(op->sources[2])};
  if (resource.bounds_rule() != 3 || resource.is_swizzled() || resource.adds_lane() || !resource.is_bound())
    return false;
  const Operand soffset = instruction.sources[3];
  const uint64_t skipped = soffset.is_inline_constant() ? value_of(soffset, Type::U32) : context.s[soffset.code];
  if (skipped >= resource.records()) return false;
  const uint64_t address = resource.base() + skipped;
  const uint64_t limit =
      std::min(start_at(elements, context.find_region(address), address, writes), resource.records() - skipped);
  return fill_offsets(elements, context.at(op->sources[0]), instruction.immediate, lanes, extent, limit);
}

/// For global and flat addresses, whose high words must agree.
TL_CHUNK bool locate_in_memory(Elements& elements, Context& context, const Op* op, uint64_t lanes, unsigned extent,
                               bool writes) {
  const Instruction& instruction = op->detail->instruction;
  const uint32_t* words = context.at(op->sources[0]);
  const unsigned lowest = std::countr_zero(lanes);
  uint64_t common = context.pair(op->sources[2]) + instruction.immediate;
  if (!instruction.sources[2].is_present()) {
    const uint32_t* high = words + context.size;
    uint64_t same = 0;
    for (unsigned first = 0; first < context.size; first += kChunkLanes) {
      same |= bits_of(_mm256_cmpeq_epi32(load_chunk(high + first), splat(high[lowest]))) << first;
    }
    if ((lanes & ~same) != 0 || high[lowest] >= kSharedAperture >> 32) return false;
    common += uint64_t{high[lowest]} << 32;
  }
  const uint64_t address = common + words[lowest];
  const sim::Region* region = context.find_region(address);
  if (region == nullptr) return false;
  const uint64_t before = std::min<uint64_t>(address - region->address, words[lowest]);
  const auto skipped = static_cast<uint32_t>(words[lowest] - before);
  // A lane below the base has an offset that has wrapped round, past this limit.
  const uint64_t limit = std::min(start_at(elements, region, address - before, writes), (uint64_t{1} << 32) - skipped);
  return fill_offsets(elements, words, -skipped, lanes, extent, limit);
}

TL_CHUNK bool locate_in_scratch(Elements& elements, Context& context, const Op* op, uint64_t lanes, unsigned extent,
                                bool writes) {
  const Wave& wave = *context.wave;
  const uint64_t whole = align_up(uint64_t{wave.scratch_bytes}, 4) * context.size;
  if (whole > ~0u || start_at(elements, context.find_region(wave.flat_scratch), wave.flat_scratch, writes) < whole)
    return false;
  const uint32_t addend = *context.at(op->sources[2]) + op->detail->instruction.immediate;
  if (!fill_offsets(elements, context.at(op->sources[0]), addend, lanes, extent, wave.scratch_bytes)) return false;
  const Chunk lowest = splat(elements.offsets[std::countr_zero(lanes)]), misaligned = splat(std::min(extent, 4u) - 1);
  uint64_t aligned = 0, same = 0;
  for (unsigned first = 0; first < 64 && lanes >> first != 0; first += kChunkLanes) {
    const Chunk offsets = load_chunk(&elements.offsets[first]);
    aligned |= bits_of(_mm256_cmpeq_epi32(_mm256_and_si256(offsets, misaligned), _mm256_setzero_si256())) << first;
    same |= bits_of(_mm256_cmpeq_epi32(offsets, lowest)) << first;
    const Chunk row = _mm256_slli_epi32(_mm256_srli_epi32(offsets, 2), std::countr_zero(context.size));
    const Chunk word = _mm256_add_epi32(row, _mm256_add_epi32(lane_numbers(), splat(first)));
    store_chunk(&elements.offsets[first],
                _mm256_or_si256(_mm256_slli_epi32(word, 2), _mm256_and_si256(offsets, splat(3))));
  }
  elements.word_stride = 4 * context.size;
  elements.are_adjacent = (lanes & ~same) == 0;
  return (lanes & ~aligned) == 0;
}

/// `T` is a word of the element, or all of a smaller one. `rows` are the registers.
template <typename T, unsigned kWords, bool kStores>
TL_QUICK void move_elements(const Elements& elements, size_t skipped_bytes, uint32_t* rows, size_t size,
                            uint64_t lanes) {
  std::byte* const base = elements.base + skipped_bytes;
  const size_t word_stride = elements.word_stride;
  if (sizeof(T) == 4 && elements.are_adjacent) {
    const unsigned lowest = std::countr_zero(lanes);
    uint64_t address = address_of(base) + elements.offsets[lowest] - 4 * lowest;
    for (; lanes != 0; lanes >>= kChunkLanes, rows += kChunkLanes, address += 4 * kChunkLanes) {
      const bool is_whole = (lanes & 255) == 255;
      for (size_t word = 0; word < kWords; ++word) {
        int* const memory = pointer_to<int>(address + word * word_stride);
        uint32_t* const row = rows + word * size;
        if (is_whole) {
          kStores ? store_chunk(memory, load_chunk(row)) : store_chunk(row, load_chunk(memory));
        } else if (kStores) {
          _mm256_maskstore_epi32(memory, signs_of(lanes), load_chunk(row));
        } else {
          merge_chunk(row, _mm256_maskload_epi32(memory, signs_of(lanes)), signs_of(lanes));
        }
      }
    }
    return;
  }
  for (; lanes != 0; lanes &= lanes - 1) {
    const size_t lane = std::countr_zero(lanes);
    std::byte* const element = base + elements.offsets[lane];
#pragma GCC unroll 4
    for (size_t word = 0; word < kWords; ++word) {
      auto value = static_cast<T>(kStores ? rows[word * size + lane] : 0);
      if constexpr (kStores) {
        std::memcpy(element + word * word_stride, &value, sizeof value);
      } else {
        std::memcpy(&value, element + word * word_stride, sizeof value);
        rows[word * size + lane] = value;  // NOLINT(bugprone-signed-char-misuse): that is what the load does.
      }
    }
  }
}

TL_QUICK bool locate(Elements& elements, Context& context, const Op* op, uint64_t lanes, unsigned extent, bool writes) {
  switch (op->detail->row->format) {
    case Format::ds:
      elements.base = context.lds.data();
      return fill_offsets(elements, context.at(op->sources[0]), op->detail->instruction.immediate, lanes, extent,
                          context.lds.size());
    case Format::mubuf: return locate_in_buffer(elements, context, op, lanes, extent, writes);
    case Format::scratch: return locate_in_scratch(elements, context, op, lanes, extent, writes);
    default: return locate_in_memory(elements, context, op, lanes, extent, writes);
  }
}

template <typename T, unsigned kWords, bool kStores>
TL_QUICK const Op* run_transfer(Context& context, const Op* op) {
  const uint64_t lanes = context.exec();
  Elements elements;
  if (lanes == 0 || !locate(elements, context, op, lanes, sizeof(T) * kWords, kStores))
    return run_vector_memory(context, op);
  // Where wider elements overlap, the lanes must store in turn.
  if (kStores && kWords > 1 && elements.word_stride == 4) elements.are_adjacent = false;
  uint32_t* rows = context.v + (kStores ? op->sources[1].offset : op->destination);
  move_elements<T, kWords, kStores>(elements, 0, rows, context.size, lanes);
  context.issue(op, lanes);
  return op + 1;
}

template <unsigned kWords, bool kStores>
TL_QUICK const Op* run_pair(Context& context, const Op* op) {
  const uint64_t lanes = context.exec();
  const unsigned scale = 4 * kWords * (op->detail->row->kind == Kind::strided_pair ? 64 : 1);
  const auto both = static_cast<uint32_t>(op->detail->instruction.immediate);
  const std::array<uint32_t, 2> skipped = {(both & 255) * scale, (both >> 8) * scale};
  const unsigned extent = std::max(skipped[0], skipped[1]) + 4 * kWords;
  Elements elements;
  elements.base = context.lds.data();
  if (lanes == 0 || !fill_offsets(elements, context.at(op->sources[0]), 0, lanes, extent, context.lds.size())) {
    return run_vector_memory(context, op);
  }
  if constexpr (kStores) {
    // Elements may overlap, so each lane stores both of its own in turn.
    for (uint64_t left = lanes; left != 0; left &= left - 1) {
      const size_t lane = std::countr_zero(left);
#pragma GCC unroll 4
      for (size_t n = 0; n < 2 * kWords; ++n) {
        std::memcpy(elements.base + elements.offsets[lane] + skipped[n / kWords] + 4 * (n % kWords),
                    context.v + op->sources[1 + n / kWords].offset + n % kWords * context.size + lane, 4);
      }
    }
  } else {
    for (unsigned n = 0; n < 2; ++n) {
      uint32_t* rows = context.v + op->destination + n * kWords * context.size;
      move_elements<uint32_t, kWords, false>(elements, skipped[n], rows, context.size, lanes);
    }
  }
  context.issue(op, lanes);
  return op + 1;
}

template <bool kStores>
Handler handler_of(Type type, bool is_pair) {
  switch (type) {
    case Type::U8: return run_transfer<uint8_t, 1, kStores>;
    case Type::U16: return run_transfer<uint16_t, 1, kStores>;
    case Type::I8: return run_transfer<int8_t, 1, false>;
    case Type::I16: return run_transfer<int16_t, 1, false>;
    case Type::U32: return is_pair ? run_pair<1, kStores> : run_transfer<uint32_t, 1, kStores>;
    case Type::U64: return is_pair ? run_pair<2, kStores> : run_transfer<uint32_t, 2, kStores>;
    case Type::B96: return run_transfer<uint32_t, 3, kStores>;
    default: return run_transfer<uint32_t, 4, kStores>;
  }
}

}  // namespace

Handler quick_transfer(const Detail& detail) {
  const OpcodeInfo& row = *detail.row;
  const bool is_pair = row.kind == Kind::pair || row.kind == Kind::strided_pair;
  if ((row.kind != Kind::load && row.kind != Kind::store && !is_pair) || row.result == Type::U16 ||
      detail.instruction.idxen) {
    return nullptr;
  }
  return (row.result == Type::No ? handler_of<true> : handler_of<false>)(row.sources[0], is_pair);
}

}  // namespace tachylite::amd
