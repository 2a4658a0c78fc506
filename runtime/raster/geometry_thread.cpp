#include "runtime/raster/geometry_thread.h"

#include <algorithm>

#include "runtime/raster/binner.h"

namespace tachylite::runtime::raster {

void add_demand(std::vector<KernelDemand>& demands, Kernel* kernel, uint64_t invocations) {
  if (demands.empty() || demands.back().kernel != kernel) demands.push_back({kernel, 0});
  demands.back().invocations += invocations;
}

void GeometryThread::reset(const TileGrid& grid) {
  memory_.reset();
  bins_.reset(grid);
  assembler_.forget();
  fragment_demands_.clear();
}

void GeometryThread::process(const Piece& piece, const TileGrid& grid, Worker& worker) {
  const Command& command = *piece.command;
  if (command.clear != nullptr) {
    bin_clear(piece, grid, bins_, memory_);
    return;
  }
  assembler_.assemble(piece, columns_);
  if (assembler_.vertex_count() == 0) return;
  const std::byte* records = shade(piece, worker);

  // Stages that make new primitives, or capture them, belong here: the binner takes any records and primitives.
  Binner binner(piece, columns_, records, grid, bins_, memory_);
  if (command.fragment_kernel != nullptr) binner.add(assembler_.primitives());
  if (binner.expected_invocations() == 0) {
    memory_.undo(records);
  } else {
    const uint32_t calls = command.setup->shade_each_sample ? command.setup->samples : 1;
    add_demand(fragment_demands_, command.fragment_kernel, binner.expected_invocations() * calls);
  }
}

std::byte* GeometryThread::shade(const Piece& piece, Worker& worker) {
  const Command& command = *piece.command;
  const DrawSetup& setup = *command.setup;
  const Draw& draw = command.draw;

  const uint32_t count = assembler_.vertex_count();
  const uint32_t padded = setup.pad_vertices ? align_up(count, abi::kVertexPadding) : count;
  const auto pad = [&](auto& column) { std::fill(&column[count], &column[padded], column[count - 1]); };
  pad(columns_.vertex_index);
  if (command.instances_per_batch > 1) pad(columns_.instance_index);
  std::byte* records =
      memory_.allocate(size_t{count} * setup.record_bytes, 64, size_t{padded - count} * setup.record_bytes);

  const abi::VertexBatch batch{
      .columns = address_of(&columns_),
      .records = address_of(records),
      .streams = address_of(command.streams),
      .viewports = address_of(setup.transforms),
      .last_viewport = setup.viewport_count - 1,
      .instance_index = draw.first_instance + piece.first_instance,
      .base_vertex = draw.indexed ? static_cast<uint32_t>(draw.vertex_offset) : draw.first,
      .base_instance = draw.first_instance,
      .draw_index = draw.draw_index,
      .view_index = piece.view,
  };
  command.vertex_kernel->run(
      {.resources = address_of(command.resources), .parameters = address_of(&batch), .invocation_count = padded},
      worker);
  return records;
}

}  // namespace tachylite::runtime::raster
