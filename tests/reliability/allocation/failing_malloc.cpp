#include "tests/reliability/allocation/failing_malloc.h"

#include <execinfo.h>
#include <link.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <set>

extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* old, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
}

namespace tachylite::reliability {
namespace {

/// Deep enough to see past the containers.
using Callers = std::array<void*, 8>;

struct Census {
  std::mutex mutex;
  std::set<Callers> seen;
  std::vector<uint64_t> firsts;
};

/// It is all zeros until the test starts, as malloc is called before any constructor.
struct Plan {
  uintptr_t code_start;
  uintptr_t code_bytes;
  uint64_t first;
  uint64_t last;
  std::atomic<uint64_t> next;
  Census* census;
};
constinit Plan plan{};

int note_driver(dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
  if (std::strstr(library->dlpi_name, "libvulkan_tachylite") == nullptr) return 0;
  for (int index = 0; index < library->dlpi_phnum; ++index) {
    const ElfW(Phdr)& segment = library->dlpi_phdr[index];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    plan.code_start = library->dlpi_addr + segment.p_vaddr;
    plan.code_bytes = segment.p_memsz;
  }
  return 1;
}

bool refuses(const void* caller) {
  if (reinterpret_cast<uintptr_t>(caller) - plan.code_start >= plan.code_bytes) return false;
  const uint64_t number = plan.next++;
  if (plan.census != nullptr) {
    Callers callers{};
    backtrace(callers.data(), callers.size());
    const std::lock_guard lock(plan.census->mutex);
    if (plan.census->seen.insert(callers).second) plan.census->firsts.push_back(number);
  }
  if (number < plan.first || number > plan.last) return false;
  errno = ENOMEM;
  return true;
}

}  // namespace

void refuse_requests(uint64_t first, uint64_t last) {
  plan.first = first;
  plan.last = last;
  plan.next = 0;
  dl_iterate_phdr(note_driver, nullptr);
}

void start_census() {
  static Census census;
  census.seen.clear();
  census.firsts.clear();
  plan.census = &census;
  refuse_requests(UINT64_MAX, UINT64_MAX);
}

std::vector<uint64_t> finish_census() {
  const Census* census = plan.census;
  plan.census = nullptr;
  return census->firsts;
}

}  // namespace tachylite::reliability

#define TL_ALLOCATOR extern "C" __attribute__((visibility("default"))) void*
#define TL_UNLESS_REFUSED(call) tachylite::reliability::refuses(__builtin_return_address(0)) ? nullptr : call

TL_ALLOCATOR malloc(size_t size) noexcept { return TL_UNLESS_REFUSED(__libc_malloc(size)); }
TL_ALLOCATOR calloc(size_t count, size_t size) noexcept { return TL_UNLESS_REFUSED(__libc_calloc(count, size)); }
TL_ALLOCATOR realloc(void* old, size_t size) noexcept { return TL_UNLESS_REFUSED(__libc_realloc(old, size)); }
TL_ALLOCATOR aligned_alloc(size_t alignment, size_t size) noexcept {
  return TL_UNLESS_REFUSED(__libc_memalign(alignment, size));
}
