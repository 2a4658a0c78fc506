#pragma once

#include <cstdint>
#include <span>

#include "runtime/raster/assembly.h"
#include "runtime/raster/bins.h"
#include "runtime/raster/clipper.h"

namespace tachylite::runtime::raster {

/// Culls and clips the shaded primitives of one piece, and lists what is left in the tiles that it may cover.
class Binner {
 public:
  Binner(const Piece& piece, const abi::VertexColumns& columns, const std::byte* records, const TileGrid& grid,
         Bins& bins, FrameMemory& memory);

  void add(std::span<const AssembledPrimitive> primitives);

  /// Those that are not wholly outside one plane.
  uint32_t count_unrejected(std::span<const AssembledPrimitive> primitives) const;

  /// Roughly how many fragment invocations are to come; zero only if no bin was touched.
  uint64_t expected_invocations() const { return expected_invocations_; }

 private:
  /// What a line or point inherits from the triangle that it outlines.
  struct Face {
    bool back_facing = false;
    float depth_offset = 0;
  };

  /// Chooses the layer and viewport that the vertex names. False if there is no such layer.
  bool route(uint32_t provoking_vertex);
  uint32_t provoking_vertex(const AssembledPrimitive& primitive) const;

  void add_filled_triangles(std::span<const AssembledPrimitive> triangles);
  void add_any_triangle(const AssembledPrimitive& triangle);
  void add_line(const AssembledPrimitive& owner, uint32_t from, uint32_t to, const Face& face);
  void add_point(const AssembledPrimitive& owner, uint32_t vertex, const Face& face);

  /// Completes a shape that has its planes and outline.
  void add_shape(Shape& shape, const AssembledPrimitive& owner, const std::array<uint32_t, 3>& vertices,
                 const Face& face);
  template <size_t kCorners>
  void add_to_tiles(const Outline<kCorners>& outline, const Bounds& pixels, BinEntry entry);
  void start_run();

  const abi::ScreenVertex& screen(uint32_t vertex) const {
    return *reinterpret_cast<const abi::ScreenVertex*>(records_ + size_t{vertex} * setup_.record_bytes);
  }
  ShadedVertex shaded(uint32_t vertex) const;
  ClipVolume clip_volume() const { return {setup_.transforms[viewport_index_], setup_.negative_one_to_one}; }

  const Piece& piece_;
  const DrawSetup& setup_;
  const abi::VertexColumns& columns_;
  const std::byte* records_;
  const TileGrid& grid_;
  Bins& bins_;
  FrameMemory& memory_;
  const uint32_t corners_;

  uint32_t layer_index_ = 0;
  uint32_t viewport_index_ = 0;
  /// Both null until something is binned for the layer and viewport.
  const Run* run_ = nullptr;
  Bins::Bin* layer_ = nullptr;
  uint64_t expected_invocations_ = 0;
  uint32_t stipple_counter_ = 0;
  /// The vertex that the last line ended at.
  uint32_t line_end_ = ~0u;
};

/// Lists a clear in the tiles that it touches.
void bin_clear(const Piece& piece, const TileGrid& grid, Bins& bins, FrameMemory& memory);

}  // namespace tachylite::runtime::raster
