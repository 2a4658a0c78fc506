#include "compiler/backends/host/code_pages.h"

#include <sys/mman.h>

#include <new>

namespace tachylite::host {

CodePages::CodePages(size_t size_bytes)
    : size_bytes_(size_bytes),
      data_(static_cast<uint8_t*>(
          mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (data_ == MAP_FAILED) throw std::bad_alloc();
}

CodePages::~CodePages() { munmap(data_, size_bytes_); }

bool CodePages::make_executable() { return mprotect(data_, size_bytes_, PROT_READ | PROT_EXEC) == 0; }

}  // namespace tachylite::host
