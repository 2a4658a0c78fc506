#include "compiler/pipeline_steps.h"

#include <algorithm>

#include "base/error.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::compiler {
namespace {

/// Each round needs an index that the last made constant, so real shaders take one or two.
constexpr int kMaxPromotionRounds = 6;

bool promote_locals(passes::PassManager& passes) {
  bool progress = passes.run("opt_large_constants");
  progress |= passes.run("opt_deref");
  progress |= passes.run("lower_vars_to_ssa");
  progress |= passes.run("remove_dead_variables");
  // Selects come last, as unrolling may yet make their indices constant.
  return progress || (passes.run("lower_indirect_derefs") && passes.run("lower_vars_to_ssa"));
}

}  // namespace

void optimize_with_locals(passes::PassManager& passes, const ir::Shader& shader) {
  for (int round = 0;; ++round) {
    passes.run("lower_alu_to_scalar");
    passes.run("lower_load_const_to_scalar");
    passes.run("optimize");
    if (round == kMaxPromotionRounds || shader.variables.empty() || !promote_locals(passes)) return;
  }
}

bool move_locals_to_memory(passes::PassManager& passes, const CompilerOptions& options) {
  static constexpr passes::StorageSet kLocal = {ir::Storage::function, ir::Storage::constant};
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
