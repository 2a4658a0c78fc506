// Makes machine instructions from typed values. A value that all lanes share gets a scalar instruction, and any other
// an SVP64 one.
#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <vector>

#include "compiler/backends/libresoc/machine_code.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"
#include "hw/libresoc/instruction.h"

namespace tachylite::libresoc::backend {

/// One scalar of the IR, for every lane. Singles and doubles are in FPRs; half floats are bits in GPRs. A boolean is
/// always one GPR with a bit for each lane, so one that does not vary is zero or all ones.
struct Value {
  machine::Reg reg = machine::Reg::none;
  ir::Type type;
  bool varies = false;
  /// The register's bits above the type's are zero. Otherwise they are anything.
  bool is_extended = false;
  /// Of a constant that does not vary.
  std::optional<uint64_t> bits;

  bool is_vector() const { return varies && !type.is_bool(); }
  bool is_in_fpr() const { return type.is_float() && type.bits > 16; }
};

/// A comparison's outcome in the condition register. It must be used before the next comparison is made.
struct Condition {
  machine::Reg reg = machine::Reg::none;
  ConditionBit bit = equal;
  bool is_negated = false;
  bool varies = false;

  Condition operator!() const { return {reg, bit, !is_negated, varies}; }
  machine::Operand operand() const;
};

/// A value, an immediate, or the number of a reserved register.
struct Source {
  Source(const Value& value) : operand(machine::use(value.reg)), varies(value.varies) {}
  Source(const Condition& condition) : operand(condition.operand()), varies(condition.varies) {}
  template <std::integral T>
  Source(T number) : operand(machine::literal(static_cast<int64_t>(number))) {}

  bool operator==(const Source&) const = default;

  machine::Operand operand;
  bool varies = false;
};

/// The lanes that an instruction works on; none is all of them.
using Predicate = std::optional<Value>;

class Builder {
 public:
  using Kind = machine::Instruction::Kind;

  explicit Builder(MachineCode& code);

  uint32_t lanes() const { return code_.lanes; }

  /// Vector arithmetic is done in these lanes only, and leaves the others with any value.
  Predicate arithmetic_lanes;

  // builder.cpp: blocks
  machine::BlockId new_block() { return code_.function.add_block(); }
  /// Blocks are started in an order in which only loops jump backwards.
  void start(machine::BlockId block, bool is_cold = false);
  void jump(machine::BlockId target);
  void branch(const Condition& condition, machine::BlockId taken, machine::BlockId otherwise);
  /// Goes on in a new block if the condition does not hold.
  void branch_if(const Condition& condition, machine::BlockId taken);

  // builder.cpp: registers
  Value new_value(ir::Type type, bool varies);
  Value constant(ir::Type type, uint64_t bits);
  Value real(double number);
  Value u32(uint32_t number) { return constant(ir::kU32, number); }
  Value u64(uint64_t number) { return constant(ir::kU64, number); }
  Value lane_constants(const std::function<uint32_t(uint32_t lane)>& of_lane);
  /// A boolean constant that is true in the lanes for which the function is.
  Value lanes_where(const std::function<bool(uint32_t lane)>& holds);
  Value all_lanes();
  void undefine(const Value& variable);
  void assign(const Value& variable, const Value& source);
  void assign_in(const Value& variable, const Value& source, const Value& mask, bool is_inverted = false);
  Value copy(const Value& source);
  /// The value in a run of registers, if it is not a boolean.
  Value spread(const Value& source);

  // builder.cpp: instructions, with operands in assembly order
  void add(Kind kind, Opcode opcode, std::initializer_list<machine::Operand> operands, const Predicate& predicate = {},
           unsigned modifiers = 0);
  /// The result comes first, and varies if any source does. What was just computed is not computed again.
  Value compute(Opcode opcode, ir::Type type, std::initializer_list<Source> sources);
  /// The same, for an instruction that is known to clear the bits above its result.
  Value compute_extended(Opcode opcode, ir::Type type, std::initializer_list<Source> sources);
  Condition new_condition(bool varies);

  // arithmetic.cpp
  /// Any operation of the IR but a conversion.
  Value alu(ir::Op op, const Value& a, const Value& b = {}, const Value& c = {});
  /// With a constant second source, of the type that it must have.
  Value alu(ir::Op op, const Value& a, uint64_t b);
  /// An integer as a u64.
  Value zero_extend(const Value& source);
  Value sign_extend(const Value& source);

  // comparisons.cpp
  Condition compare(ir::Op op, const Value& a, const Value& b);
  /// Whether any bit is set. The mask has none above the subgroup's lanes, unless it does not vary.
  Condition any(const Value& mask);
  Value to_boolean(const Condition& condition);
  Value select(const Condition& condition, const Value& a, const Value& b);
  Value select(const Value& boolean, const Value& a, const Value& b);

  // floats.cpp
  Value convert(ir::Op op, const Value& source, ir::Type type);

 private:
  /// One of the block's last few instructions. Looking no further back keeps values from living long.
  struct Computed {
    Opcode opcode;
    machine::Reg result;
    machine::Reg mask;
    std::vector<Source> sources;
  };

  /// Null unless the value was made recently, by this instruction.
  const Computed* made_by(const Value& value, Opcode opcode) const;
  void forget(const Value& variable);
  Value intern(ir::Type type, bool varies, std::vector<uint64_t> bits);

  Value integer_alu(ir::Op op, const Value& a, const Value& b);
  Value add_integers(const Value& a, const Value& b);
  /// The low word, rotated left, under a mask that is one run of ones.
  Value rotate(const Value& source, int places, uint32_t mask, ir::Type type);
  Value logic(ir::Op op, const Value& a, const Value& b);
  Value shift(ir::Op op, const Value& a, const Value& count);
  Value divide(ir::Op op, const Value& a, const Value& b);
  Value reverse_bits(const Value& source);
  Value halves_alu(ir::Op op, const Value& a, const Value& b);
  /// For the instructions that read words or double words.
  Value widen(const Value& source, bool is_signed);

  Value float_alu(ir::Op op, const Value& a, const Value& b, const Value& c);
  Value bitcast(const Value& source, ir::Type type);
  Value float_to_integer(const Value& source, ir::Type type, bool is_signed);
  Value from_half(const Value& half);
  Value to_half(const Value& source);

  MachineCode& code_;
  machine::BlockId current_ = 0;
  std::deque<Computed> recent_;
  std::map<std::vector<uint64_t>, machine::Reg> constants_;
};

/// The same register, read as another type.
Value as(Value value, ir::Type type);

bool is_comparison(ir::Op op);

}  // namespace tachylite::libresoc::backend
