#include "runtime/raster/piece_work.h"

#include <algorithm>

#include "runtime/raster/binner.h"

namespace tachylite::runtime::raster {

std::byte* PieceWork::allocate_records(uint32_t count) const {
  const size_t record_bytes = command.setup->record_bytes;
  return results.memory.allocate(count * record_bytes, 64, abi::kVertexPadding * record_bytes);
}

abi::VertexBatch PieceWork::vertex_batch(std::byte* records) const {
  const Draw& draw = command.draw;
  return {
      .columns = address_of(&columns),
      .records = address_of(records),
      .streams = address_of(command.streams),
      .viewports = address_of(command.setup->transforms),
      .last_viewport = command.setup->viewport_count - 1,
      .instance_index = draw.first_instance + piece.first_instance,
      .base_vertex = draw.indexed ? static_cast<uint32_t>(draw.vertex_offset) : draw.first,
      .base_instance = draw.first_instance,
      .draw_index = draw.draw_index,
      .view_index = piece.view,
  };
}

uint32_t PieceWork::pad_indices(uint32_t count, bool instances_too) const {
  const uint32_t padded = align_up(count, abi::kVertexPadding);
  const auto pad = [&](auto& column) { std::fill(&column[count], &column[padded], column[count - 1]); };
  pad(columns.vertex_index);
  if (instances_too) pad(columns.instance_index);
  return padded;
}

void PieceWork::shade_vertices(const Assembler& assembler, std::byte* records) const {
  const uint32_t count = assembler.vertex_count();
  const abi::VertexBatch batch = vertex_batch(records);
  run(*command.vertex_kernel, &batch,
      command.setup->pad_vertices ? pad_indices(count, command.instances_per_batch > 1) : count);
  command.counters->add(VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT, count);
}

void PieceWork::bin(const std::byte* records, std::span<const AssembledPrimitive> primitives) const {
  Binner binner(piece, columns, records, grid, results.bins, results.memory);
  if (command.fragment_kernel != nullptr) {
    binner.add(primitives);
    if (command.counters->statistics != nullptr) {
      command.counters->add(VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT, primitives.size());
      command.counters->add(VK_QUERY_PIPELINE_STATISTIC_CLIPPING_PRIMITIVES_BIT, binner.count_unrejected(primitives));
    }
  }
  if (binner.expected_invocations() == 0) {
    results.memory.undo(records);
  } else {
    const uint32_t calls = command.setup->shade_each_sample ? command.setup->samples : 1;
    add_demand(results.fragment_demands, command.fragment_kernel, binner.expected_invocations() * calls);
  }
}

}  // namespace tachylite::runtime::raster
