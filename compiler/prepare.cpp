#include "compiler/prepare.h"

#include "base/error.h"
#include "base/log.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/names.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/kernel.h"
#include "compiler/passes/passes.h"
#include "compiler/pipeline_steps.h"
#include "compiler/probes/probes.h"
#include "compiler/spirv/read.h"

namespace tachylite::compiler {
namespace {

using ir::Op;
using ir::Stage;
using ir::Storage;
using passes::PassManager;
using passes::StorageSet;

/// Pointers kept in variables may point to other such variables, this deep.
constexpr int kMaxPointerRounds = 4;

void refuse_malformed(const ir::Shader& shader) {
  const std::optional<ir::Violation> violation = ir::find_violation(shader, ir::Scoping::open);
  if (!violation) return;
  const ir::Instruction* at = violation->instruction;
  if (at == nullptr) fail("the shader is malformed: {}", violation->message);
  fail("the shader is malformed at word {} ({}): {}", at->location.word, ir::name_of(at->op()), violation->message);
}

void lower_initializers(PassManager& passes, StorageSet storages) {
  passes.run("lower_variable_initializers",
             [&](ir::Shader& shader) { return passes::lower_variable_initializers(shader, storages); });
}

void lower_functions(PassManager& passes) {
  passes.run("convert_to_lcssa");
  lower_initializers(passes, {Storage::function});
  passes.run("lower_returns");
  passes.run("inline_functions");
}

void lower_variables(PassManager& passes, const ir::Shader& shader) {
  passes.run("opt_deref");
  // Before initialisers become copies, so that a table is never copied.
  passes.run("opt_large_constants");
  lower_initializers(passes, {Storage::global, Storage::output});
  passes.run("lower_io_to_temporaries");
  if (shader.info.stage == Stage::geometry) passes.run("lower_gs_intrinsics");
  passes.run("lower_global_vars_to_local");
  passes.run("split_var_copies");
  passes.run("split_per_member_structs");
  passes.run("remove_dead_variables");
  passes.run("lower_var_copies");
  for (int round = 0; round < kMaxPointerRounds; ++round) {
    const bool simplified = passes.run("opt_deref");
    if (round > 0 && !simplified) break;
    passes.run("lower_vars_to_ssa");
  }
  passes.run("remove_dead_variables");
}

void lower_interface(PassManager& passes, const CompilerOptions& options) {
  passes.run("lower_records");
  passes.run("lower_indirect_derefs", [](ir::Shader& shader) {
    return passes::lower_indirect_derefs(shader, {Storage::input}, ir::kMaxLocations * ir::kMaxComponents);
  });
  passes.run("lower_io");
  passes.run("propagate_invariant");
  if (options.combine_clip_cull_distances) passes.run("lower_clip_cull_distance_arrays");
  passes.run("lower_input_attachments");
  passes.run("lower_system_values");
}

void lower_resources(PassManager& passes, const abi::ResourceLayout* layout, const CompilerOptions& options) {
  passes.run("lower_image_handles");
  passes.run("lower_tex");
  if (options.clamp_image_array_sizes) passes.run("clamp_image_array_sizes");
  passes.run("lower_vars_to_explicit_types", [](ir::Shader& shader) {
    return passes::lower_vars_to_explicit_types(shader, {Storage::shared, Storage::task_payload},
                                                passes::scalar_layout);
  });
  lower_initializers(passes, {Storage::shared});
  passes.run("lower_explicit_io", [&](ir::Shader& shader) {
    constexpr StorageSet kVisible = {Storage::uniform_buffer, Storage::storage_buffer, Storage::push_constant,
                                     Storage::physical,       Storage::shared,         Storage::task_payload};
    return passes::lower_explicit_io(shader, kVisible, options.buffer_format, layout);
  });
}

/// Every rewrite that changes a result's bits is here, and sees code that no tier or specialisation has touched.
bool rewrite_inexactly(PassManager& passes) {
  bool progress = passes.run("lower_flrp");
  progress |= passes.run("contract_multiply_add");
  progress |= passes.run("lower_doubles");
  progress |= passes.run("lower_frexp");
  progress |= passes.run("lower_transcendentals");
  return progress;
}

void split_ray_shader(PassManager& passes) {
  if (passes.run("opt_call_data_stores")) passes.run("opt_dead_code");
  passes.run("lower_shader_calls");
  passes.run("opt_call_data");
}

bool suits_stage(const ir::Instruction& instruction, Stage stage) {
  switch (instruction.op()) {
    case Op::demote:
    case Op::terminate:
    case Op::is_helper:
    case Op::load_interpolated: return stage == Stage::fragment;
    case Op::emit_vertex:
    case Op::end_primitive: return stage == Stage::geometry;
    case Op::load_input:
    case Op::store_output:
    case Op::store_builtin: return stage != Stage::compute;
    case Op::load_shared:
    case Op::store_shared:
    case Op::atomic_shared: return has_workgroups(stage) || stage == Stage::kernel;
    case Op::load_record:
    case Op::store_record: return stage == Stage::mesh || (stage >= Stage::tess_control && stage <= Stage::geometry);
    case Op::set_mesh_outputs: return stage == Stage::mesh;
    case Op::launch_mesh: return stage == Stage::task;
    default: return true;
  }
}

}  // namespace

void prepare_ir(ir::Shader& shader, const abi::ResourceLayout* layout, const CompilerOptions& options,
                const ShaderSource* source) {
  refuse_malformed(shader);
  PassManager passes(shader, options, layout);
  probes::Instrumenter instrumenter(shader, source, layout, options.catalog.get());
  lower_functions(passes);
  instrumenter.after_inlining();
  lower_variables(passes, shader);
  lower_interface(passes, options);
  instrumenter.before_resources();
  lower_resources(passes, layout, options);
  instrumenter.after_resources();
  if (has_workgroups(shader.info.stage)) {
    passes.run("lower_workgroup_size");
    passes.run("lower_compute_system_values");
  }
  passes.run("lower_subgroups");
  if (ir::is_ray_stage(shader.info.stage)) passes.run("lower_ray_shader");
  optimize_with_locals(passes, shader);

  bool changed = passes.run("lower_ycbcr_textures");
  changed |= rewrite_inexactly(passes);
  changed |= passes.run("lower_discard_to_demote");
  changed |= move_locals_to_memory(passes, options);
  if (changed) optimize_with_locals(passes, shader);
  passes.run("lower_io_to_vector");
  passes.run("gather_info");

  refuse_leftovers(shader, fmt::format("in a {} shader", ir::name_of(shader.info.stage)),
                   [&](const ir::Instruction& instruction) { return !suits_stage(instruction, shader.info.stage); });
  shader.variables.clear();
  if (ir::is_ray_stage(shader.info.stage)) split_ray_shader(passes);
}

std::shared_ptr<const ir::Shader> prepare_shader(const ShaderSource& source, const abi::ResourceLayout& layout,
                                                 const CompilerOptions& options) {
  const std::unique_ptr<ir::Shader> shader = spirv::read(source);
  shader->info.required_subgroup_size = source.required_subgroup_size;
  prepare_ir(*shader, &layout, options_for(shader->info, options), &source);
  if (options.debug.print_ir) write_to_log(ir::print(*shader));
  // A pipeline keeps it for long, and needs none of what the passes left behind.
  return ir::clone(*shader);
}

}  // namespace tachylite::compiler
