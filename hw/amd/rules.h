// What the encoder and the disassembler both need to know of an instruction's form.
#pragma once

#include <optional>

#include "hw/amd/instruction.h"

namespace tachylite::amd {

/// Of a vector ALU instruction, with `shortest` decided.
Encoding encoding_of(const Instruction& instruction);

/// The source of `v_fmamk` or `v_fmaak` that is always a literal.
std::optional<unsigned> place_of_constant(Opcode opcode);

}  // namespace tachylite::amd
