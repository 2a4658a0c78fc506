// What differs in the encoding from one generation of EUs to the next. gen9.cpp is one such table.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "hw/intel/instruction.h"

namespace tachylite::intel {

/// Bits of an instruction, in pieces. The value's lowest bits are in the first.
struct Field {
  /// Both ends are included. No piece crosses bit 64.
  struct Piece {
    uint8_t high;
    uint8_t low;
  };

  std::array<Piece, 5> pieces{};
  uint8_t piece_count = 0;
  uint8_t width = 0;

  constexpr Field() = default;
  constexpr Field(uint8_t bit) { append({bit, bit}); }
  constexpr Field(uint8_t high, uint8_t low) { append({high, low}); }

  constexpr void append(Piece piece) {
    pieces[piece_count++] = piece;
    width += piece.high - piece.low + 1;
  }
};

constexpr Field pieces(std::initializer_list<Field::Piece> list) {
  Field field;
  for (const Field::Piece& piece : list) field.append(piece);
  return field;
}

/// The 128 bits of an instruction.
struct Word {
  std::array<uint64_t, 2> halves{};

  uint64_t get(const Field& field) const;
  /// Bits of the value above the field's width are dropped.
  void set(const Field& field, uint64_t value);
  bool operator==(const Word&) const = default;
};

template <typename Value>
struct Code {
  Value value;
  uint8_t number;
};

struct OperandFields {
  Field file, type, number, offset;
  Field indirect, address_word, displacement;
  Field horizontal, width, vertical;
  Field absolute, negate;
  Field macro;
};

/// An operand of a three-source instruction, in Align16 mode.
struct TernaryFields {
  /// `offset` counts words in a source, and dwords in the destination.
  Field number, offset;
  /// The destination's channel mask or a source's swizzle. With a macro, the register of extra bits.
  Field channels;
  Field replicate, absolute, negate;
  /// Where sources are floats, whether this one is a half.
  Field half;
};

struct SendFields {
  Field response_is_general, second_is_general, second_number;
  /// The descriptor is in a register if `descriptor_place` is `in_register`, and otherwise it is `in_instruction`.
  Field descriptor_place;
  uint8_t in_register = 0, in_instruction = 0;
  Field extended_in_register, extended_register;
  /// Bits 9 to 6, and 31 to 16, of the extended descriptor.
  Field second_length, extended_high;
};

/// A field of a compacted instruction stands for a field of the full one: as it is, or as an index into a table.
struct Compaction {
  Field compacted;
  Field full;
  std::span<const uint64_t> table = {};
  bool sign_extends = false;
};

struct Generation {
  std::span<const Code<Opcode>> opcodes;
  std::span<const Code<Type>> register_types, immediate_types, ternary_types;

  Field opcode, compacted, align16, size, first_channel, no_mask;
  Field predicate, invert_predicate, flag, condition, math_function, saturate;
  Field write_accumulator, branch_control, no_source_dependency;
  Field thread_control, no_dependency_check, no_dependency_clear, breakpoint;

  OperandFields destination;
  std::array<OperandFields, 2> sources;
  Field immediate32, immediate64, uip;

  Field ternary_destination_type, ternary_source_type;
  TernaryFields ternary_destination;
  std::array<TernaryFields, 3> ternary_sources;

  Field shared_function, descriptor, end_of_thread;
  SendFields send, split_send;

  /// With registers alone, with an immediate, and with three sources.
  std::span<const Compaction> compact_plain, compact_immediate, compact_ternary;
};

}  // namespace tachylite::intel
