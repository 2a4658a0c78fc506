// Setup and scan conversion of eight small triangles at once, with AVX2. It gives the bits that triangle_setup.h does.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/raster/scanner.h"

namespace tachylite::runtime::raster {

template <uint32_t kSamples>
class TriangleGroup {
 public:
  /// Takes the triangles that start at `entries`, up to eight, and writes the small ones to the batch's next rows.
  [[gnu::target("avx2,bmi,bmi2")]] TriangleGroup(const Run& run, const BinEntry* entries, const Bounds& tile,
                                                 const Bounds& window, ScanBatch& batch);

  uint32_t size() const { return size_; }

  /// Adds the items of the triangles from `first` up to the next one that is not small, and returns that one's number.
  [[gnu::target("avx2,bmi,bmi2")]] uint32_t scan_small(uint32_t first, const ScanWindow& window,
                                                       ScanBatch& batch) const;

 private:
  struct alignas(32) Lanes : std::array<uint32_t, 8> {};

  /// For each edge, its steps in x and y as 16-bit halves, and its value at each sample of the tile's first pixel.
  std::array<Lanes, 3> steps_;
  std::array<std::array<Lanes, kSamples>, 3> starts_;
  /// The blocks to test: the first, as x | y << 16 in pixels, how many in a row, and how many in all.
  Lanes first_block_;
  Lanes columns_;
  Lanes block_count_;
  uint32_t size_;
  uint32_t small_mask_;
  uint32_t first_primitive_;
};

}  // namespace tachylite::runtime::raster
