#pragma once

#include "compiler/ir/ir.h"

namespace tachylite::machine {

/// Whether the single is sure to be no NaN and well below 2^31, as when packing scales what it has just clamped. A
/// saturating conversion then gives what `f2i_trunc` and `f2i_round` ask for.
bool is_below_int32_limit(const ir::Value& single);

}  // namespace tachylite::machine
