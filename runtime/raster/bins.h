// Each thread keeps a list for each tile. A thread takes pieces in rising order, so a tile gets its commands back in
// order by merging the threads' lists, and binning needs no lock.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "runtime/raster/assembly.h"
#include "runtime/raster/commands.h"
#include "runtime/raster/frame_memory.h"

namespace tachylite::runtime::raster {

/// What the entries that follow it in a list have in common.
struct Run {
  const Command* command = nullptr;
  /// The piece's.
  uint64_t sequence = 0;
  const std::byte* records = nullptr;
  uint32_t first_primitive_id = 0;
  uint32_t viewport_index = 0;
};

/// A whole triangle, or else a pointer, marked with an ordinal that no triangle has.
class BinEntry {
 public:
  enum Kind : uint16_t { shape = 0xfffc, link, run, end };

  BinEntry() = default;
  explicit BinEntry(AssembledPrimitive triangle) : bits_(std::bit_cast<uint64_t>(triangle)) {}
  BinEntry(Kind kind, const void* pointer) : bits_(uint64_t{kind} << kPointerBits | address_of(pointer)) {}

  bool is_triangle() const { return bits_ >> kPointerBits < shape; }
  bool is(Kind kind) const { return bits_ >> kPointerBits == kind; }
  AssembledPrimitive triangle() const { return std::bit_cast<AssembledPrimitive>(bits_); }
  template <typename T>
  const T* pointer() const {
    return pointer_to<const T>(bits_ & low_bits(kPointerBits));
  }

 private:
  static constexpr unsigned kPointerBits = 48;
  uint64_t bits_;
};

/// One thread's lists. A list is a chain of small blocks, and starts with a run.
class Bins {
 public:
  struct Bin {
    BinEntry* first = nullptr;
    BinEntry* next = nullptr;
    const Run* run = nullptr;
  };

  explicit Bins(FrameMemory& memory) : memory_(memory) {}

  /// Empties the lists. Their memory may have been reset.
  void reset(const TileGrid& grid);
  /// The layer's bins, by TileGrid::index_of.
  Bin* layer(uint32_t layer);

  void start_run(Bin& bin, const Run* run);
  void add(Bin& bin, const Run* run, BinEntry entry) {
    if (bin.run != run) start_run(bin, run);
    append(bin, entry);
  }

  /// Layers from this one on have no entries.
  uint32_t layer_limit() const { return static_cast<uint32_t>(layers_.size()); }
  /// Ends a tile's list and returns its first entry, or null if it is empty.
  const BinEntry* finish(uint32_t layer, uint32_t tile);

 private:
  static constexpr size_t kBlockBytes = FrameMemory::kMaxAlignment;

  void append(Bin& bin, BinEntry entry) {
    *bin.next++ = entry;
    if (address_of(bin.next + 1) % kBlockBytes == 0) chain_block(bin);
  }
  void chain_block(Bin& bin);
  BinEntry* new_block();

  FrameMemory& memory_;
  uint32_t tiles_per_layer_ = 0;
  /// Null for a layer that nothing was drawn in.
  std::vector<Bin*> layers_;
};

}  // namespace tachylite::runtime::raster
