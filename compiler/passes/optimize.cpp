#include "compiler/passes/optimize.h"

#include "compiler/passes/pass_manager.h"

namespace tachylite::passes {
namespace {

// Unrolling comes last, so that it measures loops that have been cleaned.
constexpr std::string_view kRound[] = {
    "opt_instructions",  "opt_value_numbering", "opt_dead_code",      "opt_control_flow",
    "opt_if_conversion", "opt_loop_invariants", "opt_forward_memory", "opt_unroll",
};

// Real shaders settle in a few rounds. The limit keeps the time linear for any other.
constexpr size_t kMaxRounds = 24;

}  // namespace

bool optimize(ir::Shader& shader, const compiler::CompilerOptions& options) {
  PassManager manager(shader, options);
  bool progress = false;
  size_t idle = 0;
  for (size_t step = 0; idle < std::size(kRound) && step < kMaxRounds * std::size(kRound); ++step) {
    const bool changed = manager.run(kRound[step % std::size(kRound)]);
    idle = changed ? 0 : idle + 1;
    progress |= changed;
  }
  return progress;
}

}  // namespace tachylite::passes
