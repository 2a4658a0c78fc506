// The passes that optimise. Each says whether it changed the shader. All but `contract_multiply_add` keep every bit of
// every result, and which lanes each cross-lane operation sees; a NaN's payload and sign are not kept.
#pragma once

namespace tachylite {
namespace compiler {
struct CompilerOptions;
}
namespace ir {
class Shader;
}
}  // namespace tachylite

namespace tachylite::passes {

/// Runs the `opt_*` passes below until none finds anything to do. It works best on scalars. The `return` that ends a
/// function stays, even where nothing reaches it.
bool optimize(ir::Shader& shader, const compiler::CompilerOptions& options);

bool copy_prop(ir::Shader& shader);
bool opt_constant_folding(ir::Shader& shader);
bool opt_algebraic(ir::Shader& shader);
/// The three above and the removal of dead branches in one walk, so that a chain of them needs no further round.
bool opt_instructions(ir::Shader& shader);

bool opt_value_numbering(ir::Shader& shader);
bool opt_dead_code(ir::Shader& shader);
bool opt_control_flow(ir::Shader& shader);
bool opt_if_conversion(ir::Shader& shader);
bool opt_loop_invariants(ir::Shader& shader);
bool opt_unroll(ir::Shader& shader);
bool opt_forward_memory(ir::Shader& shader);

/// It is not part of `optimize`: only OpenCL kernels have much for it to do.
bool opt_narrow_integers(ir::Shader& shader);

/// Afterwards a vector is a constant, a `vec` or the result of a load or the like, and is used only by `extract` and
/// by stores and the like.
bool lower_alu_to_scalar(ir::Shader& shader);
bool lower_load_const_to_scalar(ir::Shader& shader);

/// Fuses each sum of a product that is not `exact`, whatever else uses the product. It changes results, so it is run
/// once, before any specialisation.
bool contract_multiply_add(ir::Shader& shader);

}  // namespace tachylite::passes
