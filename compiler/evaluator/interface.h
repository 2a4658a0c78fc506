// A stage's inputs and outputs, which mean the same whether variables or lowered operations reach them.
#pragma once

#include "compiler/evaluator/evaluate.h"

namespace tachylite::evaluator {

class Memory;

/// The environment's inputs, and the built-ins that follow from an invocation's index.
Interface inputs_of(const ir::Shader& shader, const Environment& environment, uint32_t lane);

/// Fills the input variables, and collects the output variables.
void read_inputs(const ir::Shader& shader, Interface& inputs, Memory& memory, uint32_t lane);
void write_outputs(const ir::Shader& shader, Memory& memory, uint32_t lane, Interface& outputs);

ir::ConstantBits load_from(Interface& inputs, const ir::Instruction& load);
void store_to(Interface& outputs, const ir::Instruction& store, const ir::ConstantBits& bits);

}  // namespace tachylite::evaluator
