#include "runtime/raster/item_scheduler.h"

#include <algorithm>

namespace tachylite::runtime::raster {
namespace {

constexpr uint32_t kGroup = abi::kItemsPerGroup;
static_assert(kGroup == 4);
constexpr abi::FragmentItem kPadding{.block = abi::kSpareBlock};

bool have_distinct_blocks(const abi::FragmentItem* items) {
  const std::array<uint32_t, kGroup> blocks = {items[0].block, items[1].block, items[2].block, items[3].block};
  const auto [a, b, c, d] = blocks;
  // One primitive's blocks rise, so the first test nearly always settles it.
  return (a < b && b < c && c < d) || (a != b && a != c && a != d && b != c && b != d && c != d);
}

}  // namespace

std::span<const abi::FragmentItem> ItemScheduler::schedule(abi::FragmentItem* items, uint32_t count) {
  uint32_t settled = 0;
  while (count - settled >= kGroup && have_distinct_blocks(items + settled)) settled += kGroup;
  return {items, settled + rearrange(items + settled, count - settled)};
}

std::span<const abi::FragmentItem> ItemScheduler::pair_groups(std::span<const abi::FragmentItem> items) {
  paired_.clear();
  while (!items.empty()) {
    const auto is_in_first = [&](const abi::FragmentItem& item) {
      return std::ranges::count(items.first(kGroup), item.block, &abi::FragmentItem::block) != 0;
    };
    const bool pairs = items.size() > kGroup && std::ranges::none_of(items.subspan(kGroup, kGroup), is_in_first);
    const size_t taken = pairs ? 2 * kGroup : kGroup;
    paired_.insert(paired_.end(), items.data(), items.data() + taken);
    paired_.insert(paired_.end(), 2 * kGroup - taken, kPadding);
    items = items.subspan(taken);
  }
  return paired_;
}

uint32_t ItemScheduler::rearrange(abi::FragmentItem* items, uint32_t count) {
  given_.assign(items, items + count);
  if (places_.size() < count) places_.resize(count);
  const abi::FragmentItem* const given = given_.data();
  uint32_t* const places = places_.data();
  const int64_t base = first_place_;

  // An item skips a group only for sharing a block with it, so no group is fuller than the one before: those before
  // `open` are full and all others have room. `sizes` has four bits for each of these, as many as a group has places.
  int64_t open = base;
  uint64_t sizes = 0;
  const auto close_group = [&] {
    abi::FragmentItem* group = items + (open - base);
    std::fill(group + (sizes & 15), group + kGroup, kPadding);
    sizes >>= kGroup;
    open += kGroup;
  };
  for (uint32_t i = 0; i < count; ++i) {
    if (sizes >> 60 != 0) [[unlikely]]
      close_group();
    int64_t& earliest = earliest_[given[i].block];
    const int64_t group = std::max(earliest, open);
    const int64_t shift = group - open;
    earliest = group + kGroup;
    places[i] = static_cast<uint32_t>(group - base + (sizes >> shift & 15));
    sizes += uint64_t{1} << shift;
    const uint64_t filled = sizes & kGroup;
    sizes >>= filled;
    open += static_cast<int64_t>(filled);
  }
  // A loop of its own, or the loads above would wait to learn these stores' addresses.
  for (uint32_t i = 0; i < count; ++i) items[places[i]] = given[i];
  while (sizes != 0) close_group();
  first_place_ = open;
  return static_cast<uint32_t>(open - base);
}

}  // namespace tachylite::runtime::raster
