#include "runtime/raster/pipeline.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <utility>

namespace tachylite::runtime::raster {
namespace {

/// Vertex records and bins. A phase ends with the chunks that are under way when this is passed.
constexpr size_t kBudgetBytes = size_t{24} << 20;

}  // namespace

Pipeline::Pipeline(Engine& engine)
    : engine_(engine), geometry_threads_(engine.thread_count()), tile_threads_(engine.thread_count()) {}

void Pipeline::begin(const PassTargets& targets) {
  targets_ = &targets;
  awaits_clear_.assign(targets.cleared != 0 ? size_t{targets.grid.tiles_per_layer()} * targets.grid.layer_count : 0, 1);
}

void Pipeline::execute(std::span<const Command> commands, Completion completion) {
  const uint32_t views = std::max(std::popcount(targets_->grid.view_mask), 1);
  std::vector<KernelDemand> demands;
  uint64_t indices = 0;
  for (const Command& command : commands) {
    if (command.clear != nullptr) continue;
    const uint64_t count = uint64_t{command.draw.count} * command.draw.instance_count * views;
    // A mesh has about six indices for each vertex.
    if (command.vertex_kernel != nullptr) {
      add_demand(demands, command.vertex_kernel, (command.draw.indexed ? count / 4 : count) + abi::kVertexPadding);
    }
    if (command.stages != nullptr) add_demands(demands, command, count);
    indices += count * command.weight + abi::kVertexPadding;
  }
  announce(demands);

  constexpr uint64_t kIndicesWorthAThread = 2048;
  const auto threads =
      static_cast<uint32_t>(std::min<uint64_t>(indices / kIndicesWorthAThread + 1, engine_.thread_count()));
  PieceSource pieces(commands, targets_->grid.view_mask);
  do {
    run_geometry_phase(pieces, threads);
    demands.clear();
    std::vector<Capture> captures;
    for (const auto& thread : geometry_threads_) {
      if (!thread) continue;
      std::ranges::copy(thread->results().fragment_demands, std::back_inserter(demands));
      std::ranges::copy(thread->results().captures, std::back_inserter(captures));
    }
    if (!captures.empty()) write_captures(captures, engine_);
    announce(demands);
    run_tile_phase(pieces.done() ? completion : Completion::commands);
  } while (!pieces.done());
}

/// Tells each kernel its whole job at once, so that many small draws count as the large job that they are.
void Pipeline::announce(std::vector<KernelDemand>& demands) {
  std::ranges::sort(demands, {}, &KernelDemand::kernel);
  std::vector<KernelDemand> totals;
  for (const KernelDemand& demand : demands) add_demand(totals, demand.kernel, demand.invocations);
  engine_.parallel_for(static_cast<uint32_t>(totals.size()),
                       [&](uint32_t index, Worker&) { totals[index].kernel->expect(totals[index].invocations); });
}

void Pipeline::run_geometry_phase(PieceSource& pieces, uint32_t thread_count) {
  const TileGrid& grid = targets_->grid;
  for (const auto& thread : geometry_threads_) {
    if (thread) thread->reset(grid);
  }
  if (pieces.done()) return;

  std::mutex mutex;
  std::atomic<size_t> used_bytes = 0;
  engine_.parallel_for(thread_count, [&](uint32_t, Worker& worker) {
    std::unique_ptr<GeometryThread>& thread = geometry_threads_[worker.slot()];
    if (!thread) {
      thread = std::make_unique_for_overwrite<GeometryThread>();
      thread->reset(grid);
    }
    std::vector<Piece> chunk;
    while (used_bytes < kBudgetBytes) {
      {
        const std::lock_guard lock(mutex);
        pieces.take(chunk);
      }
      if (chunk.empty()) return;
      const size_t used_before = thread->results().memory.used_bytes();
      for (const Piece& piece : chunk) thread->process(piece, grid, worker);
      used_bytes += thread->results().memory.used_bytes() - used_before;
    }
  });
}

void Pipeline::run_tile_phase(Completion completion) {
  const TileGrid& grid = targets_->grid;
  const bool clears = completion != Completion::commands && !awaits_clear_.empty();
  const bool resolves = completion == Completion::pass && targets_->resolved != 0;
  uint32_t layers = clears || resolves ? grid.layer_count : 0;
  for (const auto& thread : geometry_threads_) {
    if (thread) layers = std::max(layers, thread->results().bins.layer_limit());
  }
  const uint32_t tiles = grid.tiles_per_layer();
  engine_.parallel_for(layers * tiles, [&](uint32_t index, Worker& worker) {
    render_tile(index / tiles, index % tiles, completion, worker);
  });
  if (clears) awaits_clear_.clear();
}

void Pipeline::render_tile(uint32_t layer, uint32_t tile, Completion completion, Worker& worker) {
  const TileGrid& grid = targets_->grid;
  if (!grid.has_layer(layer)) return;
  std::unique_ptr<TileThread>& thread = tile_threads_[worker.slot()];
  if (!thread) thread = std::make_unique<TileThread>(worker.device().settings().instruction_set_cap);

  thread->lists().clear();
  for (const auto& source : geometry_threads_) {
    const BinEntry* list = source ? source->results().bins.finish(layer, tile) : nullptr;
    if (list != nullptr) thread->lists().push_back(list);
  }
  if (thread->lists().empty() && completion == Completion::commands) return;

  const bool clears =
      !awaits_clear_.empty() && std::exchange(awaits_clear_[size_t{layer} * grid.tiles_per_layer() + tile], 0) != 0;
  const auto columns = static_cast<uint32_t>(grid.tiles.width());
  TileBuffer& buffer = thread->buffer();
  buffer.open(*targets_, grid.tiles.x0 + tile % columns, grid.tiles.y0 + tile / columns, layer,
              clears ? targets_->cleared : 0);
  thread->draw(layer, grid.view_mask != 0, worker);
  completion == Completion::pass ? buffer.finish(worker) : buffer.store();
}

}  // namespace tachylite::runtime::raster
