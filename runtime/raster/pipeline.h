#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/device.h"
#include "runtime/raster/geometry_thread.h"
#include "runtime/raster/tile_thread.h"

namespace tachylite::runtime::raster {

/// How far memory must be brought up to date, beyond what the commands change.
enum class Completion { commands, load_operations, pass };

/// Carries out a pass's commands: a geometry phase fills the bins up to a fixed budget, a tile phase empties them, and
/// the two take turns until no command is left.
class Pipeline {
 public:
  explicit Pipeline(Engine& engine);

  /// The targets must last until the pass is complete.
  void begin(const PassTargets& targets);
  void execute(std::span<const Command> commands, Completion completion);

 private:
  void announce(std::vector<KernelDemand>& demands);
  void run_geometry_phase(PieceSource& pieces, uint32_t thread_count);
  void run_tile_phase(Completion completion);
  void render_tile(uint32_t layer, uint32_t tile, Completion completion, Worker& worker);

  Engine& engine_;
  const PassTargets* targets_ = nullptr;
  /// Each made when its thread first needs it.
  std::vector<std::unique_ptr<GeometryThread>> geometry_threads_;
  std::vector<std::unique_ptr<TileThread>> tile_threads_;
  /// For each tile of each layer, whether the pass's clears are still to be done there. Empty once none is.
  std::vector<uint8_t> awaits_clear_;
};

}  // namespace tachylite::runtime::raster
