// Code and data, as the assembler makes them and as ELF files hold them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "hw/sim/elf.h"

namespace tachylite::libresoc {

using sim::is_elf;
using sim::Object;
using sim::Segment;
using sim::Symbol;

/// Throws an Error that starts with `name`, a colon and the line's number.
Object assemble(std::string_view text, std::string_view name = "input");

/// A little-endian ELFv2 file with sections and symbols, which GNU binutils can read.
std::vector<uint8_t> write_elf(const Object& object);

/// Reads a static executable, or an object that needs no relocation. Throws an Error that says what is wrong.
Object read_elf(std::span<const uint8_t> bytes);

}  // namespace tachylite::libresoc
