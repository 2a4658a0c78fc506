// Makes machine instructions from values: scalar ones where every source is scalar, and always with legal operands.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/backends/amd/machine_code.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace tachylite::amd::backend {

enum class Bank : uint8_t { constant, scalar, vector };

/// 32 bits: a constant, or one register of a virtual one.
struct Word {
  Bank bank = Bank::constant;
  uint8_t part = 0;
  machine::Reg reg = machine::Reg::none;
  uint32_t bits = 0;

  bool operator==(const Word&) const = default;
};

/// A scalar of the IR. A boolean is a lane mask, whose inactive lanes' bits are anything, as are the bits above a
/// narrow number. A value that the lanes agree on may still be in a VGPR.
struct Value {
  ir::Type type;
  Word low;
  /// Zero unless it has 64 bits.
  Word high;
  /// Source modifiers that have not been applied yet.
  bool is_negated = false;
  bool is_absolute = false;
  /// Of a narrow integer: the bits above are zero.
  bool is_extended = false;
  /// Of a boolean: the active lanes agree.
  bool is_uniform = false;

  bool is_constant() const { return low.bank == Bank::constant && high.bank == Bank::constant; }
  bool is_vector() const { return low.bank == Bank::vector || high.bank == Bank::vector; }
  uint64_t bits() const { return low.bits | uint64_t{high.bits} << 32; }
  bool is(uint64_t number) const { return is_constant() && bits() == number; }
  Value low_half() const { return {ir::kU32, low}; }
  Value high_half() const { return {ir::kU32, high}; }
};

constexpr Value u32(uint32_t number) { return {ir::kU32, {.bits = number}}; }
constexpr Value join(const Value& low, const Value& high, ir::Type type = ir::kU64) {
  return {type, low.low, high.low};
}

/// One selected instruction's operands by name.
struct Parts {
  Opcode opcode = Opcode::s_nop;
  machine::Operand destination;
  std::array<machine::Operand, 4> sources;
  machine::Operand carry;
  int32_t immediate = 0;
  machine::Operand flag;
  Modifiers modifiers;
};

class Builder {
 public:
  using Kind = machine::Instruction::Kind;
  using Sources = std::initializer_list<Value>;

  explicit Builder(MachineCode& code);

  uint32_t lanes() const { return code_.lanes; }
  /// Of two opcodes for 32 and 64 bits, the one for lane masks.
  Opcode for_masks(Opcode narrow, Opcode wide) const { return lanes() == 32 ? narrow : wide; }

  // Blocks: builder.cpp.
  machine::BlockId new_block() { return code_.function.add_block(); }
  void start(machine::BlockId block);
  machine::Block& block() { return code_.function.blocks[current_]; }
  void branch(Opcode opcode, machine::BlockId taken, machine::BlockId otherwise, machine::Reg flag = {});

  // Registers and operands: builder.cpp.
  machine::Reg new_register(Bank bank, unsigned size);
  machine::Reg new_register(Class kind) { return code_.function.add_register(kind); }
  Value new_value(ir::Type type, Bank bank);
  Value in_register(ir::Type type, machine::Reg reg) const;
  Value constant(ir::Type type, uint64_t bits) const;
  bool is_wide(ir::Type type) const { return type.bits == 64 || (type.is_bool() && lanes() == 64); }
  /// With its modifiers applied.
  Value plain(const Value& value);
  Value to_vector(const Value& value);
  /// For a value that the lanes agree on.
  Value to_scalar(const Value& value);
  /// The words, in consecutive registers of the bank.
  machine::Operand run(std::span<const Word> words, Bank bank);
  /// In registers, and not a constant.
  machine::Operand held_in(const Value& value, Bank bank);
  /// Gives each part a register of its own.
  std::vector<machine::Reg> split(machine::Reg whole, std::span<const unsigned> sizes);
  /// As a source of this type. It may be a literal, and its modifiers are left out.
  machine::Operand source(const Value& value, Type type);

  // Instructions: builder.cpp.
  void add(Kind kind, const Parts& parts);
  /// Gives it a destination. One of the last few instructions may serve instead.
  Value compute(ir::Type type, Bank bank, Parts parts);
  /// Everything but the destination, within the limits on literals and the constant bus.
  Parts scalar_parts(Opcode opcode, Sources sources);
  Parts vector_parts(Opcode opcode, Sources sources);
  Value scalar(Opcode opcode, ir::Type type, Sources sources);
  Value vector(Opcode opcode, ir::Type type, Sources sources);
  /// The instruction that made the value, again with the `clamp` modifier, if it is at hand and can have it.
  std::optional<Value> clamped(const Value& value);

  // Variables and exec: builder.cpp.
  void assign(const Value& variable, const Value& source);
  Value copy(const Value& source);
  void undefine(const Value& variable);
  /// Adds an instruction that writes exec or a variable.
  void change_state(const Parts& parts, Kind kind = Kind::effect);
  void set_exec(const Value& mask);
  /// While set, new vectors are in the `wave_file`.
  bool is_in_whole_wave = false;

  // Arithmetic. Each takes what `legalize_arithmetic` and `lower_int64` leave.
  Value alu(ir::Op op, const Value& a, const Value& b = {}, const Value& c = {});
  /// Where the hardware's own rounding and NaNs will do.
  Value approximate(ir::Op op, const Value& a, const Value& b = {});
  Value convert(ir::Op op, const Value& source, ir::Type type);
  /// Bits from `first` on, where `first + count` is at most 32.
  Value extract_bits(const Value& word, uint32_t first, uint32_t count, bool is_signed);
  /// `op` is iand or ior, and the second source is inverted.
  Value with_inverse(ir::Op op, const Value& a, const Value& b);

  // Booleans: comparisons.cpp.
  Value compare(ir::Op op, const Value& a, const Value& b);
  Value select(const Value& condition, const Value& a, const Value& b);
  /// Puts a uniform boolean in SCC, which must be read before any other scalar arithmetic is built.
  machine::Reg to_flag(const Value& condition);
  /// With zeros in the inactive lanes.
  Value among_active(const Value& mask);

 private:
  /// Bits for less, equal, greater and unordered, as the comparisons' opcodes are numbered.
  struct Test {
    uint8_t relation;
    bool is_signed;
    Value a;
    Value b;

    bool is_scalar() const;
  };

  const machine::Instruction* find_recent(const machine::Instruction& wanted) const;
  machine::Reg rename(Kind kind, machine::Reg to, std::span<const machine::Operand> sources);
  Word move(const Word& word, Bank bank);
  void assign_word(const Word& variable, const Word& source);

  // integers.cpp
  Value integer(ir::Op op, const Value& a, const Value& b);
  Value wide_integer(ir::Op op, const Value& a, const Value& b);
  Value add_wide(bool subtracts, const Value& a, const Value& b);
  Value shift_wide(ir::Op op, const Value& a, const Value& count);
  Value resize(const Value& source, ir::Type type, bool is_signed);

  // floats.cpp
  Value real(ir::Op op, const Value& a, const Value& b, const Value& c);
  Value divide(const Value& a, const Value& b);

  // comparisons.cpp
  Value logic(ir::Op op, const Value& a, const Value& b);
  Value to_mask(Test test);
  machine::Reg scalar_test(const Test& test);

  MachineCode& code_;
  machine::BlockId current_ = 0;
  /// The block's instructions from this one on saw exec and the variables as they are now.
  size_t first_reusable_ = 0;
  std::unordered_map<uint64_t, machine::Reg> constants_;
  /// The masks that comparisons made.
  std::unordered_map<machine::Reg, Test> tests_;
};

/// Whether `v_min` or `v_max` gives the IR's result for every first source, when this is the second.
bool has_native_limit(ir::Op op, const Value& limit);

/// The two-source vector instruction for an operation on 32 bits, if there is one. Floats' limits are the hardware's.
std::optional<Opcode> vector_opcode(ir::Op op);

}  // namespace tachylite::amd::backend
