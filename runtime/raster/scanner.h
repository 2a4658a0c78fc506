#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "runtime/raster/bins.h"

namespace tachylite::runtime::raster {

/// The vector instructions to scan with. All give the same items.
enum class InstructionSet { sse2, avx2 };
InstructionSet best_instruction_set();

/// Scan conversion in one tile: it turns bin entries into the primitives and items of a fragment kernel's batch.
class Scanner {
 public:
  explicit Scanner(InstructionSet instructions = best_instruction_set()) : instructions_(instructions) {}

  /// Scans the run's entries, from `entry` on, until they end or the batch is full. Returns where it stopped.
  const BinEntry* scan(const Run& run, const BinEntry* entry, const Bounds& tile);

  bool full() const { return item_count_ >= kItemLimit || primitive_count_ == kPrimitiveLimit; }
  std::span<const abi::FragmentItem> items() const { return {items_.data(), item_count_}; }
  const abi::Primitive* primitives() const { return primitives_.data(); }
  void clear() { item_count_ = primitive_count_ = 0; }

 private:
  template <typename Vectors, uint32_t kSamples>
  friend class ScanLoop;

  /// A batch this small stays in the first-level cache, and is still long beside the cost of a call.
  static constexpr uint32_t kItemLimit = 256;
  static constexpr uint32_t kPrimitiveLimit = 96;

  /// A rectangle in the tile, and the coverage that it and the sample mask allow in each column and row of blocks.
  struct Window {
    Bounds bounds;
    uint32_t sample_mask = 0;
    std::array<uint64_t, abi::kTileColumns> columns{};
    std::array<uint64_t, abi::kTileRows> rows{};

    void set(const Bounds& new_bounds, uint32_t new_sample_mask);
  };

  InstructionSet instructions_;
  Window window_;
  uint32_t item_count_ = 0;
  uint32_t primitive_count_ = 0;
  std::array<abi::FragmentItem, kItemLimit + abi::kTileBlocks> items_;
  /// The last is only the slack that kernels may read.
  std::array<abi::Primitive, kPrimitiveLimit + 1> primitives_;
};

}  // namespace tachylite::runtime::raster
