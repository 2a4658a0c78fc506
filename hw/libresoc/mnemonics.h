// Reads one instruction of assembly, the ISA's extended mnemonics included.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "hw/libresoc/expression.h"
#include "hw/libresoc/instruction.h"

namespace tachylite::libresoc {

/// `mnemonic` is in lower case, with its `sv.` and specifiers. Throws an Error.
Instruction parse_instruction(std::string_view mnemonic, std::span<const std::string_view> operands, uint64_t address,
                              const LookUp& look_up);

}  // namespace tachylite::libresoc
