// Between an Instruction and its 128 bits. encoding.cpp adds compaction and bytes.
#pragma once

#include <optional>

#include "hw/intel/generation.h"

namespace tachylite::intel {

/// Throws an Error that names the field that cannot hold its value.
Word to_word(const Instruction& instruction, const Generation& generation);

std::optional<Instruction> from_word(const Word& word, bool compacted, const Generation& generation);

/// Whether a source of a word with one or two is an immediate.
bool has_immediate(const Word& word, const Generation& generation);

}  // namespace tachylite::intel
