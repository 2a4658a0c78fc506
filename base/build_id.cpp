#include "base/build_id.h"

#include <link.h>

#include <algorithm>
#include <span>

#include "base/bits.h"
#include "base/error.h"

// The linker defines it: the ELF header of whatever this is linked into.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace tachylite {

std::string build_id() {
  const uint64_t image = address_of(&__ehdr_start);
  const std::span segments(pointer_to<const ElfW(Phdr)>(image + __ehdr_start.e_phoff), __ehdr_start.e_phnum);
  const uint64_t bias = image - std::ranges::find(segments, ElfW(Word){PT_LOAD}, &ElfW(Phdr)::p_type)->p_vaddr;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    for (uint64_t at = bias + segment.p_vaddr; at < bias + segment.p_vaddr + segment.p_memsz;) {
      const auto& note = *pointer_to<const ElfW(Nhdr)>(at);
      const uint64_t content = align_up(at + sizeof note + note.n_namesz, segment.p_align);
      at = align_up(content + note.n_descsz, segment.p_align);
      if (note.n_type != NT_GNU_BUILD_ID) continue;
      std::string id;
      for (const uint8_t byte : std::span(pointer_to<const uint8_t>(content), note.n_descsz))
        id += fmt::format("{:02x}", byte);
      return id;
    }
  }
  fail("this build has no build id, which its caches depend on; link it with --build-id");
}

}  // namespace tachylite
