// What a stage before the rasteriser does with its outputs.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "compiler/ir/shader_info.h"
#include "hw/abi/raster_vertex.h"

namespace tachylite::library {

/// The words that a record keeps, packed in order.
struct RecordLayout {
  ir::RecordMasks masks{};

  bool has(uint32_t word) const { return (masks[word / 4] >> word % 4 & 1) != 0; }
  void add(uint32_t first_word, uint32_t count = 1) {
    for (uint32_t word = first_word; word < first_word + count; ++word) masks[word / 4] |= 1 << word % 4;
  }
  void add(const ir::RecordMasks& more) {
    for (size_t i = 0; i < masks.size(); ++i) masks[i] |= more[i];
  }

  uint32_t offset_bytes(uint32_t word) const {
    uint32_t before = word % 4 == 0 ? 0 : std::popcount(masks[word / 4] & ((1u << word % 4) - 1));
    for (uint32_t i = 0; i < word / 4; ++i) before += std::popcount(masks[i]);
    return before * 4;
  }
  uint32_t size_bytes() const { return (offset_bytes(ir::kRecordWords) + 15) & ~15u; }
};

/// What the rasteriser takes of each vertex.
struct RasterOutputs {
  abi::Varyings varyings;
  /// Those that the shader has. Unlike the varyings' counts, they go into the clip code.
  uint8_t clip_distances = 0;
  uint8_t cull_distances = 0;
  bool point_size = false;
  bool layer = false;
  bool viewport_index = false;
  bool negative_one_to_one = false;
};

struct OutputState {
  /// Vertices go straight to the rasteriser. Otherwise they go into records, which may be empty.
  bool to_rasterizer = true;
  RasterOutputs raster;
  RecordLayout record;
};

}  // namespace tachylite::library
