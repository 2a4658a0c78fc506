#include "compiler/pipeline_steps.h"

#include <algorithm>

#include "base/error.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/validate.h"
#include "compiler/passes/passes.h"

namespace tachylite::compiler {
namespace {

using ir::Stage;
using ir::Storage;
using passes::PassManager;
using passes::StorageSet;

/// Pointers kept in variables may point to other such variables, this deep.
constexpr int kMaxPointerRounds = 4;
/// Each round needs an index that the last made constant, so real shaders take one or two.
constexpr int kMaxPromotionRounds = 6;
constexpr int kMaxNarrowingRounds = 4;

void lower_initializers(PassManager& passes, StorageSet storages) {
  passes.run("lower_variable_initializers",
             [&](ir::Shader& shader) { return passes::lower_variable_initializers(shader, storages); });
}

bool promote_locals(PassManager& passes) {
  bool progress = passes.run("opt_large_constants");
  progress |= passes.run("opt_deref");
  progress |= passes.run("lower_vars_to_ssa");
  progress |= passes.run("remove_dead_variables");
  // Selects come last, as unrolling may yet make their indices constant.
  return progress || (passes.run("lower_indirect_derefs") && passes.run("lower_vars_to_ssa"));
}

}  // namespace

void refuse_malformed(const ir::Shader& shader) {
  const std::optional<ir::Violation> violation = ir::find_violation(shader, ir::Scoping::open);
  if (!violation) return;
  const ir::Instruction* at = violation->instruction;
  if (at == nullptr) fail("the shader is malformed: {}", violation->message);
  fail("the shader is malformed at word {} ({}): {}", at->location.word, ir::name_of(at->op()), violation->message);
}

void lower_functions(PassManager& passes) {
  passes.run("convert_to_lcssa");
  lower_initializers(passes, {Storage::function});
  passes.run("lower_returns");
  passes.run("inline_functions");
  passes.run("lower_kernel_pointers");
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

void lay_out_shared_memory(PassManager& passes) {
  passes.run("lower_vars_to_explicit_types", [](ir::Shader& shader) {
    return passes::lower_vars_to_explicit_types(shader, {Storage::shared, Storage::task_payload},
                                                passes::scalar_layout);
  });
  lower_initializers(passes, {Storage::shared});
}

void optimize_with_locals(PassManager& passes, const ir::Shader& shader) {
  for (int round = 0;; ++round) {
    passes.run("lower_alu_to_scalar");
    passes.run("lower_load_const_to_scalar");
    passes.run("optimize");
    for (int turn = 0; shader.info.opencl && turn < kMaxNarrowingRounds && passes.run("opt_narrow_integers"); ++turn) {
      passes.run("optimize");
    }
    if (round == kMaxPromotionRounds || shader.variables.empty() || !promote_locals(passes)) return;
  }
}

bool move_locals_to_memory(PassManager& passes, const CompilerOptions& options) {
  static constexpr StorageSet kLocal = {Storage::function, Storage::constant};
  passes.run("lower_vars_to_explicit_types", [](ir::Shader& shader) {
    return passes::lower_vars_to_explicit_types(shader, kLocal, passes::scalar_layout);
  });
  return passes.run("lower_explicit_io", [&](ir::Shader& shader) {
    return passes::lower_explicit_io(shader, kLocal, options.buffer_format, nullptr);
  });
}

void refuse_leftovers(const ir::Shader& shader, std::string_view place,
                      const std::function<bool(const ir::Instruction&)>& unlowered) {
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    const auto is_ref = [](const ir::Value* value) { return value->type().is_ref(); };
    if (!unlowered(instruction) && std::ranges::none_of(instruction.operands(), is_ref)) return;
    const auto builtin = instruction.attributes.get<ir::Builtin>(ir::Attribute::builtin);
    fail("{}, from word {}, cannot be used so {}",
         builtin != ir::Builtin::none ? ir::name_of(builtin) : ir::name_of(instruction.op()), instruction.location.word,
         place);
  });
}

}  // namespace tachylite::compiler
