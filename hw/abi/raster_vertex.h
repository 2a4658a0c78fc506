// What a vertex kernel reads and writes. Its parameters are one VertexBatch.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "hw/abi/raster_limits.h"

namespace tachylite::abi {

inline constexpr uint32_t kMaxVaryingLocations = 32;
inline constexpr uint32_t kMaxBatchVertices = 12352;
/// Batches are padded to a multiple of this, unless the shader has side effects.
inline constexpr uint32_t kVertexPadding = 16;

/// Snapped positions lie in this range of pixels, which keeps edge functions within 32 bits over a tile.
inline constexpr float kGuardBandMin = -7000;
inline constexpr float kGuardBandMax = kMaxFramebufferSize + 7000;

/// A vertex's clip code: the planes that it is outside of.
enum ClipCode : uint32_t {
  kClipLeft = 1 << 0,
  kClipRight = 1 << 1,
  kClipTop = 1 << 2,
  kClipBottom = 1 << 3,
  kClipNear = 1 << 4,
  kClipFar = 1 << 5,
  /// Its ScreenVertex means nothing: it is outside the guard band, behind the eye or not a number. Not being one
  /// plane, this alone cannot reject a primitive.
  kClipGuardBand = 1 << 6,
  /// The first of one bit for each clip distance, then each cull distance.
  kClipFirstDistance = 1 << 8,
};

/// How a vertex's record starts. Its varyings follow.
struct ScreenVertex {
  int32_t x_subpixels;
  int32_t y_subpixels;
  float z;
  float inverse_w;
};

/// The 32-bit values that go from vertices to fragments, packed in this order.
struct Varyings {
  /// For each location, a mask of its components.
  std::array<uint8_t, kMaxVaryingLocations> components{};
  uint8_t clip_distances = 0;
  uint8_t cull_distances = 0;
  /// A shader, and not the input assembler, numbers the primitives.
  bool primitive_id = false;

  /// Offsets are from the start of the record.
  uint32_t offset_bytes(uint32_t location, uint32_t component) const {
    uint32_t words = component == 0 ? 0 : std::popcount(components[location] & ((1u << component) - 1));
    for (uint32_t before = 0; before < location; ++before) words += std::popcount(components[before]);
    return sizeof(ScreenVertex) + words * 4;
  }
  uint32_t clip_offset_bytes() const { return offset_bytes(kMaxVaryingLocations, 0); }
  uint32_t cull_offset_bytes() const { return clip_offset_bytes() + clip_distances * 4; }
  uint32_t primitive_id_offset_bytes() const { return cull_offset_bytes() + cull_distances * 4; }
  uint32_t record_bytes() const { return (primitive_id_offset_bytes() + (primitive_id ? 4 : 0) + 15) & ~15u; }
};

/// Where one attribute's elements lie.
struct AttributeStream {
  /// Of the first element. It is readable even if there is none.
  uint64_t address = 0;
  uint32_t stride_bytes = 0;
  /// Those that lie whole in the buffer, at offsets that fit in 32 bits. Any other reads as zero.
  uint32_t element_count = 0;
  uint32_t divisor = 1;
};

/// Framebuffer coordinate = normalised device coordinate * scale + offset.
struct ViewportTransform {
  std::array<float, 3> scale{};
  std::array<float, 3> offset{};
};

/// What is known of each vertex of a batch only until its primitives are binned.
struct alignas(64) VertexColumns {
  template <typename T>
  using Column = std::array<T, kMaxBatchVertices>;

  // Read by the kernel.
  Column<uint32_t> vertex_index;
  Column<uint32_t> instance_index;

  // Written by the kernel; the last three only where they apply.
  Column<uint32_t> clip_code;
  std::array<Column<float>, 4> position;
  Column<float> point_size;
  Column<uint32_t> layer;
  Column<uint32_t> viewport_index;
};

struct VertexBatch {
  /// The address of the VertexColumns.
  uint64_t columns = 0;
  /// Where the first invocation's record goes.
  uint64_t records = 0;
  /// The address of one AttributeStream for each location that has a format, in order.
  uint64_t streams = 0;
  /// The address of the ViewportTransforms.
  uint64_t viewports = 0;
  uint32_t last_viewport = 0;
  /// Unless each invocation has its own.
  uint32_t instance_index = 0;
  uint32_t base_vertex = 0;
  uint32_t base_instance = 0;
  uint32_t draw_index = 0;
  uint32_t view_index = 0;
};

}  // namespace tachylite::abi
