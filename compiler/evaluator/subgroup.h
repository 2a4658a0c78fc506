#pragma once

#include "compiler/evaluator/evaluate.h"

namespace tachylite::evaluator {

/// Derivatives are among them.
bool is_subgroup_operation(const ir::Instruction& instruction);

/// Each source, and the result, is indexed by invocation. In place of an inactive lane, a lane reads itself.
void run_subgroup_operation(const ir::Instruction& instruction, uint32_t subgroup_size, const Lanes& lanes,
                            std::span<const std::span<const ir::ConstantBits>> sources,
                            std::span<ir::ConstantBits> result);

}  // namespace tachylite::evaluator
