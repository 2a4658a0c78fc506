// The layouts are those of LLVM's "User Guide for AMDGPU Backend".
#include "hw/amd/code_object.h"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "base/bits.h"
#include "base/error.h"
#include "hw/amd/metadata.h"
#include "hw/sim/elf.h"

namespace tachylite::amd {
namespace {

constexpr uint8_t kHsaAbi = 64, kAbiOfVersion4 = 2, kAbiOfVersion5 = 3, kAbiOfVersion6 = 4;
/// gfx1030 comes first. gfx1031 to gfx1036, and gfx10-3-generic, have its instructions.
constexpr std::array<uint32_t, 8> kProcessors = {0x36, 0x37, 0x38, 0x39, 0x3e, 0x3d, 0x45, 0x53};
constexpr uint32_t kMetadataNote = 32;
constexpr std::array<char, 8> kNoteOwner = {"AMDGPU"};
constexpr uint32_t kNoteOwnerBytes = 7;

constexpr uint64_t kLoadAddress = uint64_t{1} << 32;

struct Descriptor {
  uint32_t lds_bytes;
  uint32_t scratch_bytes;
  uint64_t kernarg_bytes;
  /// From the descriptor.
  uint64_t entry;
  std::array<uint32_t, 6> reserved;
  uint32_t resources1;
  uint32_t resources2;
  uint64_t properties;
};
static_assert(sizeof(Descriptor) == 64);

constexpr unsigned kWave32 = 10, kDynamicStack = 11;

Descriptor describe(const Kernel& kernel, uint64_t entry) {
  constexpr uint32_t kOrderedMemory = 1 << 30;
  const uint32_t blocks = divide_rounding_up(std::max(kernel.vgpr_count, 1u), kernel.wave_size == 32 ? 8 : 4);
  uint32_t resources2 = uint32_t{kernel.scratch_offset} | user_sgpr_count(kernel.user_sgprs) << 1 |
                        uint32_t{kernel.workgroup_info} << 10 | (kernel.local_id_count - 1) << 11;
  for (unsigned axis = 0; axis < 3; ++axis) resources2 |= uint32_t{kernel.workgroup_id[axis]} << (7 + axis);
  return {.lds_bytes = kernel.lds_bytes,
          .scratch_bytes = kernel.scratch_bytes,
          .kernarg_bytes = kernel.kernarg_bytes,
          .entry = entry,
          .resources1 = (blocks - 1) | (kernel.mode & 255) << 12 | (kernel.mode >> 8 & 1) << 21 |
                        (kernel.mode >> 9 & 1) << 23 | kOrderedMemory,
          .resources2 = resources2,
          .properties = kernel.user_sgprs | uint64_t{kernel.wave_size == 32} << kWave32 |
                        uint64_t{kernel.has_dynamic_stack} << kDynamicStack};
}

void apply(const Descriptor& descriptor, Kernel& kernel) {
  const auto has = [](uint64_t bits, unsigned bit) { return (bits >> bit & 1) != 0; };
  kernel.wave_size = has(descriptor.properties, kWave32) ? 32 : 64;
  kernel.lds_bytes = descriptor.lds_bytes;
  kernel.scratch_bytes = descriptor.scratch_bytes;
  kernel.has_dynamic_stack = has(descriptor.properties, kDynamicStack);
  kernel.mode = (descriptor.resources1 >> 12 & 255) | (descriptor.resources1 >> 21 & 1) << 8 |
                (descriptor.resources1 >> 23 & 1) << 9;
  kernel.user_sgprs = descriptor.properties & 127;
  for (unsigned axis = 0; axis < 3; ++axis) kernel.workgroup_id[axis] = has(descriptor.resources2, 7 + axis);
  kernel.workgroup_info = has(descriptor.resources2, 10);
  kernel.scratch_offset = has(descriptor.resources2, 0);
  kernel.local_id_count = std::min(descriptor.resources2 >> 11 & 3, 2u) + 1;
  const uint32_t declared = descriptor.resources2 >> 1 & 31;
  if (declared != user_sgpr_count(kernel.user_sgprs)) {
    fail("{} declares {} user SGPRs, but asks for {}", kernel.name, declared, user_sgpr_count(kernel.user_sgprs));
  }
}

template <typename T>
void append(std::vector<uint8_t>& bytes, const T& value) {
  bytes.resize(bytes.size() + sizeof value);
  std::memcpy(bytes.data() + bytes.size() - sizeof value, &value, sizeof value);
}

class Loader {
 public:
  explicit Loader(std::span<const uint8_t> bytes) : file_(bytes, EM_AMDGPU, "an AMD GPU") {}

  CodeObject load() {
    const sim::ElfKind& kind = file_.kind();
    if (kind.os_abi != kHsaAbi) fail("it is not an AMDHSA code object; compile with -target amdgcn-amd-amdhsa");
    if (kind.abi_version < kAbiOfVersion4 || kind.abi_version > kAbiOfVersion6) {
      fail("its code-object version is {}, and 4 to 6 can be read", kind.abi_version + 2);
    }
    if (std::ranges::count(kProcessors, kind.flags & 255) == 0) {
      fail("it is for processor {:#x}, which is not RDNA2; compile with -mcpu=gfx1030", kind.flags & 255);
    }
    place_sections();
    for (const sim::ElfSection& section : file_.sections()) {
      if (section.type == SHT_RELA) relocate(section);
    }
    for (const sim::ElfSection& section : file_.sections()) {
      if (section.type == SHT_NOTE) read_notes(section.bytes);
    }
    if (object_.kernels.empty()) fail("its metadata names no kernel");
    return std::move(object_);
  }

 private:
  bool is_linked() const { return file_.kind().type != ET_REL; }

  uint64_t allocate(uint64_t offset, uint64_t size_bytes, bool writable) {
    if (offset > sim::kMostLoadedBytes || size_bytes > sim::kMostLoadedBytes - offset) {
      fail("it needs over {} bytes of memory", sim::kMostLoadedBytes);
    }
    object_.image.resize(std::max<uint64_t>(object_.image.size(), offset + size_bytes));
    object_.sections.push_back({offset, size_bytes, writable});
    return offset;
  }

  void place_sections() {
    uint64_t text_start = ~uint64_t{0}, text_end = 0;
    for (const sim::ElfSection& section : file_.sections()) {
      uint64_t& offset = offsets_.emplace_back();
      if ((section.flags & SHF_ALLOC) == 0) continue;
      const uint64_t next =
          align_up<uint64_t>(object_.image.size(), std::clamp<uint64_t>(section.alignment, 256, 65536));
      offset = allocate(is_linked() ? section.address : next, section.size_bytes, (section.flags & SHF_WRITE) != 0);
      std::ranges::copy(std::as_bytes(section.bytes), object_.image.data() + offset);
      if ((section.flags & SHF_EXECINSTR) == 0 || section.bytes.empty()) continue;
      text_start = std::min(text_start, offset);
      text_end = std::max(text_end, offset + section.size_bytes);
    }
    if (text_end == 0) fail("it has no code");
    if (text_end - text_start > kMostCodeBytes) fail("its code spans over {} bytes", kMostCodeBytes);
    object_.text = {text_start, text_end - text_start};
  }

  uint64_t offset_of(const sim::ElfSymbol& symbol) const {
    if (symbol.section == SHN_ABS) return symbol.address - object_.address;
    if (symbol.section == SHN_UNDEF || symbol.section >= offsets_.size()) {
      fail("it uses {}, which it does not define; link it with a library that does, such as libclc", symbol.name);
    }
    return symbol.address + (is_linked() ? 0 : offsets_[symbol.section]);
  }

  std::byte* bytes_at(uint64_t offset, uint64_t size_bytes) {
    if (offset > object_.image.size() || size_bytes > object_.image.size() - offset) {
      fail("a relocation or a kernel descriptor lies outside its sections");
    }
    return object_.image.data() + offset;
  }

  /// The address of a word that holds `address`.
  uint64_t table_entry(uint64_t address) {
    const auto [entry, is_new] = table_.try_emplace(address);
    if (is_new) {
      entry->second = allocate(align_up<uint64_t>(object_.image.size(), 8), 8, false);
      std::memcpy(bytes_at(entry->second, 8), &address, 8);
    }
    return object_.address + entry->second;
  }

  void relocate(const sim::ElfSection& table) {
    const std::vector<sim::ElfSection>& sections = file_.sections();
    if (table.link >= sections.size() || table.info >= sections.size()) fail("a table of relocations names no section");
    if (((is_linked() ? table : sections[table.info]).flags & SHF_ALLOC) == 0) return;
    const std::vector<sim::ElfSymbol> symbols = file_.symbols(sections[table.link]);
    for (const sim::ElfRelocation& relocation : sim::ElfFile::relocations(table)) {
      if (relocation.symbol >= symbols.size()) fail("a relocation names no symbol");
      const uint64_t offset = relocation.offset + (is_linked() ? 0 : offsets_[table.info]);
      const uint64_t symbol = object_.address + (relocation.symbol != 0 ? offset_of(symbols[relocation.symbol]) : 0);
      const uint64_t absolute = symbol + relocation.addend, place = object_.address + offset;
      const auto put = [&](uint64_t value, size_t size_bytes) {
        std::memcpy(bytes_at(offset, size_bytes), &value, size_bytes);
      };
      enum : uint8_t {
        none,
        abs_low,
        abs_high,
        abs64,
        rel32,
        rel64,
        abs32,
        got32,
        got_low,
        got_high,
        rel_low,
        rel_high,
        relative64 = 13
      };
      switch (relocation.type) {
        case none: break;
        case abs_low:
        case abs32: put(absolute, 4); break;
        case abs_high: put(absolute >> 32, 4); break;
        case abs64:
        case relative64: put(absolute, 8); break;
        case rel32:
        case rel_low: put(absolute - place, 4); break;
        case rel_high: put((absolute - place) >> 32, 4); break;
        case rel64: put(absolute - place, 8); break;
        case got32:
        case got_low: put(table_entry(symbol) + relocation.addend - place, 4); break;
        case got_high: put((table_entry(symbol) + relocation.addend - place) >> 32, 4); break;
        default: fail("it has a relocation of type {}, which is not known", relocation.type);
      }
    }
  }

  std::optional<sim::ElfSymbol> find_symbol(std::string_view name) const {
    for (const sim::ElfSection& section : file_.sections()) {
      if (section.type != SHT_SYMTAB && section.type != SHT_DYNSYM) continue;
      for (const sim::ElfSymbol& symbol : file_.symbols(section)) {
        if (symbol.name == name) return symbol;
      }
    }
    return std::nullopt;
  }

  void add_kernel(KernelMetadata metadata) {
    Kernel& kernel = object_.kernels.emplace_back(std::move(metadata.kernel));
    const std::optional<sim::ElfSymbol> symbol = find_symbol(metadata.descriptor_symbol);
    if (!symbol) fail("it has no symbol {}, for the descriptor of {}", metadata.descriptor_symbol, kernel.name);
    Descriptor descriptor{};
    std::memcpy(&descriptor, bytes_at(offset_of(*symbol), sizeof descriptor), sizeof descriptor);
    apply(descriptor, kernel);
    kernel.entry = offset_of(*symbol) + descriptor.entry;
    const uint64_t skipped = kernel.entry - object_.text.offset;
    if (skipped >= object_.text.size_bytes || skipped % 4 != 0) fail("{} starts outside the code", kernel.name);
    const std::optional<sim::ElfSymbol> function = find_symbol(kernel.name);
    kernel.code_bytes = object_.text.size_bytes - skipped;
    if (function && function->size_bytes != 0) kernel.code_bytes = std::min(kernel.code_bytes, function->size_bytes);
  }

  void read_notes(std::span<const uint8_t> bytes) {
    for (Elf64_Nhdr header{}; bytes.size() >= sizeof header;) {
      std::memcpy(&header, bytes.data(), sizeof header);
      const uint64_t start = sizeof header + align_up<uint64_t>(header.n_namesz, 4);
      if (start + header.n_descsz > bytes.size()) fail("a note is cut short");
      if (header.n_type == kMetadataNote && header.n_namesz == kNoteOwnerBytes &&
          std::memcmp(&bytes[sizeof header], kNoteOwner.data(), kNoteOwnerBytes) == 0) {
        for (KernelMetadata& metadata : read_metadata(bytes.subspan(start, header.n_descsz)))
          add_kernel(std::move(metadata));
      }
      bytes = bytes.subspan(std::min(align_up(start + header.n_descsz, 4), bytes.size()));
    }
  }

  /// Decoded, an instruction takes a few hundred bytes.
  static constexpr uint64_t kMostCodeBytes = 16 << 20;

  const sim::ElfFile file_;
  CodeObject object_{kLoadAddress};
  /// Of each of the file's sections, in the image.
  std::vector<uint64_t> offsets_;
  /// The global offset table of a file that was not linked.
  std::map<uint64_t, uint64_t> table_;
};

}  // namespace

std::vector<uint8_t> write_code_object(std::span<const uint32_t> words, const Kernel& kernel) {
  constexpr uint64_t kDescriptorAddress = 0x1000, kCodeAddress = 0x2000;
  sim::Object object{.code = {words.begin(), words.end()}, .code_address = kCodeAddress};
  object.data.push_back({.address = kDescriptorAddress, .writable = false});
  append(object.data[0].bytes, describe(kernel, kCodeAddress + kernel.entry - kDescriptorAddress));
  const uint64_t code_bytes = kernel.code_bytes != 0 ? kernel.code_bytes : words.size_bytes() - kernel.entry;
  object.symbols = {{kernel.name, kCodeAddress + kernel.entry, code_bytes},
                    {kernel.name + ".kd", kDescriptorAddress, sizeof(Descriptor)}};

  const std::vector<uint8_t> metadata = write_metadata(kernel);
  std::vector<uint8_t> note;
  append(note, Elf64_Nhdr{kNoteOwnerBytes, static_cast<uint32_t>(metadata.size()), kMetadataNote});
  append(note, kNoteOwner);
  note.insert(note.end(), metadata.begin(), metadata.end());
  note.resize(align_up(note.size(), 4));
  const sim::ElfSection section{.name = ".note", .type = SHT_NOTE, .alignment = 4, .bytes = note};
  return sim::write_elf(object, {ET_DYN, EM_AMDGPU, kHsaAbi, kAbiOfVersion5, kProcessors[0]}, {&section, 1});
}

unsigned user_sgpr_count(uint16_t wanted) {
  return 2 * std::popcount(wanted) + ((wanted & kPrivateSegmentBuffer) != 0 ? 2 : 0) -
         ((wanted & kPrivateSegmentSize) != 0 ? 1 : 0);
}

std::vector<uint32_t> CodeObject::code() const {
  std::vector<uint32_t> words(text.size_bytes / 4);
  std::memcpy(words.data(), image.data() + text.offset, 4 * words.size());
  return words;
}

CodeObject read_code_object(std::span<const uint8_t> bytes) { return Loader(bytes).load(); }

}  // namespace tachylite::amd
