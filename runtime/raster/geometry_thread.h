#pragma once

#include <memory>

#include "runtime/raster/piece_work.h"
#include "runtime/raster/stage_runner.h"

namespace tachylite::runtime::raster {

/// One thread's share of the geometry phase.
class GeometryThread {
 public:
  /// Forgets the last phase's results.
  void reset(const TileGrid& grid);

  /// Assembles, shades and bins.
  void process(const Piece& piece, const TileGrid& grid, Worker& worker);

  GeometryResults& results() { return results_; }

 private:
  StageRunner& stage_runner();

  GeometryResults results_;
  Assembler assembler_;
  abi::VertexColumns columns_;
  /// Made on first use, as most programs have only vertex shaders.
  std::unique_ptr<StageRunner> stage_runner_;
};

}  // namespace tachylite::runtime::raster
