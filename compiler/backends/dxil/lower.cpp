// The pass list.
#include "base/error.h"
#include "compiler/backends/dxil/compile.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/dxil/passes.h"
#include "compiler/passes/passes.h"
#include "compiler/pipeline_steps.h"
#include "compiler/probes/probes.h"

namespace tachylite::dxil {
namespace {

using compiler::CompilerOptions;
using ir::Attribute;
using ir::Builtin;
using ir::Op;
using ir::Stage;
using ir::Storage;
using passes::PassManager;

constexpr uint32_t kMaxThreads = 1024;
constexpr uint32_t kMaxThreadsInZ = 64;
constexpr uint32_t kMaxSharedBytes = 32768;

void check_stage(const ir::Shader& shader) {
  const Stage stage = shader.info.stage;
  if (stage != Stage::vertex && stage != Stage::fragment && stage != Stage::compute) {
    fail("the {} stage is not translated to DXIL; vertex, fragment and compute are", ir::name_of(stage));
  }
}

void check_limits(const ir::Shader& shader) {
  const ir::Function& entry = shader.entry();
  if (!entry.body->parameters().empty() || !entry.result_types.empty()) {
    fail("@{} has parameters or results, so it cannot be a DXIL entry point", entry.name);
  }
  const auto [x, y, z] = shader.info.workgroup_size;
  if (uint64_t{x} * y * z > kMaxThreads || z > kMaxThreadsInZ) {
    fail("the workgroup is {}x{}x{}, and DXIL has at most {} threads and {} in z", x, y, z, kMaxThreads,
         kMaxThreadsInZ);
  }
  if (shader.info.shared_bytes > kMaxSharedBytes) {
    fail("the shader has {} bytes of shared memory, and DXIL's limit is {}", shader.info.shared_bytes, kMaxSharedBytes);
  }
}

/// Passes derive other values from some that cost Direct3D something. Those that the shader does not name are zero.
std::vector<Builtin> unnamed(const ir::Shader& shader, std::span<const Builtin> candidates) {
  std::vector<Builtin> chosen(candidates.begin(), candidates.end());
  for (const ir::Variable* variable : shader.variables) {
    if (variable->storage == Storage::input) std::erase(chosen, variable->attributes.get<Builtin>(Attribute::builtin));
  }
  return chosen;
}

void make_zero(PassManager& passes, std::span<const Builtin> chosen) {
  passes.run("lower_system_values_to_zero",
             [&](ir::Shader& shader) { return passes::lower_system_values_to_zero(shader, chosen); });
}

void lower_stage(PassManager& passes, const ir::Shader& shader, CompilerOptions options) {
  // A signature keeps both kinds in the same two rows.
  options.combine_clip_cull_distances = true;
  const std::vector<Builtin> layer = unnamed(shader, std::array{Builtin::layer});
  const std::vector<Builtin> draw_parameters = unnamed(shader, passes::kDrawParameters);
  compiler::lower_interface(passes, options);
  passes.run("lower_io_to_scalar");
  passes.run("lower_workgroup_size");
  make_zero(passes, layer);
  passes.run("lower_system_values_to_inputs");
  if (!options.draw_parameters) make_zero(passes, draw_parameters);
  passes.run("lower_system_values_to_buffer");
  passes.run("lower_builtins_to_outputs");
  passes.run("lower_boolean_inputs");
  passes.run("lower_narrow_io");
}

void lower_resources(PassManager& passes) {
  passes.run("split_combined_samplers");
  passes.run("lower_bindings");
  passes.run("lower_tex");
  compiler::lay_out_shared_memory(passes);
  passes.run("lower_explicit_io", [](ir::Shader& shader) {
    return passes::lower_explicit_io(shader, {Storage::uniform_buffer, Storage::storage_buffer, Storage::shared},
                                     compiler::AddressFormat::global64, nullptr);
  });
}

void lower_waves(PassManager& passes, Stage stage, compiler::SubgroupLowering options) {
  // Vertex shaders have no quads.
  options.quads |= stage == Stage::vertex;
  passes.run("lower_subgroups", [&](ir::Shader& shader) { return passes::lower_subgroups(shader, 0, options); });
  passes.run("lower_wave_operations");
}

void rewrite_inexactly(PassManager& passes, const ir::Shader& shader) {
  passes.run("lower_flrp");
  passes.run("contract_multiply_add");
  passes.run("lower_doubles");
  passes.run("lower_frexp");
  // Direct3D's functions are as exact as Vulkan asks, but not as OpenCL does.
  if (shader.info.opencl) passes.run("lower_transcendentals");
}

/// The algebraic rules would undo some of this, so only tidying follows.
void lower_arithmetic(PassManager& passes) {
  for (const std::string_view name :
       {"lower_missing_arithmetic", "lower_narrow_arithmetic", "lower_int64", "lower_alu_to_scalar",
        "lower_load_const_to_scalar", "copy_prop", "opt_value_numbering", "opt_dead_code"}) {
    passes.run(name);
  }
}

bool is_unlowered(const ir::Instruction& instruction, Stage stage) {
  switch (instruction.op()) {
    case Op::demote:
    case Op::terminate:
    case Op::load_interpolated:
    case Op::image_lod: return stage != Stage::fragment;
    case Op::load_input:
    case Op::store_output: return stage == Stage::compute;
    case Op::load_shared:
    case Op::store_shared:
    case Op::atomic_shared: return stage != Stage::compute;
    default: return false;
  }
}

void refuse_units(const ir::Shader& shader) {
  ir::for_each_instruction(shader, [](const ir::Instruction& call) {
    if (call.op() != Op::call_unit) return;
    fail("DXIL has no {}, which word {} needs", ir::spell_value(Attribute::unit, call.attributes.get(Attribute::unit)),
         call.location.word);
  });
}

}  // namespace

CompilerOptions default_options() {
  CompilerOptions options;
  options.buffer_format = compiler::AddressFormat::index_offset_packed;
  options.zero_based_vertex_index = true;
  options.lower_doubles = {.square_root = true, .truncate = true, .floor = true, .ceil = true, .round_even = true};
  options.lower_int64.bit_scan = true;
  return options;
}

void lower(ir::Shader& shader, const CompilerOptions& options) {
  check_stage(shader);
  compiler::refuse_malformed(shader);
  PassManager passes(shader, options);
  compiler::lower_functions(passes);
  // DXIL has nowhere to print to.
  passes.run("remove_probes", probes::remove_probes);
  compiler::lower_variables(passes, shader);
  lower_stage(passes, shader, options);
  lower_resources(passes);
  refuse_units(shader);
  check_limits(shader);
  lower_waves(passes, shader.info.stage, options.lower_subgroups);
  compiler::optimize_with_locals(passes, shader);

  rewrite_inexactly(passes, shader);
  passes.run("lower_discard_to_demote");
  compiler::move_locals_to_memory(passes, options);
  compiler::optimize_with_locals(passes, shader);

  passes.run("lower_buffer_pointers");
  passes.run("lower_image_operations");
  passes.run("lower_memory_to_words");
  if (passes.run("lower_helper_invocation")) passes.run("lower_vars_to_ssa");
  compiler::optimize_with_locals(passes, shader);
  lower_arithmetic(passes);
  compiler::refuse_leftovers(shader, fmt::format("in a {} shader", ir::name_of(shader.info.stage)),
                             [&](const ir::Instruction& each) { return is_unlowered(each, shader.info.stage); });
  shader.variables.clear();
}

}  // namespace tachylite::dxil
