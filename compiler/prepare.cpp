#include "compiler/prepare.h"

#include "base/error.h"
#include "base/log.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/names.h"
#include "compiler/ir/text.h"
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

void lower_resources(PassManager& passes, const abi::ResourceLayout* layout, const CompilerOptions& options) {
  passes.run("lower_image_handles");
  passes.run("lower_tex");
  if (options.clamp_image_array_sizes) passes.run("clamp_image_array_sizes");
  lay_out_shared_memory(passes);
  passes.run("lower_explicit_io", [&](ir::Shader& shader) {
    constexpr StorageSet kVisible = {Storage::uniform_buffer, Storage::storage_buffer, Storage::push_constant,
                                     Storage::physical,       Storage::shared,         Storage::task_payload};
    return passes::lower_explicit_io(shader, kVisible, options.buffer_format, layout);
  });
}

/// Every rewrite that changes a result's bits is here, and sees code that no tier or specialisation has touched.
bool rewrite_inexactly(PassManager& passes, const CompilerOptions& options) {
  bool progress = passes.run("lower_flrp");
  if (options.native_math) progress |= passes.run("allow_native_math");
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
    case Op::load_input: return stage != Stage::compute;
    case Op::store_output:
    case Op::store_builtin:
      // Only a geometry shader stores its outputs before its end.
      return stage != Stage::compute &&
             (stage == Stage::geometry || stage == Stage::kernel || instruction.region()->owner() == nullptr);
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
  changed |= rewrite_inexactly(passes, options);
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
