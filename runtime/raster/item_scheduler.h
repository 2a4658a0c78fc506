#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "hw/abi/raster_fragment.h"

namespace tachylite::runtime::raster {

/// Sorts items into the groups that a kernel runs at once. Neighbouring triangles often share a block; an item for a
/// block that its group already has moves to a later group, and items that follow fill the gap. Each block's items
/// keep their order.
class ItemScheduler {
 public:
  /// Rearranges the first `count` items and pads them to whole groups. There must be room for a group for each.
  std::span<const abi::FragmentItem> schedule(abi::FragmentItem* items, uint32_t count);
  /// For subgroups that span two groups: pads scheduled items so that no block is in such a pair twice.
  std::span<const abi::FragmentItem> pair_groups(std::span<const abi::FragmentItem> items);

 private:
  /// Returns the new count.
  uint32_t rearrange(abi::FragmentItem* items, uint32_t count);

  std::vector<abi::FragmentItem> given_;
  std::vector<abi::FragmentItem> paired_;
  std::vector<uint32_t> places_;
  /// For each block, the first place that may hold it. Places are numbered on from call to call, to save clearing this.
  std::array<int64_t, abi::kTileBlocks> earliest_{};
  int64_t first_place_ = 0;
};

}  // namespace tachylite::runtime::raster
