// Moves texels between an image's rows and a tile's planes, which hold one 32-bit word of each in blocks of two quads.
#pragma once

#include <cstddef>

#include "hw/abi/format.h"
#include "runtime/raster/bounds.h"

namespace tachylite::runtime::raster {

/// One sample of one attachment.
struct TileTransfer {
  /// The first pixel of `area`.
  std::byte* rows;
  size_t row_pitch_bytes;
  std::byte* planes;
  /// From the tile's corner.
  Bounds area;
};

void load_planes(const TileTransfer& transfer, const abi::Format& format);
void store_planes(const TileTransfer& transfer, const abi::Format& format);
/// Stores past the caches, which saves reading each line first. It takes rows that are whole cache lines.
void stream_planes(const TileTransfer& transfer, const abi::Format& format);
bool can_stream(const TileTransfer& transfer, const abi::Format& format);
void fill_plane(std::byte* plane, Bounds area, uint32_t word);

}  // namespace tachylite::runtime::raster
