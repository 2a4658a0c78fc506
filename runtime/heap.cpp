#include "runtime/heap.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <string_view>

#include "base/bits.h"
#include "base/control_group.h"
#include "runtime/range_allocator.h"

namespace tachylite::runtime {
namespace {

constexpr uint64_t kHugePageBytes = 2 << 20;
constexpr uint64_t kSmallestHeapBytes = 2 * kHugePageBytes;
/// A smaller block keeps its pages when it is freed: the next one would only fault them in again.
constexpr uint64_t kReleasedBlockBytes = 64 << 10;

uint64_t page_bytes() { return static_cast<uint64_t>(sysconf(_SC_PAGESIZE)); }

uint64_t address_space_in_use_bytes() {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen("/proc/self/statm", "re"), std::fclose);
  char pages[32];
  if (!file || std::fgets(pages, sizeof pages, file.get()) == nullptr) return 0;
  return std::strtoull(pages, nullptr, 10) * page_bytes();
}

/// Gives advice on the whole units that lie between two addresses. Returns whether it was taken.
bool advise(uint64_t begin, uint64_t end, uint64_t unit_bytes, int advice) {
  begin = align_up(begin, unit_bytes);
  end -= end % unit_bytes;
  return begin < end && madvise(pointer_to<void>(begin), end - begin, advice) == 0;
}

bool map_anonymous(uint64_t address, uint64_t size_bytes) {
  void* mapped = mmap(pointer_to<void>(address), size_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  if (mapped == MAP_FAILED) return false;
  madvise(mapped, size_bytes, MADV_DONTDUMP);
  return true;
}

/// Pages that cost nothing until they are touched. The first and the last are guards.
class Reservation {
 public:
  /// `wanted_bytes` is halved until the system grants it.
  explicit Reservation(uint64_t wanted_bytes) {
    for (; wanted_bytes >= kSmallestHeapBytes; wanted_bytes /= 2) {
      usable_.size_bytes = align_up(wanted_bytes, kHugePageBytes);
      mapping_ = mmap(nullptr, mapped_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (mapping_ == MAP_FAILED) continue;
      usable_.address = align_up(address_of(mapping_) + page_bytes(), kHugePageBytes);
      if (mprotect(pointer_to<void>(usable_.address), usable_.size_bytes + page_bytes(), PROT_READ | PROT_WRITE) == 0) {
        // A core dump would otherwise walk through all of it.
        madvise(mapping_, mapped_bytes(), MADV_DONTDUMP);
        return;
      }
      munmap(mapping_, mapped_bytes());
    }
    throw std::bad_alloc();
  }
  ~Reservation() { munmap(mapping_, mapped_bytes()); }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  RangeAllocator::Range usable() const { return usable_; }

 private:
  uint64_t mapped_bytes() const { return usable_.size_bytes + 2 * kHugePageBytes; }

  void* mapping_ = nullptr;
  RangeAllocator::Range usable_;
};

}  // namespace

struct Heap::State {
  explicit State(uint64_t wanted_bytes) : reservation(std::max(wanted_bytes, kSmallestHeapBytes)) {}

  Reservation reservation;
  std::mutex mutex;
  RangeAllocator ranges{reservation.usable()};
};

uint64_t Heap::default_size_bytes() {
  uint64_t size_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  // Past a container's limit nothing fails: the process is killed.
  size_bytes = std::min(size_bytes, control_group_memory_bytes() / 4 * 3);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    // The rest is for the application, the compiler and further devices.
    const uint64_t left_bytes = limit.rlim_cur - std::min<uint64_t>(limit.rlim_cur, address_space_in_use_bytes());
    size_bytes = std::min(size_bytes, left_bytes / 3);
  }
  return std::max(size_bytes - size_bytes % kHugePageBytes, kSmallestHeapBytes);
}

uint64_t Heap::available_bytes() {
  constexpr std::string_view kLabel = "MemAvailable:";
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen("/proc/meminfo", "re"), std::fclose);
  for (char line[128]; file && std::fgets(line, sizeof line, file.get()) != nullptr;) {
    if (std::string_view(line).starts_with(kLabel)) return std::strtoull(line + kLabel.size(), nullptr, 10) << 10;
  }
  return static_cast<uint64_t>(sysconf(_SC_AVPHYS_PAGES)) * page_bytes();
}

Heap::Heap(uint64_t wanted_bytes) : state_(std::make_unique<State>(wanted_bytes)) {
  address_ = state_->reservation.usable().address;
  size_bytes_ = state_->reservation.usable().size_bytes;
}

Heap::~Heap() = default;

Heap::Block Heap::allocate(uint64_t size_bytes) { return allocate(size_bytes, kAlignmentBytes); }

Heap::Block Heap::map_file(int descriptor, uint64_t size_bytes) {
  Block block = allocate(size_bytes, page_bytes());
  if (!block) return block;
  // Even a failure may have taken the block's own pages away.
  block.shows_file_ = true;
  const void* mapped = mmap(pointer_to<void>(block.address_), block.size_bytes_, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_FIXED, descriptor, 0);
  return mapped != MAP_FAILED ? std::move(block) : Block();
}

Heap::Block Heap::allocate(uint64_t size_bytes, uint64_t alignment_bytes) {
  Block block;
  if (size_bytes > size_bytes_) return block;
  size_bytes = align_up(std::max<uint64_t>(size_bytes, 1), alignment_bytes);
  const bool huge = size_bytes >= kHugePageBytes;

  const std::lock_guard lock(state_->mutex);
  const auto address = state_->ranges.allocate(size_bytes, huge ? kHugePageBytes : alignment_bytes);
  if (!address) return block;
  // One fault and one TLB entry then serve what would take 512.
  if (huge) advise(*address, *address + size_bytes, kHugePageBytes, MADV_HUGEPAGE);
  block.heap_ = this;
  block.address_ = *address;
  block.size_bytes_ = size_bytes;
  return block;
}

void Heap::free(uint64_t address, uint64_t size_bytes) noexcept {
  const std::lock_guard lock(state_->mutex);
  const RangeAllocator::Range gap = state_->ranges.free(address);
  if (size_bytes < kReleasedBlockBytes) return;
  const uint64_t page = page_bytes();
  advise(std::max(gap.address, address - page), std::min(gap.end(), address + size_bytes + page), page, MADV_DONTNEED);
}

Heap::Block::~Block() {
  if (heap_ == nullptr) return;
  // A range that still shows a file must never be given out again.
  if (!shows_file_ || map_anonymous(address_, size_bytes_)) heap_->free(address_, size_bytes_);
}

void Heap::Block::swap(Block& other) noexcept {
  std::swap(heap_, other.heap_);
  std::swap(address_, other.address_);
  std::swap(size_bytes_, other.size_bytes_);
  std::swap(shows_file_, other.shows_file_);
}

void Heap::Block::zero() {
  const uint64_t end = address_ + size_bytes_;
  const bool dropped = advise(address_, end, page_bytes(), MADV_DONTNEED);
  std::memset(pointer_to<void>(address_), 0, dropped ? align_up(address_, page_bytes()) - address_ : size_bytes_);
  if (dropped) std::memset(pointer_to<void>(end - end % page_bytes()), 0, end % page_bytes());
}

}  // namespace tachylite::runtime
