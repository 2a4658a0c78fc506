// The SVP64 prefix, as a word and as the specifiers of `sv.` syntax.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hw/libresoc/instruction.h"

namespace tachylite::libresoc {

/// Primary opcode 1, with bits 7 and 9 set.
inline constexpr uint32_t kPrefixBits = 0x05400000;

constexpr bool is_prefix(uint32_t word) { return (word & 0xfd400000) == kPrefixBits; }

/// The 9 bits of EXTRA.
constexpr uint32_t extra_of(uint32_t prefix_word) { return prefix_word >> 5 & 0x1ff; }

/// Nothing if the instruction's class has no such combination of modes. `extra` holds the registers' slots.
std::optional<uint32_t> encode_prefix(const Instruction& instruction, uint32_t extra);

/// Nothing for a reserved mode.
std::optional<Prefix> decode_prefix(const Instruction& suffix, uint32_t word);

/// Such as "/m=r3/zz".
std::string specifiers_of(const Prefix& prefix);

/// Applies one specifier, given without its slash. Throws an Error if there is none such.
void apply_specifier(std::string_view specifier, Prefix& prefix);

}  // namespace tachylite::libresoc
