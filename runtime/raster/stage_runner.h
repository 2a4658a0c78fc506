#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hw/abi/raster_stages.h"
#include "runtime/raster/piece_work.h"
#include "runtime/raster/tessellator.h"

namespace tachylite::runtime::raster {

/// One thread's way through the stages between the input assembler and the binner. Each stage works on a batch small
/// enough to stay in the cache, and hands it on before it takes the next.
class StageRunner {
 public:
  /// The assembler holds the piece's vertices and corners.
  void run(const PieceWork& work, const Assembler& assembler);
  /// The piece is a range of task or mesh workgroups.
  void run_meshes(const PieceWork& work);

 private:
  /// Memory for a batch's records, which holds nothing from one batch to the next.
  class Buffer {
   public:
    std::byte* reserve(size_t size_bytes);
    /// For records that a shader may leave unwritten: they must not show what the thread did before.
    std::byte* zeros(size_t size_bytes);

   private:
    struct alignas(64) CacheLine {
      std::array<std::byte, 64> bytes;
    };
    std::vector<CacheLine> lines_;
  };

  /// The primitives that a stage hands on.
  struct Batch {
    const std::byte* records = nullptr;
    uint32_t vertex_count = 0;
    /// Which vertices each primitive has, in the order that Vulkan gives them.
    std::span<const uint32_t> corners;
    uint32_t corner_count = 1;
    /// Empty where no later stage needs them.
    std::span<const uint32_t> ids;

    uint32_t primitive_count() const { return static_cast<uint32_t>(corners.size() / corner_count); }
  };

  void tessellate(const PieceWork& work, const Batch& patches);
  /// Adds a patch's points and primitives to those that wait for the evaluation shader.
  void add_patch(const Stages& stages, const TessellatedPatch& pattern, uint32_t patch, uint32_t id);
  void evaluate(const PieceWork& work, abi::StageBatch parameters);

  /// After the vertex or the evaluation shader.
  void hand_on(const PieceWork& work, const Batch& batch);
  void run_geometry(const PieceWork& work, const Batch& input);
  /// Lists the vertices and the primitives that the invocations made on one stream, which is their `rank`th.
  Batch assemble_strips(const PieceWork& work, const std::byte* records, uint32_t invocations, uint32_t rank);

  void run_mesh(const PieceWork& work, const std::array<uint32_t, 3>& count, uint32_t number, const std::byte* payload);

  /// Captures and draws the last stage's output. The `vertex_index` column says which record each vertex is.
  void finish(const PieceWork& work, const Batch& batch, uint32_t stream, const std::byte* primitive_records = nullptr);
  void bin(const PieceWork& work, const Batch& batch, const std::byte* records);

  Buffer vertices_;
  Buffer control_vertices_;
  Buffer patches_;
  Buffer evaluated_;
  Buffer emitted_;
  Buffer payload_;

  Tessellator tessellator_;
  abi::DomainPoints points_;
  uint32_t point_count_ = 0;
  uint32_t distinct_points_ = 0;
  std::vector<uint32_t> tessellated_corners_;
  std::vector<uint32_t> tessellated_ids_;

  std::vector<uint32_t> emitted_counts_;
  std::array<uint32_t, size_t{3} * kMaxPieceIndices> emitted_corners_;
  std::vector<AssembledPrimitive> primitives_;
};

}  // namespace tachylite::runtime::raster
