#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/raster/assembly.h"
#include "runtime/raster/bins.h"
#include "runtime/raster/stages.h"

namespace tachylite::runtime::raster {

/// What one thread's share of a geometry phase leaves behind.
struct GeometryResults {
  FrameMemory memory;
  Bins bins{memory};
  std::vector<KernelDemand> fragment_demands;
  std::vector<Capture> captures;
};

/// One piece of a draw on one thread: the steps that every draw shares, whichever stages it has.
struct PieceWork {
  const Piece& piece;
  const Command& command;
  const TileGrid& grid;
  Worker& worker;
  abi::VertexColumns& columns;
  GeometryResults& results;

  /// For vertices that are to be binned, with room for padding.
  std::byte* allocate_records(uint32_t count) const;
  abi::VertexBatch vertex_batch(std::byte* records) const;
  void run(Kernel& kernel, const void* parameters, uint32_t invocations, std::array<uint64_t, 4> words = {}) const {
    kernel.run({address_of(command.resources), address_of(parameters), words, invocations}, worker);
  }

  /// Repeats the last of `count` entries in the index columns, and returns how many there then are.
  uint32_t pad_indices(uint32_t count, bool instances_too) const;
  /// Runs the vertex kernel on what the assembler listed.
  void shade_vertices(const Assembler& assembler, std::byte* records) const;
  /// The records must be the latest allocation, which is taken back if nothing is visible.
  void bin(const std::byte* records, std::span<const AssembledPrimitive> primitives) const;
};

}  // namespace tachylite::runtime::raster
