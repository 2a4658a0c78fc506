#include "hw/libresoc/object.h"

#include <elf.h>

namespace tachylite::libresoc {

std::vector<uint8_t> write_elf(const Object& object) {
  constexpr uint32_t kAbiVersion = 2;
  return sim::write_elf(object, {.type = ET_EXEC, .machine = EM_PPC64, .flags = kAbiVersion});
}

Object read_elf(std::span<const uint8_t> bytes) {
  return sim::ElfFile(bytes, EM_PPC64, "64-bit little-endian Power").load();
}

}  // namespace tachylite::libresoc
