#include "runtime/raster/item_scheduler.h"

#include <algorithm>
#include <cstring>

namespace tachylite::runtime::raster {
namespace {

constexpr uint32_t kGroup = abi::kItemsPerGroup;

/// One primitive's blocks rise, which makes this cheap test of being distinct pass for all but the smallest.
bool blocks_rise(const abi::FragmentItem* items) {
  static_assert(kGroup == 4);
  return (items[0].block < items[1].block) & (items[1].block < items[2].block) & (items[2].block < items[3].block);
}

}  // namespace

std::span<const abi::FragmentItem> ItemScheduler::schedule(std::span<const abi::FragmentItem> items) {
  if (sizes_.size() < items.size()) {
    scheduled_.resize((items.size() + 1) * kGroup);
    sizes_.resize(items.size());
  }
  std::memset(sizes_.data(), 0, items.size());
  abi::FragmentItem* const scheduled = scheduled_.data();
  uint8_t* const sizes = sizes_.data();
  const uint64_t base = first_group_;

  // An item skips a group only for sharing a block with it, so no group is fuller than the one before: those below
  // `full` are full, and all others have room.
  uint64_t full = 0;
  uint64_t started = 0;
  const abi::FragmentItem* item = items.data();
  const abi::FragmentItem* const end = item + items.size();
  while (item != end) {
    if (full == started) {
      for (; end - item >= kGroup && blocks_rise(item); item += kGroup, ++full) {
        std::memcpy(scheduled + full * kGroup, item, kGroup * sizeof *item);
      }
      started = full;
    }
    // Going on for a while, whether or not the gaps close, keeps the branches predictable among small triangles.
    for (const abi::FragmentItem* stop = item + std::min<ptrdiff_t>(end - item, 4 * kGroup); item != stop; ++item) {
      uint64_t& earliest = earliest_[item->block];
      const uint64_t group = std::max(earliest, base + full) - base;
      const uint32_t place = sizes[group]++;
      scheduled[group * kGroup + place] = *item;
      earliest = base + group + 1;
      full += place == kGroup - 1;
      started = std::max(started, group + 1);
    }
  }
  for (uint64_t group = full; group < started; ++group) {
    std::fill(scheduled + group * kGroup + sizes[group], scheduled + (group + 1) * kGroup,
              abi::FragmentItem{.block = abi::kSpareBlock});
  }
  first_group_ += started;
  return {scheduled, started * kGroup};
}

}  // namespace tachylite::runtime::raster
