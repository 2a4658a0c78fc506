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
  /// The result is padded to whole groups, and valid until the next call.
  std::span<const abi::FragmentItem> schedule(std::span<const abi::FragmentItem> items);

 private:
  std::vector<abi::FragmentItem> scheduled_;
  /// For each group, its items so far.
  std::vector<uint8_t> sizes_;
  /// For each block, the first group that may hold it. Groups are numbered on from call to call, to save clearing this.
  std::array<uint64_t, abi::kTileBlocks> earliest_{};
  uint64_t first_group_ = 0;
};

}  // namespace tachylite::runtime::raster
