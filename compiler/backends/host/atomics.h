#pragma once

#include <cstddef>
#include <optional>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace tachylite::host {

/// The arithmetic that makes the new value from the operand and the old value, in that order. The exchanges have none.
std::optional<ir::Op> combining_op(ir::Atomic atomic);
/// Of a number and a NaN in memory, these keep the number, though their combining operation would keep the NaN.
inline bool replaces_nan(ir::Atomic atomic) { return atomic == ir::Atomic::fmin || atomic == ir::Atomic::fmax; }

/// Gives the old value's bits.
uint64_t update_atomically(std::byte* where, ir::Atomic atomic, ir::Type type, uint64_t operand, uint64_t comparator);

}  // namespace tachylite::host
