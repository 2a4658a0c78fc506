#include "runtime/raster/geometry_thread.h"

#include "runtime/raster/binner.h"

namespace tachylite::runtime::raster {

void GeometryThread::reset(const TileGrid& grid) {
  results_.memory.reset();
  results_.bins.reset(grid);
  results_.fragment_demands.clear();
  results_.captures.clear();
  assembler_.forget();
}

void GeometryThread::process(const Piece& piece, const TileGrid& grid, Worker& worker) {
  const Command& command = *piece.command;
  if (command.clear != nullptr) return bin_clear(piece, grid, results_.bins, results_.memory);
  worker.work = command.work;
  const PieceWork work{piece, command, grid, worker, columns_, results_};
  if (command.vertex_kernel == nullptr) {
    assembler_.forget();
    return stage_runner().run_meshes(work);
  }

  assembler_.assemble(piece, columns_);
  const Counters& counters = *command.counters;
  if (counters.statistics != nullptr) {
    counters.add(VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT, count_vertices(piece));
    counters.add(VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT, assembler_.primitive_count());
  }
  if (assembler_.vertex_count() == 0) return;
  if (command.stages != nullptr) return stage_runner().run(work, assembler_);

  std::byte* records = work.allocate_records(assembler_.vertex_count());
  work.shade_vertices(assembler_, records);
  Counters::add(counters.generated[0], assembler_.primitive_count());
  work.bin(records, assembler_.primitives());
}

StageRunner& GeometryThread::stage_runner() {
  if (!stage_runner_) stage_runner_ = std::make_unique_for_overwrite<StageRunner>();
  return *stage_runner_;
}

}  // namespace tachylite::runtime::raster
