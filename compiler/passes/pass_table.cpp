// Every pass that can be run by name.
#include "compiler/options.h"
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
};

#undef TL_PASS

}  // namespace

std::span<const Pass> all_passes() { return kPasses; }

}  // namespace tachylite::passes
