// The vector ALU, eight lanes at a time, in the default float mode. The compiler vectorises the table's meanings.
#include <algorithm>
#include <array>

#include "hw/amd/avx2/chunks.h"
#include "hw/amd/decoded.h"
#include "hw/amd/meanings.h"
#include "hw/amd/sources.h"

namespace tachylite::amd {
namespace {

TL_QUICK [[gnu::noinline]] uint64_t prepare(Context& context, const Op* op) { return prepare_sources(context, *op); }

TL_CHUNK uint64_t enabled_lanes(Context& context, const Op* op) {
  return op->prepared != 0 ? prepare(context, op) : context.exec();
}

TL_QUICK [[gnu::noinline]] void clamp_singles(uint32_t* words, uint64_t lanes) {
  for (; lanes != 0; lanes >>= kChunkLanes, words += kChunkLanes) {
    // For a NaN or -0, `max` gives its second operand.
    const __m256 positive = _mm256_max_ps(_mm256_castsi256_ps(load_chunk(words)), _mm256_setzero_ps());
    merge_chunk(words, _mm256_castps_si256(_mm256_min_ps(positive, _mm256_set1_ps(1))), signs_of(lanes));
  }
}

template <Type kType>
TL_LANE uint64_t read(const uint32_t* words, size_t lane, size_t size) {
  if constexpr (kType == Type::No) return 0;
  if constexpr (bytes_of(kType) == 8) return words[lane] | uint64_t{words[size + lane]} << 32;
  return words[lane];
}

template <Opcode kOpcode>
TL_LANE uint64_t evaluate(uint64_t a, uint64_t b, uint64_t c, bool& flag, size_t lane) {
  const uint64_t result = meanings::evaluate<kOpcode>(a, b, c, flag, static_cast<unsigned>(lane));
  if constexpr (meanings::Of<kOpcode>::kRow.kind != Kind::packed) return result;
  return meanings::pack(result, meanings::evaluate<kOpcode>(a >> 16, b >> 16, c >> 16, flag, 0));
}

template <Opcode kOpcode>
TL_QUICK [[gnu::noinline]] const Op* run_arithmetic(Context& context, const Op* op) {
  constexpr OpcodeInfo kRow = meanings::Of<kOpcode>::kRow;
  constexpr bool kCompares = kRow.format == Format::vopc;
  const uint64_t lanes = enabled_lanes(context, op);
  const uint32_t *a = context.at(op->sources[0]), *b = context.at(op->sources[1]), *c = context.at(op->sources[2]);
  uint32_t* const to = context.v + op->destination;
  const size_t size = context.size;
  const uint64_t mask = kRow.kind == Kind::reads_vcc    ? context.mask(kVcc.code)
                        : kRow.sources[2] == Type::Mask ? context.mask(op->sources[2].offset)
                                                        : 0;
  uint64_t flags = 0;
  size_t first = 0;
  for (uint64_t left = lanes; left != 0; left >>= kChunkLanes, first += kChunkLanes) {
    alignas(32) std::array<uint32_t, kChunkLanes> low, high, signs, bits;
    store_chunk(&bits, _mm256_srli_epi32(signs_of(mask >> first), 31));
    TL_FOR_LANES(lane, kChunkLanes) {
      const uint64_t x = read<kRow.sources[0]>(a + first, lane, size);
      const uint64_t y = read<kRow.sources[1]>(b + first, lane, size);
      const uint64_t z = kRow.sources[2] == Type::Mask ? bits[lane] : read<kRow.sources[2]>(c + first, lane, size);
      bool flag = kRow.kind == Kind::reads_vcc && bits[lane] != 0;
      const uint64_t result = evaluate<kOpcode>(x, y, z, flag, first + lane);
      if constexpr (!kCompares) low[lane] = static_cast<uint32_t>(result);
      if constexpr (bytes_of(kRow.result) == 8) high[lane] = static_cast<uint32_t>(result >> 32);
      if constexpr (kCompares || kRow.kind == Kind::carries) signs[lane] = (kCompares ? result != 0 : flag) ? ~0u : 0;
    }
    if constexpr (!kCompares) merge_chunk(to + first, load_chunk(&low), signs_of(left));
    if constexpr (bytes_of(kRow.result) == 8) merge_chunk(to + size + first, load_chunk(&high), signs_of(left));
    if constexpr (kCompares || kRow.kind == Kind::carries) flags |= bits_of(load_chunk(&signs)) << first;
  }
  if constexpr (kCompares || kRow.kind == Kind::carries)
    context.set_mask(kCompares ? op->destination : op->carry, flags & lanes);
  if (kRow.result == Type::F32 && op->clamps) clamp_singles(to, lanes);
  return op + 1;
}

/// With all 32 lanes on there is nothing to merge.
template <Opcode kOpcode>
TL_QUICK const Op* run_common(Context& context, const Op* op) {
  constexpr OpcodeInfo kRow = meanings::Of<kOpcode>::kRow;
  if (context.s[kExec.code] != ~0u) return run_arithmetic<kOpcode>(context, op);
  if (op->prepared != 0) prepare(context, op);
  const uint32_t *a = context.at(op->sources[0]), *b = context.at(op->sources[1]), *c = context.at(op->sources[2]);
  uint32_t* const to = context.v + op->destination;
  TL_FOR_LANES(lane, 32) {
    bool flag = false;
    to[lane] =
        evaluate<kOpcode>(a[lane], read<kRow.sources[1]>(b, lane, 0), read<kRow.sources[2]>(c, lane, 0), flag, lane);
  }
  return op + 1;
}

template <Opcode... kOpcodes>
Handler find_common(Opcode opcode) {
  constexpr std::array kAll = {kOpcodes...};
  constexpr std::array<Handler, kAll.size() + 1> kOwn = {run_common<kOpcodes>..., nullptr};
  return kOwn[std::ranges::find(kAll, opcode) - kAll.begin()];
}

/// Most of what shaders execute. A second handler for every instruction would double the time that this takes to
/// compile.
Handler common_handler(Opcode opcode) {
  using enum Opcode;
  return find_common<v_mov_b32, v_and_b32, v_or_b32, v_xor_b32, v_lshrrev_b32, v_ashrrev_i32, v_lshlrev_b32, v_bfe_u32,
                     v_lshl_or_b32, v_and_or_b32, v_add_nc_u32, v_sub_nc_u32, v_subrev_nc_u32, v_add3_u32,
                     v_lshl_add_u32, v_min_i32, v_max_i32, v_min_u32, v_max_u32, v_mul_lo_u32, v_mul_u32_u24,
                     v_mad_u32_u24, v_add_f32, v_sub_f32, v_subrev_f32, v_mul_f32, v_min_f32, v_max_f32, v_fma_f32,
                     v_fmac_f32, v_fmamk_f32, v_fmaak_f32, v_floor_f32, v_cvt_f32_i32, v_cvt_f32_u32, v_cvt_i32_f32>(
      opcode);
}

template <bool kWidens>
TL_QUICK const Op* convert_halves(Context& context, const Op* op) {
  uint64_t lanes = enabled_lanes(context, op);
  const uint32_t* from = context.at(op->sources[0]);
  for (uint32_t* to = context.v + op->destination; lanes != 0;
       lanes >>= kChunkLanes, from += kChunkLanes, to += kChunkLanes) {
    Chunk chunk = load_chunk(from);
    if constexpr (kWidens) {
      chunk = _mm256_and_si256(chunk, splat(0xffff));
      const __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128(chunk), _mm256_extracti128_si256(chunk, 1));
      chunk = _mm256_castps_si256(_mm256_cvtph_ps(halves));
    } else {
      chunk = _mm256_cvtepu16_epi32(_mm256_cvtps_ph(_mm256_castsi256_ps(chunk), _MM_FROUND_TO_NEAREST_INT));
      chunk = _mm256_blend_epi16(chunk, load_chunk(to), 0xaa);
    }
    merge_chunk(to, chunk, signs_of(lanes));
  }
  return op + 1;
}

constexpr bool has_handler(const OpcodeInfo& row) {
  if (row.kind == Kind::packed) return row.result != Type::F16;
  const auto is_half = [](Type type) { return bytes_of(type) == 2; };
  return row.is_vector_alu() && row.kind != Kind::special && row.kind != Kind::hint && !is_half(row.result) &&
         !is_half(row.sources[0]);
}

template <Opcode kOpcode>
constexpr Handler handler_of() {
  constexpr OpcodeInfo kRow = meanings::Of<kOpcode>::kRow;
  if constexpr (kOpcode == Opcode::v_cvt_f32_f16 || kOpcode == Opcode::v_cvt_f16_f32) {
    return convert_halves < kOpcode == Opcode::v_cvt_f32_f16 > ;
  } else if constexpr (!has_handler(kRow)) {
    return nullptr;
  } else if constexpr (kRow.result == Type::No) {
    // A `v_cmpx` is the `v_cmp` before it, with exec as its destination.
    return run_arithmetic<static_cast<Opcode>(static_cast<unsigned>(kOpcode) - 1)>;
  } else {
    return run_arithmetic<kOpcode>;
  }
}

constexpr Handler kHandlers[] = {
#define TL_ROW(name, ...) handler_of<Opcode::name>(),
#include "hw/amd/instructions.inc"
};

}  // namespace

Handler quick_arithmetic(const Detail& detail, unsigned wave_size) {
  const Instruction& instruction = detail.instruction;
  const Type result = detail.row->result;
  if (instruction.clamp && (result != Type::F32 || instruction.opcode == Opcode::v_cvt_f32_f16)) return nullptr;
  const bool is_sdwa = instruction.encoding == Encoding::sdwa;
  if (is_sdwa && (instruction.sdwa.destination != Sdwa::dword || result == Type::F16)) return nullptr;
  const bool is_plain = wave_size == 32 && !instruction.clamp && (instruction.encoding <= Encoding::e64 || is_sdwa);
  if (const Handler common = is_plain ? common_handler(instruction.opcode) : nullptr) return common;
  return kHandlers[static_cast<size_t>(instruction.opcode)];
}

}  // namespace tachylite::amd
