#include "hw/sim/elf.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace tachylite::sim {
namespace {

/// A segment's place in the file and its address agree modulo this, so that Linux can map it.
constexpr uint64_t kPageBytes = 4096;

class Writer {
 public:
  explicit Writer(const Object& object) : object_(object) {}

  std::vector<uint8_t> write(const ElfKind& kind, std::span<const ElfSection> extra) {
    bytes_.resize(sizeof(Elf64_Ehdr) + (1 + object_.data.size()) * sizeof(Elf64_Phdr));
    add_loaded(".text", object_.code_address, std::as_bytes(std::span(object_.code)), SHF_EXECINSTR);
    for (const Segment& segment : object_.data) {
      add_loaded(segment.writable ? ".data" : ".rodata", segment.address, std::as_bytes(std::span(segment.bytes)),
                 segment.writable ? SHF_WRITE : 0);
    }
    for (const ElfSection& section : extra) {
      sections_.push_back({add_name(section.name), section.type, 0, 0, append(std::as_bytes(section.bytes)),
                           section.bytes.size(), section.link, section.info, section.alignment, 0});
    }
    add_tables();

    Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, kind.os_abi,
                                  kind.abi_version},
                      .e_type = kind.type,
                      .e_machine = kind.machine,
                      .e_version = EV_CURRENT,
                      .e_entry = object_.entry,
                      .e_phoff = sizeof(Elf64_Ehdr),
                      .e_shoff = append(std::as_bytes(std::span(sections_))),
                      .e_flags = kind.flags,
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
        return (candidate.sh_flags & SHF_ALLOC) != 0 && symbol.address - candidate.sh_addr < candidate.sh_size;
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

std::span<const uint8_t> part(std::span<const uint8_t> bytes, uint64_t offset, uint64_t count) {
  if (count == 0) return {};
  if (offset > bytes.size() || count > bytes.size() - offset) fail("the ELF file is cut short");
  return bytes.subspan(offset, count);
}

template <typename T>
std::vector<T> entries_of(std::span<const uint8_t> bytes) {
  std::vector<T> entries(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), entries.size() * sizeof(T), reinterpret_cast<uint8_t*>(entries.data()));
  return entries;
}

Elf64_Ehdr header_of(std::span<const uint8_t> bytes) {
  return entries_of<Elf64_Ehdr>(part(bytes, 0, sizeof(Elf64_Ehdr)))[0];
}

/// A string table. Any number of entries may share one long name, so the copies have a limit.
class Names {
 public:
  explicit Names(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  std::string at(uint64_t offset) {
    if (offset >= bytes_.size()) return {};
    const std::span<const uint8_t> rest = bytes_.subspan(offset);
    std::string name(rest.begin(), std::ranges::find(rest, 0));
    copied_bytes_ += name.size();
    if (copied_bytes_ > kMostCopiedBytes) fail("the ELF file has over {} bytes of names", kMostCopiedBytes);
    return name;
  }

 private:
  static constexpr uint64_t kMostCopiedBytes = uint64_t{1} << 26;

  std::span<const uint8_t> bytes_;
  uint64_t copied_bytes_ = 0;
};

class Loader {
 public:
  void add(uint64_t address, std::span<const uint8_t> bytes, uint64_t memory_bytes, bool is_code, bool writable) {
    if (bytes.size() > memory_bytes) fail("the ELF file has a segment that is larger in the file than in memory");
    if (memory_bytes > kMostLoadedBytes - loaded_bytes_)
      fail("the ELF file needs over {} bytes of memory", kMostLoadedBytes);
    loaded_bytes_ += memory_bytes;
    if (is_code) {
      if (has_code_) fail("the ELF file has its code in more than one place");
      has_code_ = true;
      object_.code = entries_of<uint32_t>(bytes);
      object_.code_address = address;
      return;
    }
    object_.data.push_back({address, {bytes.begin(), bytes.end()}, writable});
    object_.data.back().bytes.resize(memory_bytes);
  }

  void add_segments(std::span<const uint8_t> bytes) {
    const Elf64_Ehdr header = header_of(bytes);
    object_.entry = header.e_entry;
    for (const Elf64_Phdr& segment :
         entries_of<Elf64_Phdr>(part(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)))) {
      if (segment.p_type == PT_INTERP) fail("the ELF file needs a dynamic linker; link it statically");
      if (segment.p_type != PT_LOAD) continue;
      add(segment.p_vaddr, part(bytes, segment.p_offset, segment.p_filesz), segment.p_memsz,
          (segment.p_flags & PF_X) != 0, (segment.p_flags & PF_W) != 0);
    }
  }

  /// Without relocations the code cannot find its data, so only the code is loaded.
  void add_sections(const std::vector<ElfSection>& sections) {
    for (const ElfSection& section : sections) {
      if (section.type == SHT_RELA && section.info < sections.size() &&
          (sections[section.info].flags & SHF_EXECINSTR) != 0) {
        fail("the ELF object has relocations; link it first");
      }
      if ((section.flags & SHF_EXECINSTR) != 0 && section.size_bytes != 0)
        add(0, section.bytes, section.size_bytes, true, false);
    }
  }

  Object take() {
    if (!has_code_) fail("the ELF file has no code");
    return std::move(object_);
  }

 private:
  Object object_;
  bool has_code_ = false;
  uint64_t loaded_bytes_ = 0;
};

}  // namespace

std::vector<uint8_t> write_elf(const Object& object, const ElfKind& kind, std::span<const ElfSection> extra) {
  return Writer(object).write(kind, extra);
}

bool is_elf(std::span<const uint8_t> bytes) {
  return bytes.size() >= SELFMAG && std::memcmp(bytes.data(), ELFMAG, SELFMAG) == 0;
}

ElfFile::ElfFile(std::span<const uint8_t> bytes, uint16_t machine, std::string_view machine_name) : bytes_(bytes) {
  if (!is_elf(bytes)) fail("it is not an ELF file");
  const Elf64_Ehdr header = header_of(bytes);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_machine != machine) {
    fail("the ELF file is not for {}", machine_name);
  }
  kind_ = {header.e_type, header.e_machine, header.e_ident[EI_OSABI], header.e_ident[EI_ABIVERSION], header.e_flags};
  const auto headers = entries_of<Elf64_Shdr>(part(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  const auto contents = [&](const Elf64_Shdr& section) {
    return part(bytes, section.sh_offset, section.sh_type == SHT_NOBITS ? 0 : section.sh_size);
  };
  Names names(header.e_shstrndx < headers.size() ? contents(headers[header.e_shstrndx]) : std::span<const uint8_t>());
  for (const Elf64_Shdr& section : headers) {
    sections_.push_back({names.at(section.sh_name), section.sh_type, section.sh_flags, section.sh_addr, section.sh_size,
                         section.sh_addralign, section.sh_link, section.sh_info, contents(section)});
  }
}

const ElfSection* ElfFile::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found != sections_.end() ? &*found : nullptr;
}

std::vector<ElfSymbol> ElfFile::symbols(const ElfSection& table) const {
  if (table.link >= sections_.size()) fail("the ELF file has symbols without names");
  Names names(sections_[table.link].bytes);
  std::vector<ElfSymbol> symbols;
  for (const Elf64_Sym& symbol : entries_of<Elf64_Sym>(table.bytes)) {
    symbols.push_back({{names.at(symbol.st_name), symbol.st_value, symbol.st_size},
                       symbol.st_shndx,
                       static_cast<uint8_t>(ELF64_ST_TYPE(symbol.st_info))});
  }
  return symbols;
}

std::vector<ElfRelocation> ElfFile::relocations(const ElfSection& table) {
  std::vector<ElfRelocation> list;
  const auto add = [&](uint64_t offset, uint64_t info, int64_t addend) {
    list.push_back({offset, static_cast<uint32_t>(info), static_cast<uint32_t>(ELF64_R_SYM(info)), addend});
  };
  if (table.type == SHT_RELA) {
    for (const Elf64_Rela& entry : entries_of<Elf64_Rela>(table.bytes))
      add(entry.r_offset, entry.r_info, entry.r_addend);
  } else if (table.type == SHT_REL) {
    for (const Elf64_Rel& entry : entries_of<Elf64_Rel>(table.bytes)) add(entry.r_offset, entry.r_info, 0);
  }
  return list;
}

Object ElfFile::load() const {
  Loader loader;
  if (kind_.type == ET_EXEC) {
    loader.add_segments(bytes_);
  } else if (kind_.type == ET_REL) {
    loader.add_sections(sections_);
  } else {
    fail("the ELF file is neither a static executable nor an object");
  }
  Object object = loader.take();
  // A file may have only one such table.
  const auto table = std::ranges::find(sections_, uint32_t{SHT_SYMTAB}, &ElfSection::type);
  if (table == sections_.end()) return object;
  for (const ElfSymbol& symbol : symbols(*table)) {
    if (symbol.name.empty() || symbol.type > STT_FUNC) continue;
    object.symbols.push_back(symbol);
    if (kind_.type == ET_REL && symbol.name == "_start") object.entry = symbol.address;
  }
  return object;
}

}  // namespace tachylite::sim
