// What a fragment kernel reads and writes. Its parameters are one FragmentBatch, and it runs kBlockPixels invocations
// for each of the batch's items.
#pragma once

#include <array>
#include <cstdint>

#include "hw/abi/raster_limits.h"

namespace tachylite::abi {

/// A block is two quads side by side. Its pixels are numbered   0 1 4 5
///                                                              2 3 6 7
inline constexpr uint32_t kBlockWidth = 4;
inline constexpr uint32_t kBlockHeight = 2;
inline constexpr uint32_t kBlockPixels = kBlockWidth * kBlockHeight;
constexpr uint32_t x_in_block(uint32_t pixel) { return (pixel & 1) | (pixel >> 1 & 2); }
constexpr uint32_t y_in_block(uint32_t pixel) { return pixel >> 1 & 1; }

/// A tile is rows of blocks.
inline constexpr uint32_t kTileSizeLog2 = 6;
inline constexpr uint32_t kTileSize = 1 << kTileSizeLog2;
inline constexpr uint32_t kTileColumns = kTileSize / kBlockWidth;
inline constexpr uint32_t kTileRows = kTileSize / kBlockHeight;
inline constexpr uint32_t kTileBlocks = kTileColumns * kTileRows;
/// The block after the last, which items that are only padding point to.
inline constexpr uint32_t kSpareBlock = kTileBlocks;

/// In a tile, an attachment keeps its format but is split into planes, one for each 32-bit word of each sample, in
/// that order. A texel narrower than a word is widened with zeros. So a block is one whole vector in every plane.
inline constexpr uint32_t kBlockBytes = kBlockPixels * 4;
inline constexpr uint32_t kTilePlaneBytes = (kTileBlocks + 2) * kBlockBytes;

/// Attachments are numbered colours first.
inline constexpr uint32_t kDepthAttachment = kMaxColorAttachments;
inline constexpr uint32_t kStencilAttachment = kDepthAttachment + 1;
inline constexpr uint32_t kAttachmentCount = kStencilAttachment + 1;

/// In sixteenths of a pixel from its top left corner.
struct SampleLocation {
  uint8_t x;
  uint8_t y;
};

/// Vulkan's standard locations. Those for n samples start at index n - 1.
inline constexpr std::array<SampleLocation, 2 * kMaxSamples - 1> kSampleLocations = {{
    {8, 8},  //
    {12, 12},
    {4, 4},  //
    {6, 2},
    {14, 6},
    {2, 10},
    {10, 14},  //
    {9, 5},
    {7, 11},
    {13, 9},
    {5, 3},
    {3, 13},
    {1, 7},
    {11, 15},
    {15, 1}  //
}};
constexpr SampleLocation sample_location(uint32_t samples, uint32_t sample) {
  return kSampleLocations[samples - 1 + sample];
}

/// The quantities that are linear in the framebuffer's x and y.
enum Plane : uint32_t {
  kPlaneDepth,
  kPlaneInverseW,
  /// The barycentric weights of the second and third vertex, over w. For a point they are its coordinates instead.
  kPlaneWeight1,
  kPlaneWeight2,
};
inline constexpr uint32_t kPlaneCount = 4;
inline constexpr uint32_t kMaxBatchPrimitives = 112;

/// A batch's points, lines, triangles and pieces of clipped ones, in columns so that eight can be set up at once.
/// Weights refer to the vertices that the shader made, so neither clipping nor setup touches a varying.
struct alignas(64) Primitives {
  template <typename T>
  using Column = std::array<T, kMaxBatchPrimitives>;

  /// The addresses of vertex records. A line or point repeats its first.
  std::array<Column<uint64_t>, 3> vertices;
  Column<uint64_t> provoking_vertex;
  /// By Plane.
  std::array<Column<float>, kPlaneCount> at_origin;
  std::array<Column<float>, kPlaneCount> per_x;
  std::array<Column<float>, kPlaneCount> per_y;
  /// In pixels.
  Column<float> origin_x;
  Column<float> origin_y;
  Column<uint32_t> id;
  Column<uint32_t> back_facing;
  /// Only of lines, which start at their origin: how much each pixel in x and in y adds to the distance along one.
  Column<float> along_per_x;
  Column<float> along_per_y;
  Column<float> length;
  /// What the stipple counter has reached at the origin.
  Column<float> stipple_start;
};

/// The part of one primitive that lies in one block.
struct alignas(16) FragmentItem {
  uint32_t block;
  uint32_t primitive;
  /// Bit (sample * kBlockPixels + pixel).
  uint64_t coverage;
};

/// Items come in groups of this many, which may run at the same time: no block but the spare one is in a group twice.
inline constexpr uint32_t kItemsPerGroup = 4;

struct StencilValues {
  uint32_t compare_mask = 0;
  uint32_t write_mask = 0;
  uint32_t reference = 0;
};

/// The state that changes without a new kernel.
struct FragmentConstants {
  std::array<float, 4> blend{};
  float min_depth_bounds = 0;
  float max_depth_bounds = 0;
  /// Front, then back.
  std::array<StencilValues, 2> stencil{};
  float line_width = 1;
  float stipple_factor = 1;
  uint32_t stipple_pattern = 0;
};

struct FragmentBatch {
  uint64_t items = 0;
  uint64_t primitives = 0;
  /// The address of each attachment's first plane.
  std::array<uint64_t, kAttachmentCount> attachments{};
  /// Where a kernel that counts adds how many of each invocation's samples passed, in a word for each.
  uint64_t passed = 0;
  /// Of the tile's corner, in pixels.
  float tile_x = 0;
  float tile_y = 0;
  /// What depth is clamped to.
  float min_depth = 0;
  float max_depth = 0;
  uint32_t layer = 0;
  uint32_t view_index = 0;
  uint32_t viewport_index = 0;
  /// A kernel that shades each sample is called once for each.
  uint32_t sample = 0;
  FragmentConstants constants;
};

}  // namespace tachylite::abi
