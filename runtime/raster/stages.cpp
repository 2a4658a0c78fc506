#include "runtime/raster/stages.h"

#include <algorithm>

#include "compiler/ir/ir.h"
#include "compiler/passes/io_locations.h"
#include "runtime/program.h"
#include "runtime/raster/assembly.h"
#include "runtime/raster/draw_setup.h"

namespace tachylite::runtime::raster {
namespace {

using ir::Builtin;
using ir::Record;
using library::OutputState;
using library::RecordLayout;
using passes::builtin_words;

RecordLayout words_used(const ir::ShaderInfo& shader, Record record) {
  return {shader.records_used[static_cast<size_t>(record)]};
}

OutputState into_records(const RecordLayout& layout) { return {.to_rasterizer = false, .record = layout}; }

RecordLayout words_drawn(const library::RasterOutputs& outputs) {
  RecordLayout layout;
  std::ranges::copy(outputs.varyings.components, layout.masks.begin());
  const auto add = [&](Builtin builtin, uint32_t count) { layout.add(builtin_words(builtin).first, count); };
  add(Builtin::position, 4);
  add(Builtin::point_size, outputs.point_size ? 1 : 0);
  add(Builtin::layer, outputs.layer ? 1 : 0);
  add(Builtin::viewport_index, outputs.viewport_index ? 1 : 0);
  add(Builtin::primitive_id, outputs.varyings.primitive_id ? 1 : 0);
  add(Builtin::clip_distance, outputs.clip_distances);
  add(Builtin::cull_distance, outputs.cull_distances);
  return layout;
}

TessellationModes tessellation_modes(const DrawState& state) {
  if (state.tess_control == nullptr) fail("a tessellation evaluation shader is drawn without a control shader");
  const ir::ShaderInfo& control = state.tess_control->info();
  const ir::ShaderInfo& evaluation = state.tess_evaluation->info();
  const auto either = [&]<typename Mode>(Mode ir::ShaderInfo::* member, Mode otherwise) {
    if (evaluation.*member != Mode::unspecified) return evaluation.*member;
    return control.*member != Mode::unspecified ? control.*member : otherwise;
  };
  const bool clockwise = either(&ir::ShaderInfo::winding, ir::TessWinding::anticlockwise) == ir::TessWinding::clockwise;
  const bool lower_left = state.tessellation.domain_origin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT;
  return {either(&ir::ShaderInfo::domain, ir::TessDomain::triangles),
          either(&ir::ShaderInfo::spacing, ir::TessSpacing::equal), clockwise == lower_left,
          control.point_mode || evaluation.point_mode};
}

uint32_t workgroup_invocations(const ir::ShaderInfo& shader) {
  return shader.workgroup_size[0] * shader.workgroup_size[1] * shader.workgroup_size[2];
}

}  // namespace

const ir::ShaderInfo& last_stage(const DrawState& state) {
  for (const Program* program : {state.mesh, state.geometry, state.tess_evaluation}) {
    if (program != nullptr) return program->info();
  }
  return state.vertex->info();
}

uint32_t made_corners(const DrawState& state) {
  if (state.mesh != nullptr || state.geometry != nullptr) return std::max(last_stage(state).output_corners, 1U);
  return state.tess_evaluation != nullptr ? tessellation_modes(state).corners() : 0;
}

StagePlan::StagePlan(const DrawState& state, KernelStates& kernels, bool captures, FrameMemory& memory) {
  projection_.outputs = kernels.vertex.outputs;
  projects_ = kernels.rasterize;
  if (state.mesh != nullptr) {
    plan_mesh(state);
    return;
  }

  const ir::FeedbackLayout& feedback = last_stage(state).feedback;
  RecordLayout last = kernels.rasterize ? words_drawn(projection_.outputs.raster) : RecordLayout{};
  for (uint32_t word = 0; word < ir::kRecordWords && captures; ++word) {
    if (feedback.places[word].buffer != 0) last.add(word);
  }
  if (state.geometry != nullptr && made_corners(state) > 1) last.add(passes::kEndsStripWord);
  if (captures) stages_.capture = make_capture_plan(feedback, last, memory);
  projection_.input = last;
  stages_.last_bytes = last.size_bytes();
  stages_.last_projects = kernels.rasterize && !captures && state.geometry == nullptr;
  projects_ &= !stages_.last_projects;

  OutputState outputs = stages_.last_projects ? projection_.outputs : into_records(last);
  if (state.geometry != nullptr) {
    stages_.drawn_stream = state.rasterization.stream;
    outputs = plan_geometry(state.geometry->info(), outputs);
  }
  if (state.tess_evaluation != nullptr) outputs = plan_tessellation(state, outputs);
  stages_.vertex_bytes = outputs.record.size_bytes();
  kernels.vertex.outputs = outputs;
}

OutputState StagePlan::plan_geometry(const ir::ShaderInfo& shader, OutputState outputs) {
  last_ = {.input = words_used(shader, Record::input), .outputs = outputs};
  stages_.geometry = {.invocations = shader.geometry_invocations,
                      .max_vertices = shader.output_vertices,
                      .stream_mask = shader.streams_used,
                      .ends_strip_offset_bytes = outputs.record.offset_bytes(passes::kEndsStripWord)};
  const uint32_t vertices_an_index =
      shader.geometry_invocations * shader.output_vertices / std::max(shader.input_vertices, 1U);
  stages_.weight = std::clamp(vertices_an_index, 1U, kChunkIndices / 24);
  return into_records(last_.input);
}

OutputState StagePlan::plan_tessellation(const DrawState& state, const OutputState& outputs) {
  const ir::ShaderInfo& control = state.tess_control->info();
  const ir::ShaderInfo& evaluation = state.tess_evaluation->info();
  RecordLayout vertex = words_used(control, Record::output);
  vertex.add(words_used(evaluation, Record::input).masks);
  RecordLayout patch = words_used(control, Record::patch_output);
  patch.add(words_used(evaluation, Record::patch_input).masks);
  const uint32_t first_level = builtin_words(Builtin::tess_level_outer).first;
  patch.add(first_level, sizeof(TessellationLevels) / 4);

  const uint32_t control_vertices =
      control.output_vertices != 0 ? control.output_vertices : std::max(evaluation.output_vertices, 1U);
  control_ = {.input = words_used(control, Record::input),
              .patch_output = patch,
              .outputs = into_records(vertex),
              .control_vertices = static_cast<uint8_t>(control_vertices)};
  evaluation_ = {.input = vertex, .patch_input = patch, .outputs = outputs};
  stages_.tessellation = {.modes = tessellation_modes(state),
                          .control_vertices = control_vertices,
                          .one_patch_a_call = control.has_barrier,
                          .padded = !evaluation.writes_memory,
                          .control_bytes = vertex.size_bytes(),
                          .patch_bytes = patch.size_bytes(),
                          .levels_offset_bytes = patch.offset_bytes(first_level),
                          .evaluated_bytes = outputs.record.size_bytes()};
  // A patch can make 8,192 triangles, and a piece's must all be kept until the tiles have drawn them.
  constexpr uint32_t kPatchesInAPiece = 32;
  stages_.weight = kChunkIndices /
                   (kPatchesInAPiece * std::clamp(state.tessellation.patch_control_points, 1U, abi::kMaxPatchVertices));
  return into_records(control_.input);
}

void StagePlan::plan_mesh(const DrawState& state) {
  const ir::ShaderInfo& shader = state.mesh->info();
  const uint32_t indices = builtin_words(Builtin::triangle_indices).first;
  const uint32_t cull = builtin_words(Builtin::cull_primitive).first;
  const RecordLayout vertex = words_used(shader, Record::output);
  RecordLayout primitive = words_used(shader, Record::patch_output);
  primitive.add(indices, made_corners(state));

  const RecordLayout drawn = words_drawn(projection_.outputs.raster);
  bool has_primitive_outputs = false;
  for (size_t i = 0; i < drawn.masks.size(); ++i) has_primitive_outputs |= (drawn.masks[i] & primitive.masks[i]) != 0;

  last_ = {.patch_output = primitive, .outputs = into_records(vertex)};
  projection_.input = vertex;
  if (has_primitive_outputs) projection_.patch_input = primitive;
  stages_.last_bytes = vertex.size_bytes();
  stages_.mesh = {.invocations = workgroup_invocations(shader),
                  .payload_bytes = shader.task_payload_bytes,
                  .max_vertices = shader.output_vertices,
                  .max_primitives = shader.output_primitives,
                  .primitive_bytes = primitive.size_bytes(),
                  .indices_offset_bytes = primitive.offset_bytes(indices),
                  .cull_offset_bytes = primitive.has(cull) ? primitive.offset_bytes(cull) : 0,
                  .has_primitive_outputs = has_primitive_outputs};
  constexpr uint32_t kWorkgroupsInAPiece = 16;
  stages_.weight = kChunkIndices / kWorkgroupsInAPiece;
  if (state.task != nullptr) {
    stages_.mesh.task_invocations = workgroup_invocations(state.task->info());
    stages_.mesh.payload_bytes = std::max(shader.task_payload_bytes, state.task->info().task_payload_bytes);
    stages_.weight = kChunkIndices;
  }
}

const Stages* StagePlan::find_kernels(const DrawState& state, const abi::ShaderResources& resources, Device& device,
                                      FrameMemory& memory) const {
  const auto find = [&](Program* program, const library::StageState& key, auto lower) {
    return program != nullptr ? &program->kernel(key, lower, resources) : nullptr;
  };
  Stages& stages = *memory.copy(stages_);
  if (state.mesh != nullptr) {
    stages.mesh.task = find(state.task, {}, library::lower_mesh_stage);
    stages.mesh.kernel = find(state.mesh, last_, library::lower_mesh_stage);
  } else {
    if (state.tess_evaluation != nullptr)
      stages.tessellation.control = find(state.tess_control, control_, library::lower_control_stage);
    stages.tessellation.evaluation = find(state.tess_evaluation, evaluation_, library::lower_evaluation_stage);
    stages.geometry.kernel = find(state.geometry, last_, library::lower_geometry_stage);
  }
  if (projects_) {
    stages.projection = &device.builtin_kernel("projection", bytes_of(projection_),
                                               [&] { return library::build_projection_stage(projection_); });
  }
  return &stages;
}

void add_demand(std::vector<KernelDemand>& demands, Kernel* kernel, uint64_t invocations) {
  if (demands.empty() || demands.back().kernel != kernel) demands.push_back({kernel, 0});
  demands.back().invocations += invocations;
}

void add_demands(std::vector<KernelDemand>& demands, const Command& command, uint64_t count) {
  constexpr uint64_t kPointsInAPatch = 64;
  constexpr uint64_t kMeshesOfATask = 8;
  const Stages& stages = *command.stages;
  const auto add = [&](Kernel* kernel, uint64_t invocations) {
    if (kernel != nullptr) add_demand(demands, kernel, invocations);
    return kernel != nullptr;
  };
  if (add(stages.mesh.task, count * stages.mesh.task_invocations)) count *= kMeshesOfATask;
  if (add(stages.mesh.kernel, count * stages.mesh.invocations)) count *= stages.mesh.max_vertices;
  if (add(stages.tessellation.control, count)) count = count / command.setup->patch_vertices * kPointsInAPatch;
  add(stages.tessellation.evaluation, count);
  if (add(stages.geometry.kernel, count * stages.geometry.invocations)) count *= stages.geometry.max_vertices / 2 + 1;
  add(stages.projection, count);
}

}  // namespace tachylite::runtime::raster
