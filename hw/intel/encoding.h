// EU instructions as bytes and as text, and the rules that they must keep.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hw/intel/instruction.h"

namespace tachylite::intel {

/// Where one generation of the hardware keeps each field: see generation.h.
struct Generation;
const Generation& gen9();

/// Appends 16 bytes, or 8 if it is `compacted`. Throws an Error that names what cannot be encoded.
void encode(const Instruction& instruction, std::vector<uint8_t>& bytes, const Generation& generation = gen9());
std::vector<uint8_t> encode(std::span<const Instruction> code, const Generation& generation = gen9());

/// Marks each instruction that has a compacted form, and corrects the jumps over it. Addresses that the code computes
/// for itself are not corrected.
void compact(std::span<Instruction> code, const Generation& generation = gen9());

/// That of each instruction, and then the code's size.
std::vector<uint32_t> addresses_of(std::span<const Instruction> code);

/// The size of what the bytes start with, be it an instruction or not.
unsigned size_at(std::span<const uint8_t> bytes, const Generation& generation = gen9());

/// The instruction that the bytes start with; nothing if there is none.
std::optional<Instruction> decode(std::span<const uint8_t> bytes, const Generation& generation = gen9());

/// The first rule on regions, types or message lengths that an instruction breaks.
std::optional<std::string> broken_rule(const Instruction& instruction);

/// Throws an Error with the address, the text and the broken rule of the first instruction that breaks one, or that
/// jumps to where no instruction starts.
void validate(std::span<const Instruction> code);

/// In the syntax of Intel's assembler, iga64. Labels are named after their addresses, such as L128.
std::string to_text(const Instruction& instruction, uint32_t address = 0);

/// The register that an operand starts in, such as "r4.2" or "f0.1".
std::string register_text(const Operand& operand);

/// One line for each instruction and label, which iga64 assembles. Comments give addresses, bytes and messages.
std::string disassemble(std::span<const uint8_t> bytes, const Generation& generation = gen9());

}  // namespace tachylite::intel
