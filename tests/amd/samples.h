// Random instructions, and llvm-mc as the tests' assembler.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "hw/amd/instruction.h"

namespace tachylite::amd {

using Random = std::mt19937_64;

/// One that the rules allow, with random operands and modifiers. It names no VGPR past `vgpr_count`.
Instruction sample(Opcode opcode, unsigned wave_size, Random& random, unsigned vgpr_count = kVgprCount);

/// Both fail the test if llvm-mc writes to its standard error.
std::vector<uint32_t> llvm_assemble(std::string_view text, unsigned wave_size);
std::string llvm_disassemble(const std::vector<uint32_t>& words, unsigned wave_size);

}  // namespace tachylite::amd
