#include "compiler/kernel.h"

#include "compiler/ir/validate.h"
#include "compiler/pipeline_steps.h"
#include "compiler/probes/probes.h"

namespace tachylite::compiler {
namespace {

using ir::Op;

bool is_unlowered(const ir::Instruction& instruction) {
  const Op op = instruction.op();
  // The table lists inputs, outputs, fragments and images together.
  return (op >= Op::load_input && op <= Op::image_lod) || op == Op::call ||
         (instruction.has(ir::Property::Expands) && !instruction.attributes.has(ir::Attribute::approximate));
}

}  // namespace

CompilerOptions options_for(const ir::ShaderInfo& info, CompilerOptions options) {
  if (info.required_subgroup_size != 0) options.subgroup_size = info.required_subgroup_size;
  return options;
}

void finish_kernel(ir::Shader& shader, const CompilerOptions& target_options) {
  const CompilerOptions options = options_for(shader.info, target_options);
  if (options.debug.validate) ir::validate(shader, "lowering the stage and its images");
  passes::PassManager passes(shader, options);
  passes.run("lower_probes", probes::lower_probes);
  passes.run("lower_descriptors");
  passes.run("lower_derivatives");
  passes.run("lower_subgroups");
  if (!shader.variables.empty()) {
    passes.run("lower_variable_initializers");
    passes.run("lower_var_copies");
    passes.run("lower_vars_to_ssa");
  }
  optimize_with_locals(passes, shader);

  if (move_locals_to_memory(passes, options)) optimize_with_locals(passes, shader);
  // Last, as the algebraic rules may make 64-bit operations.
  if (passes.run("lower_int64")) passes.run("opt_dead_code");
  refuse_leftovers(shader, "in this stage", [&](const ir::Instruction& instruction) {
    return is_unlowered(instruction) && !(options.has_image_size && instruction.op() == Op::image_size);
  });
}

}  // namespace tachylite::compiler
