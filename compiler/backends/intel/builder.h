// Makes EU instructions from typed values. What all lanes share is computed once, by an unmasked instruction of one
// channel; anything else by a masked instruction with a channel for each lane.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compiler/backends/intel/machine_code.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace tachylite::intel::backend {

/// One scalar of the IR for every lane, as a region of a register. A narrow value has a dword to itself, whose other
/// bits are anything. A boolean is one word with a bit for each lane, so one that does not vary is zero or all ones.
struct Value {
  /// None for a constant, and for what is in the thread's payload.
  machine::Reg reg = machine::Reg::none;
  ir::Type type;
  bool varies = false;
  /// From the start of its place, or of r0.
  uint16_t offset_bytes = 0;
  uint8_t stride_bytes = 0;
  /// Source modifiers, which cost nothing. For a boolean the first is a complement.
  bool negate = false;
  bool absolute = false;
  std::optional<uint64_t> bits;

  bool has_modifier() const { return negate || absolute; }
  bool operator==(const Value&) const = default;
};

Value constant(ir::Type type, uint64_t bits);
inline Value u32(uint32_t number) { return constant(ir::kU32, number); }
/// The bits that are this many bytes into each lane's element, as another type.
Value as(Value value, ir::Type type, unsigned offset_bytes = 0);
Value negated(Value value);

/// A value, and the type that an instruction reads it as.
struct Source {
  /// Integers are unsigned.
  Source(const Value& value);
  Source(const Value& value, Type type) : value(value), type(type) {}

  bool operator==(const Source&) const = default;

  Value value;
  Type type;
};

Source signed_if(bool is_signed, const Value& value);

struct Operands {
  std::optional<Source> destination{};
  std::vector<Source> sources{};
  std::optional<Value> predicate{};
  /// Where the condition goes. With a predicate too, both are one value.
  std::optional<Value> flag{};
  /// What the instruction does not write of its destination is still needed.
  bool keeps = false;
  bool has_effect = false;
};

class Builder {
 public:
  explicit Builder(MachineCode& code);

  unsigned lanes() const { return code_.lanes; }

  /// Otherwise arithmetic is done in every lane, active or not.
  bool masks_arithmetic = true;

  // builder.cpp: blocks
  machine::BlockId new_block() { return code_.function.add_block(); }
  /// Blocks are started in an order in which only loops jump backwards.
  void start(machine::BlockId block);
  void finish(std::vector<machine::BlockId> successors);
  /// Ends the block with an instruction that may jump to the first successor.
  void branch(Opcode opcode, std::vector<machine::BlockId> successors, const std::optional<Value>& predicate = {},
              machine::BlockId uip = 0);

  // builder.cpp: registers
  /// A boolean made so lasts only to the end of its block.
  Value new_value(ir::Type type, bool varies);
  /// Whole general registers, with this value at their start.
  Value new_run(unsigned registers, ir::Type type, bool varies);
  /// May be given values any number of times, and in any block.
  Value new_variable(ir::Type type, bool varies);
  void undefine(const Value& variable);
  void assign(const Value& variable, const Value& source);
  /// Only in the active lanes, and of those only where the predicate holds.
  void assign_masked(const Value& variable, const Value& source, const std::optional<Value>& predicate);
  /// Lets the instruction that has just computed `source`, which nothing needs later, write the variable instead.
  bool retarget(const Value& variable, const Value& source);
  /// A boolean that may be used in later blocks.
  Value lasting(const Value& boolean);
  Value without_modifiers(const Value& source);
  /// Contiguous from the start of a register, or a scalar.
  Value packed(const Value& source);
  /// As a message takes it: in whole registers, for every lane or for one channel.
  Value in_registers(const Value& source, bool varies);
  /// The two payloads of a message may not be one register.
  Value apart_from(const Value& other, const Value& run);
  Value collect(std::span<const Value> parts, bool varies);
  std::vector<Value> split(const Value& run, unsigned count);

  // builder.cpp: instructions
  /// For arithmetic.
  Instruction form(Opcode opcode, bool varies) const;
  Instruction masked(Opcode opcode) const;
  static Instruction unmasked(Opcode opcode, unsigned size);
  void add(Instruction instruction, Operands operands, Action action = plain);
  /// The result varies if any source does. What was just computed is not computed again.
  Value compute(Instruction instruction, ir::Type type, std::vector<Source> sources,
                const std::optional<Value>& predicate = {}, bool is_signed = false);
  Value compute(Opcode opcode, ir::Type type, std::vector<Source> sources) {
    return compute({.opcode = opcode}, type, std::move(sources));
  }
  /// Each lane reads the element of `source` that its byte offset names.
  Value gather_lanes(const Value& source, const Value& byte_offsets);
  /// Each run of lanes reads its lane number `first`.
  Value repeat_lanes(const Value& source, unsigned first, uint8_t run);
  /// A boolean that is true in exactly the active lanes.
  Value active_lanes();

  // arithmetic.cpp
  /// Any operation of the IR but a conversion.
  Value alu(ir::Op op, const Value& a, const Value& b = {}, const Value& c = {});
  /// With a constant second source, of the type that it must have.
  Value alu(ir::Op op, const Value& a, uint64_t b);
  Value compare(Condition condition, Source a, Source b);
  /// `iand` or `ior` with a comparison that nothing else needs: that is then made only in the lanes that it decides.
  std::optional<Value> chain_comparison(ir::Op op, const Value& boolean, const Value& comparison);
  Value select(const Value& boolean, const Value& a, const Value& b);
  /// One integer of them all, with the first in its lowest bits.
  Value join(std::span<const Value> parts);
  /// A narrow integer as a u32.
  Value extend(const Value& source, bool is_signed);

  // floats.cpp
  /// `fmin` or `fmax` that may take either source for a NaN or a zero.
  Value extreme(ir::Op op, const Value& a, const Value& b);
  Value convert(ir::Op op, const Value& source, ir::Type type);

 private:
  /// One of the block's last few instructions. Looking no further back keeps values from living long.
  struct Computed {
    Instruction instruction;
    std::vector<Source> sources;
    std::optional<Value> predicate;
    Value result;
  };

  std::vector<machine::Instruction>& instructions() { return code_.function.blocks[current_].instructions; }
  unsigned bank_of(const Value& value) const { return code_.function.class_of(value.reg).file; }
  unsigned registers_for(unsigned element_bytes, bool varies) const;
  bool fills_its_place(const Value& value) const;
  Value in_flag(const Value& boolean);
  Value constant_in_register(const Value& constant);
  Operand source_operand(const Instruction& instruction, Source& source, size_t sources_after);
  void remember(Computed computed);
  const Computed* made(const Value& value) const;

  Value boolean_alu(ir::Op op, const Value& a, const Value& b);
  Value integer_alu(ir::Op op, const Value& a, const Value& b);
  Value min_max(bool is_min, const Source& a, const Source& b);
  Value multiply(const Value& a, const Value& b);
  Value multiply_high(bool is_signed, const Value& a, const Value& b);
  Value add_saturating(bool is_signed, const Value& a, const Value& b);
  Value divide(ir::Op op, const Value& a, const Value& b);
  Value halves_alu(ir::Op op, const Value& a, const Value& b);
  Value clamp_to(ir::Type type, bool is_signed, const Value& dword);

  Value float_alu(ir::Op op, const Value& a, const Value& b, const Value& c);
  Value math(MathFunction function, ir::Type type, std::vector<Source> sources, bool is_signed = false);
  Value multiply_add(const Value& a, const Value& b, const Value& c);
  Value round_to_odd(const Value& wide);

  MachineCode& code_;
  machine::BlockId current_ = 0;
  std::deque<Computed> recent_;
  std::optional<Value> active_lanes_;
  std::map<std::pair<uint64_t, bool>, machine::Reg> constants_;
};

}  // namespace tachylite::intel::backend
