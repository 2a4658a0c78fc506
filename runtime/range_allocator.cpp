#include "runtime/range_allocator.h"

#include <utility>

#include "base/bits.h"

namespace tachylite::runtime {

RangeAllocator::RangeAllocator(Range whole) {
  parts_.emplace(whole.address, Part{whole.size_bytes, {}});
  free_.emplace(whole.size_bytes, whole.address);
}

void RangeAllocator::resize_free(Parts::iterator part, uint64_t size_bytes) noexcept {
  auto node = free_.extract({part->second.size_bytes, part->first});
  node.value().first = part->second.size_bytes = size_bytes;
  free_.insert(std::move(node));
}

RangeAllocator::Parts::iterator RangeAllocator::split(Parts::iterator part, uint64_t first_bytes) {
  const Range second = {part->first + first_bytes, part->second.size_bytes - first_bytes};
  const auto entry = free_.emplace(second.size_bytes, second.address).first;
  try {
    parts_.emplace(second.address, Part{second.size_bytes, {}});
  } catch (...) {
    free_.erase(entry);
    throw;
  }
  resize_free(part, first_bytes);
  return std::next(part);
}

void RangeAllocator::join_with_next(Parts::iterator part) noexcept {
  const auto next = std::next(part);
  free_.erase({next->second.size_bytes, next->first});
  resize_free(part, part->second.size_bytes + next->second.size_bytes);
  parts_.erase(next);
}

std::optional<uint64_t> RangeAllocator::allocate(uint64_t size_bytes, uint64_t alignment_bytes) {
  for (auto candidate = free_.lower_bound({size_bytes, 0}); candidate != free_.end(); ++candidate) {
    const auto [free_bytes, start] = *candidate;
    const uint64_t padding = align_up(start, alignment_bytes) - start;
    if (padding > free_bytes - size_bytes) continue;

    auto part = parts_.find(start);
    if (padding != 0) part = split(part, padding);
    if (part->second.size_bytes > size_bytes) split(part, size_bytes);
    part->second.node = free_.extract({size_bytes, part->first});
    return part->first;
  }
  return std::nullopt;
}

RangeAllocator::Range RangeAllocator::free(uint64_t address) noexcept {
  auto part = parts_.find(address);
  free_.insert(std::exchange(part->second.node, {}));
  while (part != parts_.begin() && std::prev(part)->second.node.empty()) --part;
  while (std::next(part) != parts_.end() && std::next(part)->second.node.empty()) join_with_next(part);
  return {part->first, part->second.size_bytes};
}

}  // namespace tachylite::runtime
