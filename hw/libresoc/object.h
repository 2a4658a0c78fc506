// Code and data, as the assembler makes them and as ELF files hold them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tachylite::libresoc {

struct Symbol {
  std::string name;
  uint64_t address = 0;
  uint64_t size_bytes = 0;
};

struct Segment {
  uint64_t address = 0;
  std::vector<uint8_t> bytes;
  bool writable = true;
};

struct Object {
  std::vector<uint32_t> code;
  uint64_t code_address = 0;
  uint64_t entry = 0;
  std::vector<Segment> data;
  std::vector<Symbol> symbols;
};

/// Throws an Error that starts with `name`, a colon and the line's number.
Object assemble(std::string_view text, std::string_view name = "input");

/// A little-endian ELFv2 file with sections and symbols, which GNU binutils can read.
std::vector<uint8_t> write_elf(const Object& object);

bool is_elf(std::span<const uint8_t> bytes);

/// Reads a static executable, or an object that needs no relocation. Throws an Error that says what is wrong.
Object read_elf(std::span<const uint8_t> bytes);

}  // namespace tachylite::libresoc
