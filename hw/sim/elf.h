// Code and data, and the little-endian 64-bit ELF files that hold them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tachylite::sim {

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

/// The fields of the ELF header that say what a file is and whom it is for.
struct ElfKind {
  uint16_t type = 0;
  uint16_t machine = 0;
  uint8_t os_abi = 0;
  uint8_t abi_version = 0;
  uint32_t flags = 0;
};

struct ElfSection {
  std::string name;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  /// More than `bytes` has, for a section of zeros.
  uint64_t size_bytes = 0;
  uint64_t alignment = 1;
  uint32_t link = 0;
  uint32_t info = 0;
  std::span<const uint8_t> bytes;
};

struct ElfSymbol : Symbol {
  uint16_t section = 0;
  uint8_t type = 0;
};

struct ElfRelocation {
  uint64_t offset = 0;
  uint32_t type = 0;
  uint32_t symbol = 0;
  int64_t addend = 0;
};

/// The extra sections are not loaded: notes and the like.
std::vector<uint8_t> write_elf(const Object& object, const ElfKind& kind, std::span<const ElfSection> extra = {});

bool is_elf(std::span<const uint8_t> bytes);

/// A view of a file's bytes. Every member throws an Error that says what is wrong with them.
class ElfFile {
 public:
  /// `machine_name` is for the message that refuses another machine's file.
  ElfFile(std::span<const uint8_t> bytes, uint16_t machine, std::string_view machine_name);

  const ElfKind& kind() const { return kind_; }
  const std::vector<ElfSection>& sections() const { return sections_; }
  /// Null if there is none.
  const ElfSection* find_section(std::string_view name) const;
  /// Every entry of a symbol table, in its order.
  std::vector<ElfSymbol> symbols(const ElfSection& table) const;
  static std::vector<ElfRelocation> relocations(const ElfSection& table);

  /// A static executable, or the code of an object that needs no relocation.
  Object load() const;

 private:
  std::span<const uint8_t> bytes_;
  ElfKind kind_;
  std::vector<ElfSection> sections_;
};

/// No file may ask for more memory than this.
inline constexpr uint64_t kMostLoadedBytes = uint64_t{1} << 30;

}  // namespace tachylite::sim
