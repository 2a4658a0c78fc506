// The atomics that a target has no instruction for, in terms of those that it has.
#pragma once

#include <optional>

#include "compiler/ir/builder.h"

namespace tachylite::machine {

/// The operation that gives the new value from the operand and the old value; nothing for the two exchanges. If it is
/// `fmin` or `fmax` and the old value is a NaN, the new one is the operand instead.
std::optional<ir::Op> combining_op(const ir::Instruction& atomic);

/// What the atomic leaves in memory where it finds `old`.
ir::Value* updated_value(ir::Builder& b, const ir::Instruction& atomic, ir::Value* old);

/// Does the work of an atomic that has no comparator, and gives its result. `guess` is an integer: the bits that the
/// first round expects to find.
ir::Value* repeat_compare_exchange(ir::Builder& b, const ir::Instruction& atomic, ir::Value* guess);

}  // namespace tachylite::machine
