#include "hw/sim/memory.h"

#include <algorithm>
#include <cstring>

namespace tachylite::sim {
namespace {

/// Calls `visit(bytes, offset, count)` for each region that the range crosses.
template <typename Visit>
bool for_each_piece(const Memory& memory, uint64_t address, uint64_t size_bytes, bool writes, Visit visit) {
  for (uint64_t done = 0; done < size_bytes;) {
    const std::optional<Region> region = memory.find(address + done);
    if (!region || (writes && !region->writable)) return false;
    const uint64_t offset = address + done - region->address;
    const uint64_t count = std::min(size_bytes - done, region->size_bytes - offset);
    visit(region->bytes + offset, done, count);
    done += count;
  }
  return true;
}

}  // namespace

std::optional<Region> Memory::find(uint64_t address) const {
  for (const Region& region : regions) {
    if (region.holds(address, 1)) return region;
  }
  const std::optional<Region> other = find_other ? find_other(address) : std::nullopt;
  return other && other->holds(address, 1) ? other : std::nullopt;
}

bool Memory::read(uint64_t address, void* bytes, uint64_t size_bytes) const {
  return for_each_piece(*this, address, size_bytes, false,
                        [&](const std::byte* piece, uint64_t offset, uint64_t count) {
                          std::memcpy(static_cast<std::byte*>(bytes) + offset, piece, count);
                        });
}

bool Memory::write(uint64_t address, const void* bytes, uint64_t size_bytes) const {
  return for_each_piece(*this, address, size_bytes, true, [](const std::byte*, uint64_t, uint64_t) {}) &&
         for_each_piece(*this, address, size_bytes, true, [&](std::byte* piece, uint64_t offset, uint64_t count) {
           std::memcpy(piece, static_cast<const std::byte*>(bytes) + offset, count);
         });
}

}  // namespace tachylite::sim
