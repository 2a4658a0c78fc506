// Cuts commands into pieces that threads can take, and turns a piece into lists of vertices and of primitives.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/raster/commands.h"

namespace tachylite::runtime::raster {

/// The most indices in one piece, its instances' together.
inline constexpr uint32_t kMaxPieceIndices = 12288;

/// What a thread takes at once: few enough that a modest draw keeps several busy. Longer pieces shade fewer vertices
/// twice.
inline constexpr uint32_t kChunkIndices = 3072;

/// 1 for points, 2 for lines and 3 for triangles.
uint32_t corner_count(VkPrimitiveTopology topology);

/// Of the primitives that reach the binner.
inline uint32_t drawn_corners(const DrawSetup& setup) {
  return setup.made_corners != 0 ? setup.made_corners : corner_count(setup.topology);
}

/// How many of a draw's instances share a piece.
uint32_t instances_per_piece(const Draw& draw, uint32_t weight = 1);

/// How far assembly has come in one instance of a draw. Positions count indices from the draw's first.
struct StripCursor {
  uint32_t position = 0;
  uint32_t strip_start = 0;
  uint32_t primitive_id = 0;
};

/// A clear, or the primitives that a range of indices completes, in some instances and one view.
struct Piece {
  const Command* command = nullptr;
  /// Rises in the order of drawing.
  uint64_t sequence = 0;
  uint32_t view = 0;
  /// From the draw's first instance.
  uint32_t first_instance = 0;
  uint32_t instance_count = 1;
  StripCursor start;
  uint32_t end = 0;
};

/// Its indices, less those that restart a strip.
uint64_t count_vertices(const Piece& piece);

/// Hands out pieces in order. Where the cuts fall depends on the commands alone.
class PieceSource {
 public:
  PieceSource(std::span<const Command> commands, uint32_t view_mask);

  bool done() const { return commands_.empty(); }
  /// Replaces `chunk` with enough pieces to be worth a thread's while.
  void take(std::vector<Piece>& chunk);

 private:
  Piece next();

  std::span<const Command> commands_;
  uint32_t view_mask_;
  uint32_t views_left_;
  uint32_t instance_ = 0;
  StripCursor cursor_;
  uint64_t sequence_ = 0;
};

/// Its vertices are positions in the piece's vertex list. A triangle's provoking vertex is its first.
struct AssembledPrimitive {
  std::array<uint16_t, 3> vertices;
  /// Its id, less that of the piece's first.
  uint16_t ordinal;
};

/// One thread's input assembly.
class Assembler {
 public:
  /// Fills the index columns, each repeated index only once as far as a small table remembers.
  void assemble(const Piece& piece, abi::VertexColumns& columns);

  /// Must be called before commands, or the indices that they point to, change.
  void forget() { last_ = {}; }

  uint32_t vertex_count() const { return vertex_count_; }
  uint32_t primitive_count() const { return primitive_count_; }
  /// For a draw whose vertex kernel feeds the binner.
  std::span<const AssembledPrimitive> primitives() const { return {primitives_.data(), primitive_count_}; }

  // For a draw with Stages: each primitive's vertices, in the order that Vulkan gives them, and its id.
  uint32_t corner_count() const { return corner_count_; }
  std::span<const uint32_t> corners() const { return corners_; }
  std::span<const uint32_t> ids() const { return ids_; }

 private:
  void add_strip(const Command& command, uint32_t strip_start, uint32_t first, uint32_t count, uint32_t* list);
  void add_whole_strip(const Command& command, uint32_t strip_start, uint32_t first, uint32_t count, uint32_t* list);
  void add_vertices(const Command& command, uint32_t position, uint32_t count, uint32_t* list, uint16_t* slots);
  void repeat_for_instances(const Piece& piece, abi::VertexColumns& columns);

  uint32_t vertex_count_ = 0;
  uint32_t primitive_count_ = 0;
  /// The piece that the lists are of, if the next one could use them again.
  Piece last_;
  /// By an index's low bits: the index, then its place in the list plus `list_start_`, which rises from piece to piece
  /// so that old entries need no clearing.
  std::array<uint64_t, 2048> recent_{};
  uint32_t list_start_ = 0;
  std::array<uint16_t, abi::kMaxBatchVertices> slots_;
  std::array<uint32_t, abi::kMaxBatchVertices> indices_;
  std::array<AssembledPrimitive, kMaxPieceIndices> primitives_;
  uint32_t corner_count_ = 1;
  std::vector<uint32_t> corners_;
  std::vector<uint32_t> ids_;
};

}  // namespace tachylite::runtime::raster
