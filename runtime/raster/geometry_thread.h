#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/raster/assembly.h"
#include "runtime/raster/bins.h"

namespace tachylite::runtime::raster {

/// A job that is coming for a kernel.
struct KernelDemand {
  Kernel* kernel;
  uint64_t invocations;
};

/// Adds to the list's last job where that is for the same kernel.
void add_demand(std::vector<KernelDemand>& demands, Kernel* kernel, uint64_t invocations);

/// One thread's share of the geometry phase, and what that leaves for the tile phase.
class GeometryThread {
 public:
  /// Forgets the last phase's results.
  void reset(const TileGrid& grid);

  /// Assembles, shades and bins.
  void process(const Piece& piece, const TileGrid& grid, Worker& worker);

  size_t used_bytes() const { return memory_.used_bytes(); }
  Bins& bins() { return bins_; }
  std::span<const KernelDemand> fragment_demands() const { return fragment_demands_; }

 private:
  /// Returns the vertices' records.
  std::byte* shade(const Piece& piece, Worker& worker);

  FrameMemory memory_;
  Bins bins_{memory_};
  std::vector<KernelDemand> fragment_demands_;
  Assembler assembler_;
  abi::VertexColumns columns_;
};

}  // namespace tachylite::runtime::raster
