// The table, constants, and the registers that an instruction uses.
#include "hw/amd/instruction.h"

#include "base/bits.h"

namespace tachylite::amd {
namespace {

constexpr OpcodeInfo kOpcodes[] = {
#define TL_ROW(name, format, number, kind, D, A, B, C, ...) \
  {#name, Format::format, number, Kind::kind, Type::D, {Type::A, Type::B, Type::C}},
#include "hw/amd/instructions.inc"
};

constexpr uint16_t kZero = 128, kLargestInteger = 192, kFirstFloat = 240;

/// 0.5, 1, 2 and 4, each with its negative, and 1 / 2π.
constexpr std::array<uint64_t, 9> kHalves = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
constexpr std::array<uint64_t, 9> kSingles = {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                                              0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
constexpr std::array<uint64_t, 9> kDoubles = {0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000,
                                              0xbff0000000000000, 0x4000000000000000, 0xc000000000000000,
                                              0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882};

const std::array<uint64_t, 9>& floats_of(Type type) {
  if (bytes_of(type) == 8) return kDoubles;
  return type == Type::F16 || type == Type::F16x2 ? kHalves : kSingles;
}

}  // namespace

std::span<const OpcodeInfo> opcodes() { return kOpcodes; }

std::optional<Operand> constant(uint64_t bits, Type type) {
  const unsigned width = type == Type::Mask ? 64 : 8 * bytes_of(type);
  const int64_t integer = sign_extend(bits, width);
  bits &= low_bits(width);
  if (integer >= -16 && integer <= 64) {
    return Operand{static_cast<uint16_t>(integer >= 0 ? kZero + integer : kLargestInteger - integer)};
  }
  const std::array<uint64_t, 9>& floats = floats_of(type);
  for (unsigned n = 0; n < floats.size() && type != Type::Mask; ++n) {
    if (floats[n] == bits) return Operand{static_cast<uint16_t>(kFirstFloat + n)};
  }
  const Operand word = literal(static_cast<uint32_t>(type == Type::F64 ? bits >> 32 : bits));
  if (value_of(word, type) == bits) return word;
  return std::nullopt;
}

uint64_t value_of(Operand constant, Type type) {
  if (constant.is_literal()) {
    if (type == Type::F64) return uint64_t{constant.literal} << 32;
    return type == Type::I64 ? sign_extend(constant.literal, 32) : constant.literal;
  }
  if (constant.code >= kFirstFloat) return floats_of(type)[constant.code - kFirstFloat];
  const int64_t integer = constant.code <= kLargestInteger ? constant.code - kZero : kLargestInteger - constant.code;
  return bytes_of(type) == 8 || type == Type::Mask ? integer : static_cast<uint32_t>(integer);
}

OperandSizes operand_sizes(const Instruction& instruction, unsigned wave_size) {
  const OpcodeInfo& row = info(instruction.opcode);
  const auto size = [&](unsigned n) { return registers_of(row.sources[n], wave_size); };
  const auto given = [&](unsigned n) { return instruction.sources[n].is_present() ? 1u : 0u; };
  OperandSizes sizes{.destination = registers_of(row.result, wave_size)};
  if (row.kind == Kind::fence) return sizes;
  if (row.is_vector_memory() && row.kind == Kind::atomic && !instruction.destination.is_present())
    sizes.destination = 0;
  switch (row.format) {
    case Format::sopk:
    case Format::sopp: sizes.sources = {size(0)}; break;
    case Format::smem:
      if (row.kind == Kind::load) sizes.sources = {row.is_scalar_buffer_load() ? 4u : 2u, given(1)};
      break;
    case Format::ds: sizes.sources = {1, size(1), size(2)}; break;
    case Format::mubuf:
      sizes.sources = {unsigned{instruction.offen} + instruction.idxen, size(1) + size(2), 4, 1};
      break;
    case Format::flat: sizes.sources = {2, size(1) + size(2)}; break;
    case Format::global: sizes.sources = {2 - given(2), size(1) + size(2), 2 * given(2)}; break;
    case Format::scratch: sizes.sources = {given(0), size(1), given(2)}; break;
    default: {
      const bool is_implied =
          row.kind == Kind::accumulates || row.kind == Kind::saves_exec || row.kind == Kind::writes_exec;
      sizes.sources = {size(0), size(1), is_implied ? 0 : size(2)};
      if (row.kind == Kind::carries) sizes.carry = wave_size / 32;
    }
  }
  return sizes;
}

RegisterUses register_uses(const Instruction& instruction, unsigned wave_size) {
  RegisterUses uses;
  const auto add = [&](Operand first, unsigned count, bool is_written) {
    if (count == 0 || first == kNull || !(first.is_vgpr() || first.is_scalar_register())) return;
    uses.items[uses.count++] = {first.code, static_cast<uint8_t>(count), is_written};
  };
  const OperandSizes sizes = operand_sizes(instruction, wave_size);
  const OpcodeInfo& row = info(instruction.opcode);
  for (unsigned n = 0; n < 4; ++n) add(instruction.sources[n], sizes.sources[n], false);
  if (row.kind == Kind::accumulates) add(instruction.destination, sizes.destination, false);
  if (row.kind == Kind::reads_vcc || instruction.opcode == Opcode::s_cbranch_vccz ||
      instruction.opcode == Opcode::s_cbranch_vccnz) {
    add(kVcc, wave_size / 32, false);
  }
  add(instruction.destination, sizes.destination, true);
  add(instruction.carry, sizes.carry, true);
  if (instruction.opcode == Opcode::v_swap_b32) add(instruction.sources[0], 1, true);
  return uses;
}

}  // namespace tachylite::amd
