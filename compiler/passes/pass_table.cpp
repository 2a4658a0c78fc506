// Every pass that can be run by name.
#include "compiler/options.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/pass_manager.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

/// A row whose pass takes the shader, and then any further arguments, which may read `options` and `layout`.
#define TL_PASS(name, description, ...)                                     \
  {#name, description, [](ir::Shader& shader, const PassContext& context) { \
     [[maybe_unused]] const auto& [options, layout] = context;              \
     return name(shader __VA_OPT__(, ) __VA_ARGS__);                        \
   }}

constexpr Pass kPasses[] = {
    // Functions and variables
    TL_PASS(lower_global_vars_to_local, "Gives function storage to globals that only the entry point uses"),

    // Inputs and outputs

    // System values

    // Memory

    // Arithmetic, textures and subgroups

    // The lowering ends here.

    // Optimisations
    TL_PASS(lower_alu_to_scalar, "Splits vector arithmetic, subgroup operations, results and parameters into scalars"),
    TL_PASS(lower_load_const_to_scalar, "Splits vector constants into scalars"),
    TL_PASS(contract_multiply_add, "Fuses sums of products that are not exact"),
    TL_PASS(copy_prop, "Replaces moves, parts of known vectors, and results and parameters that have one value"),
    TL_PASS(opt_constant_folding, "Computes what has only constant operands"),
    TL_PASS(opt_algebraic, "Applies the algebraic rules that keep every bit"),
    TL_PASS(opt_instructions, "Propagates copies, folds, applies algebra and drops dead branches, in one walk"),
    TL_PASS(opt_value_numbering, "Merges instructions that compute the same value"),
    TL_PASS(opt_dead_code, "Removes what no side effect needs, and the unused last components of loads"),
    TL_PASS(opt_control_flow, "Removes dead branches and blocks, and turns jumps into nested branches"),
    TL_PASS(opt_if_conversion, "Turns small branches into selections"),
    TL_PASS(opt_loop_invariants, "Moves out of loops what does not change in them"),
    TL_PASS(opt_forward_memory, "Replaces loads with what was last stored or loaded there"),
    TL_PASS(opt_unroll, "Unrolls small loops that have a constant number of rounds"),
    TL_PASS(optimize, "Runs the optimisations until none finds anything to do", options),
};

#undef TL_PASS

}  // namespace

std::span<const Pass> all_passes() { return kPasses; }

}  // namespace tachylite::passes
