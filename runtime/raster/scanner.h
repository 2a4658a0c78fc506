#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/instruction_set.h"
#include "runtime/raster/bins.h"

namespace tachylite::runtime::raster {

/// A rectangle in the tile, and the coverage that it and the sample mask allow in each column and row of blocks.
struct ScanWindow {
  Bounds bounds;
  uint32_t sample_mask = 0;
  std::array<uint64_t, abi::kTileColumns> columns{};
  std::array<uint64_t, abi::kTileRows> rows{};

  void set(const Bounds& new_bounds, uint32_t new_sample_mask);
};

/// The primitives and items of a fragment kernel's batch, as they gather.
struct ScanBatch {
  /// A batch this small stays in the first-level cache, and is still long beside the cost of a call.
  static constexpr uint32_t kItemLimit = 256;
  /// Whatever is under way at the limit is finished.
  static constexpr uint32_t kItemOverrun = 3 * abi::kTileBlocks;
  static constexpr uint32_t kPrimitiveOverrun = 8;

  bool full() const {
    return item_count >= kItemLimit || primitive_count + kPrimitiveOverrun > abi::kMaxBatchPrimitives;
  }

  abi::Primitives primitives;
  uint32_t item_count = 0;
  uint32_t primitive_count = 0;
  /// With the room that the scheduler needs.
  std::array<abi::FragmentItem, size_t{kItemLimit + kItemOverrun} * abi::kItemsPerGroup> items;
};

/// Scan conversion in one tile: it turns bin entries into a batch.
class Scanner {
 public:
  explicit Scanner(InstructionSet instructions) : instructions_(instructions) {}

  /// Scans the run's entries, from `entry` on, until they end or the batch is full. Returns where it stopped.
  const BinEntry* scan(const Run& run, const BinEntry* entry, const Bounds& tile);

  bool full() const { return batch_.full(); }
  std::span<abi::FragmentItem> items() { return {batch_.items.data(), batch_.item_count}; }
  const abi::Primitives& primitives() const { return batch_.primitives; }
  void clear() { batch_.item_count = batch_.primitive_count = 0; }

 private:
  ScanBatch batch_;
  ScanWindow window_;
  InstructionSet instructions_;
};

}  // namespace tachylite::runtime::raster
