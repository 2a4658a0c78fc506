#include <elf.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "hw/libresoc/object.h"

namespace tachylite::libresoc {
namespace {

/// A segment's place in the file and its address agree modulo this, so that Linux can map it.
constexpr uint64_t kPageBytes = 4096;
constexpr uint32_t kAbiVersion = 2;
constexpr uint64_t kMostMemoryBytes = uint64_t{1} << 30;

class Writer {
 public:
  explicit Writer(const Object& object) : object_(object) {}

  std::vector<uint8_t> write() {
    bytes_.resize(sizeof(Elf64_Ehdr) + (1 + object_.data.size()) * sizeof(Elf64_Phdr));
    add_loaded(".text", object_.code_address, std::as_bytes(std::span(object_.code)), SHF_EXECINSTR);
    for (const Segment& segment : object_.data) {
      add_loaded(segment.writable ? ".data" : ".rodata", segment.address, std::as_bytes(std::span(segment.bytes)),
                 segment.writable ? SHF_WRITE : 0);
    }
    add_tables();

    Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                      .e_type = ET_EXEC,
                      .e_machine = EM_PPC64,
                      .e_version = EV_CURRENT,
                      .e_entry = object_.entry,
                      .e_phoff = sizeof(Elf64_Ehdr),
                      .e_shoff = append(std::as_bytes(std::span(sections_))),
                      .e_flags = kAbiVersion,
                      .e_ehsize = sizeof(Elf64_Ehdr),
                      .e_phentsize = sizeof(Elf64_Phdr),
                      .e_phnum = static_cast<uint16_t>(segments_.size()),
                      .e_shentsize = sizeof(Elf64_Shdr),
                      .e_shnum = static_cast<uint16_t>(sections_.size()),
                      .e_shstrndx = static_cast<uint16_t>(sections_.size() - 1)};
    std::memcpy(bytes_.data(), &header, sizeof header);
    std::memcpy(bytes_.data() + sizeof header, segments_.data(), segments_.size() * sizeof(Elf64_Phdr));
    return std::move(bytes_);
  }

 private:
  uint32_t add_name(const std::string& name) {
    names_.append(name.c_str(), name.size() + 1);
    return names_.size() - name.size() - 1;
  }

  uint64_t append(std::span<const std::byte> bytes, uint64_t alignment = 8, uint64_t remainder = 0) {
    const uint64_t offset = bytes_.size() + (remainder - bytes_.size()) % alignment;
    bytes_.resize(offset + bytes.size());
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(bytes_.data() + offset));
    return offset;
  }

  void add_loaded(const char* name, uint64_t address, std::span<const std::byte> bytes, uint64_t flags) {
    const uint64_t offset = append(bytes, kPageBytes, address);
    const uint32_t access = PF_R | (flags == SHF_EXECINSTR ? PF_X : 0) | (flags == SHF_WRITE ? PF_W : 0);
    segments_.push_back({PT_LOAD, access, offset, address, address, bytes.size(), bytes.size(), kPageBytes});
    sections_.push_back({add_name(name), SHT_PROGBITS, SHF_ALLOC | flags, address, offset, bytes.size(), 0, 0,
                         address % 4 == 0 ? 4u : 1u, 0});
  }

  void add_tables() {
    std::vector<Elf64_Sym> symbols(1);
    for (const Symbol& symbol : object_.symbols) {
      const auto section = std::find_if(sections_.begin() + 1, sections_.end(), [&](const Elf64_Shdr& candidate) {
        return symbol.address - candidate.sh_addr < candidate.sh_size;
      });
      const auto index = static_cast<uint16_t>(section != sections_.end() ? section - sections_.begin() : SHN_ABS);
      const int type = symbol.size_bytes == 0 ? STT_NOTYPE : index == 1 ? STT_FUNC : STT_OBJECT;
      symbols.push_back({add_name(symbol.name), static_cast<uint8_t>(ELF64_ST_INFO(STB_GLOBAL, type)), STV_DEFAULT,
                         index, symbol.address, symbol.size_bytes});
    }
    const auto table = std::as_bytes(std::span(symbols));
    const auto names_index = static_cast<uint32_t>(sections_.size() + 1);
    sections_.push_back(
        {add_name(".symtab"), SHT_SYMTAB, 0, 0, append(table), table.size(), names_index, 1, 8, sizeof(Elf64_Sym)});
    const uint32_t name = add_name(".strtab");
    sections_.push_back({name, SHT_STRTAB, 0, 0, append(std::as_bytes(std::span(names_))), names_.size(), 0, 0, 1, 0});
  }

  const Object& object_;
  std::vector<uint8_t> bytes_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_{1};
  /// Of the sections and the symbols alike.
  std::string names_ = std::string(1, '\0');
};

class Reader {
 public:
  explicit Reader(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  Object read() {
    if (!is_elf(bytes_)) fail("it is not an ELF file");
    header_ = table<Elf64_Ehdr>(0, 1)[0];
    if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB ||
        header_.e_machine != EM_PPC64) {
      fail("the ELF file is not for 64-bit little-endian Power");
    }
    sections_ = table<Elf64_Shdr>(header_.e_shoff, header_.e_shnum);
    if (header_.e_type == ET_EXEC) {
      load_segments();
    } else if (header_.e_type == ET_REL) {
      load_sections();
    } else {
      fail("the ELF file is neither a static executable nor an object");
    }
    if (!has_code_) fail("the ELF file has no code");
    read_symbols();
    return std::move(object_);
  }

 private:
  template <typename T>
  std::vector<T> table(uint64_t offset, uint64_t count) const {
    if (count == 0) return {};
    if (offset > bytes_.size() || count > (bytes_.size() - offset) / sizeof(T)) fail("the ELF file is cut short");
    std::vector<T> entries(count);
    std::memcpy(entries.data(), bytes_.data() + offset, count * sizeof(T));
    return entries;
  }

  void load(uint64_t address, uint64_t offset, uint64_t file_bytes, uint64_t memory_bytes, bool is_code,
            bool writable) {
    if (memory_bytes > kMostMemoryBytes - loaded_bytes_)
      fail("the ELF file needs over {} bytes of memory", kMostMemoryBytes);
    loaded_bytes_ += memory_bytes;
    if (is_code) {
      if (has_code_) fail("the ELF file has its code in more than one place");
      has_code_ = true;
      object_.code = table<uint32_t>(offset, file_bytes / 4);
      object_.code_address = address;
      return;
    }
    object_.data.push_back({address, table<uint8_t>(offset, file_bytes), writable});
    object_.data.back().bytes.resize(memory_bytes);
  }

  void load_segments() {
    object_.entry = header_.e_entry;
    for (const Elf64_Phdr& segment : table<Elf64_Phdr>(header_.e_phoff, header_.e_phnum)) {
      if (segment.p_type == PT_INTERP) fail("the ELF file needs a dynamic linker; link it statically");
      if (segment.p_type != PT_LOAD) continue;
      load(segment.p_vaddr, segment.p_offset, segment.p_filesz, segment.p_memsz, (segment.p_flags & PF_X) != 0,
           (segment.p_flags & PF_W) != 0);
    }
  }

  /// Without relocations the code cannot find its data, so only the code is loaded.
  void load_sections() {
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_RELA && section.sh_info < sections_.size() &&
          (sections_[section.sh_info].sh_flags & SHF_EXECINSTR) != 0) {
        fail("the ELF object has relocations; link it first");
      }
      if ((section.sh_flags & SHF_EXECINSTR) != 0 && section.sh_size != 0) {
        load(0, section.sh_offset, section.sh_size, section.sh_size, true, false);
      }
    }
  }

  void read_symbols() {
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_SYMTAB || section.sh_link >= sections_.size()) continue;
      std::vector<char> names = table<char>(sections_[section.sh_link].sh_offset, sections_[section.sh_link].sh_size);
      names.push_back('\0');
      for (const Elf64_Sym& symbol : table<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
        if (symbol.st_name == 0 || symbol.st_name >= names.size() || ELF64_ST_TYPE(symbol.st_info) > STT_FUNC) continue;
        object_.symbols.push_back({&names[symbol.st_name], symbol.st_value, symbol.st_size});
        if (header_.e_type == ET_REL && object_.symbols.back().name == "_start") object_.entry = symbol.st_value;
      }
    }
  }

  std::span<const uint8_t> bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
  Object object_;
  bool has_code_ = false;
  uint64_t loaded_bytes_ = 0;
};

}  // namespace

std::vector<uint8_t> write_elf(const Object& object) { return Writer(object).write(); }

bool is_elf(std::span<const uint8_t> bytes) {
  return bytes.size() >= SELFMAG && std::memcmp(bytes.data(), ELFMAG, SELFMAG) == 0;
}

Object read_elf(std::span<const uint8_t> bytes) { return Reader(bytes).read(); }

}  // namespace tachylite::libresoc
