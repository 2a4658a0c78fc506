// Rewrites, in the IR, what RDNA2 has no instruction for. Every result keeps its bits.
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/options.h"

namespace tachylite::amd::backend {

/// Leaves arithmetic on 8 and 16 bits only where the bits above do not matter, no integer division, no exact root, and
/// only the conversions that are one instruction.
bool legalize_arithmetic(ir::Shader& kernel);

/// Leaves no buffer whose descriptor differs between lanes, no float addition in memory but that of singles in LDS, and
/// no shuffle across the halves of a wave64.
bool legalize_memory(ir::Shader& kernel, const compiler::CompilerOptions& options);

}  // namespace tachylite::amd::backend
