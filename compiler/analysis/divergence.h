#pragma once

#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/options.h"

namespace tachylite::analysis {

/// Which values may differ between the active lanes that run together, and which jumps only some of them may take.
/// It holds until the shader changes.
class Divergence {
 public:
  Divergence(const ir::Shader& shader, const compiler::CompilerOptions& options);

  bool is_divergent(const ir::Value& value) const { return divergent_[value.id()]; }

  /// Whether other lanes bound for the jump's target may be elsewhere when it runs, so that it cannot simply branch.
  bool is_partial(const ir::Instruction& jump) const { return facts_[jump.id()].partial; }
  /// Whether different lanes may bring values to the same results or parameters at different times.
  bool mixes_lanes(const ir::Instruction& jump) const { return facts_[jump.id()].mixes; }

  /// Whether lanes may wait at the construct while others still run inside it.
  bool parks_lanes(const ir::Instruction& construct) const { return facts_[construct.id()].parks; }
  /// Whether some lanes may leave for an outer construct while others stay.
  bool loses_lanes(const ir::Instruction& construct) const { return facts_[construct.id()].loses; }

 private:
  struct Facts {
    bool partial = false;
    bool mixes = false;
    bool parks = false;
    bool loses = false;
    uint32_t exit_count = 0;
  };

  void visit(const ir::Region& region);
  void visit_jump(const ir::Instruction& jump);
  void flow(const ir::Values& from, const ir::Values& to, bool mixes);
  bool gives_divergent_result(const ir::Instruction& instruction) const;
  bool is_uniform_builtin(ir::Builtin builtin) const;
  bool has_one_primitive() const;
  void mark(const ir::Value& value);
  void raise(bool& fact);

  compiler::DivergenceAssumptions assumptions_;
  ir::Stage stage_;
  std::vector<bool> divergent_;
  std::vector<Facts> facts_;
  bool changed_ = false;
};

/// Whether the operation gives all of a subgroup's lanes the same result, whatever its operands.
bool is_subgroup_uniform(const ir::Instruction& instruction);

}  // namespace tachylite::analysis
