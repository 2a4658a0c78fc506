// The rewrites of single instructions, and the walk that applies them.
#pragma once

#include <optional>

#include "base/bits.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::passes {

/// It may build before the instruction, and must remove nothing itself. No run of rules may lead back to its start.
using Rule = ir::Rewritten (*)(ir::Builder& b, ir::Instruction& instruction);

enum class Branches : bool { keep, dissolve };

/// Tries the rules on each instruction, and on whatever they build, until none applies. A construct is tried once,
/// after its contents.
bool apply_rules(ir::Shader& shader, std::span<const Rule> rules, Branches branches = Branches::keep);

ir::Rewritten propagate_copy(ir::Builder& b, ir::Instruction& instruction);
ir::Rewritten fold_constant(ir::Builder& b, ir::Instruction& instruction);
ir::Rewritten simplify_algebra(ir::Builder& b, ir::Instruction& instruction);

/// Whether they are one value, or equal constants.
bool are_same(const ir::Value* a, const ir::Value* b);

/// A `vec`, even of constants, so that a shader without vector constants gains none.
ir::Value* gather(ir::Builder& b, const ir::Values& scalars);

/// No lane of an integer exceeds this, even an inactive one.
uint64_t upper_bound(const ir::Value* value);
inline bool is_non_negative(const ir::Value* value) { return upper_bound(value) <= low_bits(value->type().bits - 1); }

/// An arithmetic instruction, taken apart. A constant among commuting sources is the second.
struct Expression {
  ir::Builder& b;
  ir::Op op;
  /// Of the typed source, and of the result.
  ir::Type type;
  ir::Type result;
  ir::Value* x;
  ir::Value* y;
  ir::Value* z;
  /// The bits of y, if it is a constant.
  std::optional<uint64_t> k;

  uint64_t ones() const { return low_bits(type.bits); }
  /// A result with these bits in each component.
  ir::Value* constant(uint64_t bits) const { return b.constant_bits(result, {bits, bits, bits, bits}); }
};

/// The sources of `op x, k`; false if the value is anything else.
struct WithConstant {
  ir::Value* x = nullptr;
  uint64_t k = 0;

  explicit operator bool() const { return x != nullptr; }
};

WithConstant with_constant(const ir::Value* value, ir::Op op);
/// The first source of the value's definition if that is `op`, or else null.
ir::Value* source_of(const ir::Value* value, ir::Op op);
inline bool is_used_once(const ir::Value* value) { return value->uses().size() == 1; }

// The algebraic rules by topic. Each gives a simpler value with the same bits, or null.
ir::Value* simplify_sum_or_product(const Expression& e);
ir::Value* simplify_division(const Expression& e);
ir::Value* simplify_bits(const Expression& e);
ir::Value* simplify_choice(const Expression& e);
ir::Value* simplify_conversion(const Expression& e);
ir::Value* simplify_float(const Expression& e);

}  // namespace tachylite::passes
