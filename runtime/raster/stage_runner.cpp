#include "runtime/raster/stage_runner.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

namespace tachylite::runtime::raster {
namespace {

/// A batch of the evaluation shader ends with the patch that takes it past this, and a geometry shader's can make at
/// most this many, or as many as one subgroup can.
constexpr uint32_t kBatchVertices = 2048;
constexpr uint32_t kLeastGeometryInvocations = 8;
static_assert(kLeastGeometryInvocations * abi::kMaxGeometryVertices <= kMaxPieceIndices);
static_assert(kBatchVertices + (abi::kMaxTessellationLevel + 2) * (abi::kMaxTessellationLevel + 2) <= kMaxPieceIndices);

template <typename T>
T read(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

std::array<uint64_t, 4> workgroup_words(const std::array<uint32_t, 3>& count, uint32_t number,
                                        const std::byte* payload) {
  return {number % count[0], number / count[0] % count[1], number / count[0] / count[1], address_of(payload)};
}

}  // namespace

std::byte* StageRunner::Buffer::reserve(size_t size_bytes) {
  const size_t lines = divide_rounding_up(size_bytes + abi::kReadSlackBytes, sizeof(CacheLine));
  if (lines > lines_.size()) lines_.resize(lines);
  return lines_.front().bytes.data();
}

std::byte* StageRunner::Buffer::zeros(size_t size_bytes) {
  return static_cast<std::byte*>(std::memset(reserve(size_bytes), 0, size_bytes));
}

void StageRunner::run(const PieceWork& work, const Assembler& assembler) {
  const Stages& stages = *work.command.stages;
  std::byte* records = vertices_.reserve(size_t{assembler.vertex_count() + abi::kVertexPadding} * stages.vertex_bytes);
  work.shade_vertices(assembler, records);
  const Batch batch{records, assembler.vertex_count(), assembler.corners(), assembler.corner_count(), assembler.ids()};
  stages.tessellation.control != nullptr ? tessellate(work, batch) : hand_on(work, batch);
}

void StageRunner::tessellate(const PieceWork& work, const Batch& patches) {
  const Stages& stages = *work.command.stages;
  const Stages::Tessellation& setup = stages.tessellation;
  const uint32_t count = patches.primitive_count();
  const uint32_t invocations = count * setup.control_vertices;
  std::byte* patch_records = patches_.zeros(size_t{count} * setup.patch_bytes);
  const abi::StageBatch control{
      .vertex = work.vertex_batch(control_vertices_.zeros(size_t{invocations} * setup.control_bytes)),
      .inputs = address_of(patches.records),
      .patch_outputs = address_of(patch_records),
      .corners = address_of(patches.corners.data()),
      .primitive_ids = address_of(patches.ids.data()),
      .input_vertices = patches.corner_count};
  const uint32_t in_a_call = setup.one_patch_a_call ? setup.control_vertices : invocations;
  for (uint32_t first = 0; first < invocations; first += in_a_call)
    work.run(*setup.control, &control, in_a_call, {first});
  work.command.counters->add(VK_QUERY_PIPELINE_STATISTIC_TESSELLATION_CONTROL_SHADER_PATCHES_BIT, count);

  const abi::StageBatch evaluation{.inputs = control.vertex.records,
                                   .patch_inputs = control.patch_outputs,
                                   .corners = address_of(&points_),
                                   .primitive_ids = control.primitive_ids,
                                   .input_vertices = setup.control_vertices};
  for (uint32_t patch = 0; patch < count;) {
    point_count_ = distinct_points_ = 0;
    tessellated_corners_.clear();
    tessellated_ids_.clear();
    for (; patch < count && point_count_ < kBatchVertices; ++patch) {
      const auto levels =
          read<TessellationLevels>(patch_records + size_t{patch} * setup.patch_bytes + setup.levels_offset_bytes);
      add_patch(stages, tessellator_.tessellate(setup.modes, levels), patch, patches.ids[patch]);
    }
    if (point_count_ != 0) evaluate(work, evaluation);
  }
}

void StageRunner::add_patch(const Stages& stages, const TessellatedPatch& pattern, uint32_t patch, uint32_t id) {
  const auto count = static_cast<uint32_t>(pattern.u.size());
  if (count == 0) return;
  const uint32_t group = stages.tessellation.padded ? abi::kPointsPerGroup : 1;
  const uint32_t first = point_count_;
  point_count_ = first + align_up(count, group);
  distinct_points_ += count;
  // Padding repeats a point, so that the shader sees no coordinates that the patch lacks.
  std::fill(std::ranges::copy(pattern.u, &points_.u[first]).out, &points_.u[point_count_], pattern.u.back());
  std::fill(std::ranges::copy(pattern.v, &points_.v[first]).out, &points_.v[point_count_], pattern.v.back());
  std::fill(&points_.patch[first / group], &points_.patch[point_count_ / group], patch);

  const size_t first_corner = tessellated_corners_.size();
  tessellated_corners_.resize(first_corner + pattern.corners.size());
  std::ranges::transform(pattern.corners, &tessellated_corners_[first_corner],
                         [first](uint32_t point) { return first + point; });
  if (stages.geometry.kernel != nullptr) {
    tessellated_ids_.resize(tessellated_corners_.size() / stages.tessellation.modes.corners(), id);
  }
}

void StageRunner::evaluate(const PieceWork& work, abi::StageBatch parameters) {
  const Stages& stages = *work.command.stages;
  const Stages::Tessellation& setup = stages.tessellation;
  uint32_t invocations = point_count_;
  for (; setup.padded && invocations % abi::kVertexPadding != 0; ++invocations) {
    points_.u[invocations] = points_.u[invocations - 1];
    points_.v[invocations] = points_.v[invocations - 1];
    points_.patch[invocations / abi::kPointsPerGroup] = points_.patch[(invocations - 1) / abi::kPointsPerGroup];
  }
  std::byte* records = stages.last_projects ? work.allocate_records(point_count_)
                                            : evaluated_.reserve(size_t{invocations} * setup.evaluated_bytes);
  parameters.vertex = work.vertex_batch(records);
  work.run(*setup.evaluation, &parameters, invocations, {setup.modes.domain == ir::TessDomain::triangles ? 1U : 0U});
  const Counters& counters = *work.command.counters;
  counters.add(VK_QUERY_PIPELINE_STATISTIC_TESSELLATION_EVALUATION_SHADER_INVOCATIONS_BIT, distinct_points_);

  const Batch batch{records, point_count_, tessellated_corners_, setup.modes.corners(), tessellated_ids_};
  if (!stages.last_projects) return hand_on(work, batch);
  Counters::add(counters.generated[0], batch.primitive_count());
  bin(work, batch, records);
}

void StageRunner::hand_on(const PieceWork& work, const Batch& batch) {
  if (work.command.stages->geometry.kernel != nullptr) return run_geometry(work, batch);
  std::iota(work.columns.vertex_index.data(), &work.columns.vertex_index[batch.vertex_count], 0);
  finish(work, batch, 0);
}

void StageRunner::run_geometry(const PieceWork& work, const Batch& input) {
  const Stages& stages = *work.command.stages;
  const Stages::Geometry& setup = stages.geometry;
  const Counters& counters = *work.command.counters;
  const auto streams = static_cast<uint32_t>(std::popcount(setup.stream_mask));
  const uint32_t total = input.primitive_count() * setup.invocations;
  const uint32_t in_a_call =
      align_up(std::max(kBatchVertices / std::max(setup.max_vertices, 1U), 1U), kLeastGeometryInvocations);
  std::byte* records = emitted_.reserve(size_t{in_a_call} * streams * setup.max_vertices * stages.last_bytes);
  abi::StageBatch parameters{.vertex = work.vertex_batch(records),
                             .inputs = address_of(input.records),
                             .corners = address_of(input.corners.data()),
                             .primitive_ids = address_of(input.ids.data()),
                             .input_vertices = input.corner_count};
  counters.add(VK_QUERY_PIPELINE_STATISTIC_GEOMETRY_SHADER_INVOCATIONS_BIT, total);

  for (uint32_t first = 0; first < total; first += in_a_call) {
    const uint32_t invocations = std::min(in_a_call, total - first);
    emitted_counts_.assign(size_t{invocations} * streams, 0);
    parameters.counts = address_of(emitted_counts_.data());
    work.run(*setup.kernel, &parameters, invocations, {first});
    for (uint32_t left = setup.stream_mask, rank = 0; left != 0; left &= left - 1, ++rank) {
      const Batch batch = assemble_strips(work, records, invocations, rank);
      counters.add(VK_QUERY_PIPELINE_STATISTIC_GEOMETRY_SHADER_PRIMITIVES_BIT, batch.primitive_count());
      finish(work, batch, std::countr_zero(left));
    }
  }
}

StageRunner::Batch StageRunner::assemble_strips(const PieceWork& work, const std::byte* records, uint32_t invocations,
                                                uint32_t rank) {
  const Stages& stages = *work.command.stages;
  const Stages::Geometry& setup = stages.geometry;
  const uint32_t corners = work.command.setup->made_corners;
  const bool provoking_last = work.command.setup->provoking_vertex_last;
  const auto streams = static_cast<uint32_t>(std::popcount(setup.stream_mask));
  uint32_t* corner = emitted_corners_.data();
  uint32_t vertex = 0;
  for (uint32_t run = rank; run < invocations * streams; run += streams) {
    const uint32_t first = run * setup.max_vertices;
    const uint32_t end = first + std::min(emitted_counts_[run], setup.max_vertices);
    for (uint32_t record = first, before = 0; record < end; ++record, ++vertex) {
      work.columns.vertex_index[vertex] = record;
      if (corners == 1) {
        *corner++ = vertex;
        continue;
      }
      if (corners == 2 && before >= 1) {
        *corner++ = vertex - 1;
        *corner++ = vertex;
      } else if (before >= 2) {
        // Every other triangle is turned over, around its provoking vertex.
        const uint32_t odd = before % 2;
        *corner++ = vertex - 2 + (provoking_last ? odd : 0);
        *corner++ = provoking_last ? vertex - 1 - odd : vertex - 1 + odd;
        *corner++ = vertex - (provoking_last ? 0 : odd);
      }
      const bool ends =
          read<uint32_t>(records + size_t{record} * stages.last_bytes + setup.ends_strip_offset_bytes) != 0;
      before = ends ? 0 : before + 1;
    }
  }
  return {records, vertex, {emitted_corners_.data(), corner}, corners};
}

void StageRunner::run_meshes(const PieceWork& work) {
  const Stages::Mesh& setup = work.command.stages->mesh;
  const std::array<uint32_t, 3>& count = work.command.draw.workgroups;
  std::byte* payload = payload_.zeros(setup.payload_bytes);
  for (uint32_t number = work.piece.start.position; number < work.piece.end; ++number) {
    if (setup.task == nullptr) {
      run_mesh(work, count, number, payload);
      continue;
    }
    std::array<uint32_t, 3> launched{};
    const abi::StageBatch parameters{
        .vertex = work.vertex_batch(nullptr), .counts = address_of(launched.data()), .workgroup_count = count};
    work.run(*setup.task, &parameters, setup.task_invocations, workgroup_words(count, number, payload));
    work.command.counters->add(VK_QUERY_PIPELINE_STATISTIC_TASK_SHADER_INVOCATIONS_BIT_EXT, setup.task_invocations);
    const uint32_t total = count_workgroups(launched);
    for (uint32_t mesh = 0; mesh < total; ++mesh) run_mesh(work, launched, mesh, payload);
  }
}

void StageRunner::run_mesh(const PieceWork& work, const std::array<uint32_t, 3>& count, uint32_t number,
                           const std::byte* payload) {
  const Stages& stages = *work.command.stages;
  const Stages::Mesh& setup = stages.mesh;
  std::byte* vertices = emitted_.zeros(size_t{std::max(setup.max_vertices, 1U)} * stages.last_bytes);
  std::byte* primitives = patches_.zeros(size_t{std::max(setup.max_primitives, 1U)} * setup.primitive_bytes);
  std::array<uint32_t, 2> made{};
  const abi::StageBatch parameters{.vertex = work.vertex_batch(vertices),
                                   .patch_outputs = address_of(primitives),
                                   .counts = address_of(made.data()),
                                   .workgroup_count = count};
  work.run(*setup.kernel, &parameters, setup.invocations, workgroup_words(count, number, payload));
  work.command.counters->add(VK_QUERY_PIPELINE_STATISTIC_MESH_SHADER_INVOCATIONS_BIT_EXT, setup.invocations);
  const uint32_t shared_count = std::min(made[0], setup.max_vertices);
  const uint32_t primitive_count = shared_count != 0 ? std::min(made[1], setup.max_primitives) : 0;

  abi::VertexColumns& columns = work.columns;
  std::iota(columns.vertex_index.data(), &columns.vertex_index[shared_count], 0);
  if (setup.has_primitive_outputs) std::fill_n(columns.instance_index.data(), shared_count, 0);
  const uint32_t corners = work.command.setup->made_corners;
  // A primitive's outputs travel as the flat outputs of a provoking vertex that it alone has. If they choose its
  // viewport, that places its other vertices too.
  const uint32_t own_count = !setup.has_primitive_outputs ? 0 : work.command.setup->writes_viewport_index ? corners : 1;
  const uint32_t first_own = work.command.setup->provoking_vertex_last ? corners - own_count : 0;
  uint32_t vertex_count = shared_count;
  uint32_t* corner = emitted_corners_.data();
  for (uint32_t primitive = 0; primitive < primitive_count; ++primitive) {
    const std::byte* record = primitives + size_t{primitive} * setup.primitive_bytes;
    if (setup.cull_offset_bytes != 0 && read<uint32_t>(record + setup.cull_offset_bytes) != 0) continue;
    for (size_t i = 0; i < corners; ++i) {
      corner[i] = std::min(read<uint32_t>(record + setup.indices_offset_bytes + i * 4), shared_count - 1);
    }
    for (uint32_t i = first_own; i < first_own + own_count; ++i) {
      columns.vertex_index[vertex_count] = corner[i];
      columns.instance_index[vertex_count] = primitive;
      corner[i] = vertex_count++;
    }
    corner += corners;
  }
  const Batch batch{vertices, vertex_count, {emitted_corners_.data(), corner}, corners};
  Counters::add(work.command.counters->mesh_primitives, batch.primitive_count());
  finish(work, batch, 0, setup.has_primitive_outputs ? primitives : nullptr);
}

void StageRunner::finish(const PieceWork& work, const Batch& batch, uint32_t stream,
                         const std::byte* primitive_records) {
  if (batch.corners.empty()) return;
  const Command& command = work.command;
  const Stages& stages = *command.stages;
  Counters::add(command.counters->generated[stream], batch.primitive_count());
  if (command.feedback != nullptr) {
    const size_t size_bytes = stages.last_bytes;
    std::byte* kept = work.results.memory.allocate(batch.corners.size() * size_bytes, 16);
    work.results.captures.push_back({&command, work.piece.sequence, work.results.captures.size(), stream,
                                     batch.primitive_count(), batch.corner_count, kept, stages.last_bytes});
    for (const uint32_t vertex : batch.corners) {
      kept = std::copy_n(batch.records + work.columns.vertex_index[vertex] * size_bytes, size_bytes, kept);
    }
  }
  if (stages.projection == nullptr || stream != stages.drawn_stream) return;

  std::byte* records = work.allocate_records(batch.vertex_count);
  const abi::StageBatch parameters{.vertex = work.vertex_batch(records),
                                   .inputs = address_of(batch.records),
                                   .patch_inputs = address_of(primitive_records)};
  work.run(*stages.projection, &parameters, work.pad_indices(batch.vertex_count, primitive_records != nullptr));
  bin(work, batch, records);
}

void StageRunner::bin(const PieceWork& work, const Batch& batch, const std::byte* records) {
  // The binner wants a triangle's provoking vertex first, and a point's or a line's first vertex again at the end.
  std::array<uint32_t, 3> order = {0, batch.corner_count > 1 ? 1U : 0U, batch.corner_count > 2 ? 2U : 0U};
  if (batch.corner_count == 3 && work.command.setup->provoking_vertex_last) order = {2, 0, 1};
  const uint32_t count = batch.primitive_count();
  if (primitives_.size() < count) primitives_.resize(count);
  for (uint32_t i = 0; i < count; ++i) {
    const auto vertex = [&](size_t corner) {
      return static_cast<uint16_t>(batch.corners[i * batch.corner_count + order[corner]]);
    };
    const uint32_t ordinal = batch.ids.empty() ? 0 : batch.ids[i] - work.piece.start.primitive_id;
    primitives_[i] = {{vertex(0), vertex(1), vertex(2)}, static_cast<uint16_t>(ordinal)};
  }
  work.bin(records, {primitives_.data(), count});
}

}  // namespace tachylite::runtime::raster
