#include "base/arena.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/bits.h"

namespace tachylite {
namespace {

constexpr size_t kSmallChunkBytes = size_t{16} << 10;
constexpr size_t kHugePageBytes = size_t{2} << 20;
/// An arena that outgrows these is large enough for page faults and TLB misses to cost more than a half-used huge page.
constexpr size_t kSmallChunkCount = 128;

}  // namespace

void* Arena::allocate(size_t size_bytes) {
  used_bytes_ = align_up(used_bytes_, kAlignment);
  if (used_bytes_ + size_bytes > chunk_bytes_) {
    const bool is_huge = chunks_.size() >= kSmallChunkCount;
    const size_t bytes = std::max(is_huge ? kHugePageBytes : kSmallChunkBytes, size_bytes);
    const size_t alignment = is_huge ? kHugePageBytes : kAlignment;
    std::unique_ptr<std::byte, Free> chunk(static_cast<std::byte*>(::operator new(bytes, std::align_val_t{alignment})),
                                           Free{alignment});
    if (is_huge) madvise(chunk.get(), bytes, MADV_HUGEPAGE);
    chunks_.push_back(std::move(chunk));
    chunk_bytes_ = bytes;
    used_bytes_ = 0;
  }
  return chunks_.back().get() + std::exchange(used_bytes_, used_bytes_ + size_bytes);
}

}  // namespace tachylite
