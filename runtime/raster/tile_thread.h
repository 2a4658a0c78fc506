#pragma once

#include <cstdint>
#include <vector>

#include "runtime/raster/item_scheduler.h"
#include "runtime/raster/scanner.h"
#include "runtime/raster/tile_buffer.h"

namespace tachylite::runtime::raster {

/// One thread's share of the tile phase.
class TileThread {
 public:
  explicit TileThread(InstructionSet cap) : scanner_(best_instruction_set(cap)) {}

  /// For the caller to fill with the first entry of each geometry thread's list for the next tile.
  std::vector<const BinEntry*>& lists() { return lists_; }
  TileBuffer& buffer() { return buffer_; }

  /// Carries out the lists' commands, in order, in the buffer's open tile. It leaves no list.
  void draw(uint32_t layer, bool multiview, Worker& worker);

 private:
  /// Returns the entry after the run's last.
  const BinEntry* draw_run(const Run& run, const BinEntry* entry, Worker& worker);
  /// Runs the fragment kernel on what the scanner holds.
  void shade(Worker& worker);

  std::vector<const BinEntry*> lists_;
  TileBuffer buffer_;
  Scanner scanner_;
  ItemScheduler scheduler_;
  abi::FragmentBatch batch_;
  /// The latest of the runs whose items the scanner holds.
  const Run* run_ = nullptr;
  std::vector<uint32_t> passed_;
};

}  // namespace tachylite::runtime::raster
