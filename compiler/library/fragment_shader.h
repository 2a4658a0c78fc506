#pragma once

#include <map>
#include <tuple>

#include "compiler/library/fragment.h"

namespace tachylite::library {

/// The application's code inside a fragment kernel: its inputs, its outputs, and what helper lanes may not do.
class FragmentShader {
 public:
  /// Takes the code out of the entry point, which is left empty.
  FragmentShader(ir::Shader& shader, const FragmentState& state);

  /// Whether lanes that are not needed could make it run long, or fault.
  bool minds_idle_lanes() const { return has_loops_ || has_physical_addresses_; }
  /// Whether a lane needs the others of its quad.
  bool needs_helpers() const { return has_cross_lane_operations_; }

  /// Puts the code back at the cursor. It is for the lanes where `runs` holds; those not `covered` start as helpers.
  void place(ir::Builder& b, const Fragment& fragment, ir::Value* covered, ir::Value* runs);

  // These may be read anywhere after the code, and are meaningless where it did not run.
  /// Whether the lane was neither a helper from the start, demoted nor terminated.
  ir::Value* survives(ir::Builder& b) const { return b.load(*alive_); }
  /// Four words. `index` is 1 for the second source of dual-source blending.
  ir::Values color(ir::Builder& b, uint32_t location, uint32_t index) const;
  /// Null unless the shader writes the first colour's alpha, as a float.
  ir::Value* alpha(ir::Builder& b) const;
  /// Null if the shader does not write it.
  ir::Value* builtin_output(ir::Builder& b, ir::Builtin builtin) const;

 private:
  /// Location, index and component.
  using OutputKey = std::tuple<uint32_t, uint32_t, uint32_t>;

  void survey();
  void lower(ir::Builder& b, ir::Instruction& instruction);
  ir::Value* interpolated_input(ir::Builder& b, const ir::Instruction& load) const;
  ir::Value* builtin_input(ir::Builder& b, const ir::Instruction& load) const;
  ir::Value* coverage_mask(ir::Builder& b) const;
  void store_output(ir::Builder& b, const ir::Instruction& store);
  void guard(ir::Builder& b, ir::Instruction& write) const;

  const FragmentState& state_;
  /// A block that holds the code.
  ir::Instruction& code_;
  bool has_loops_ = false;
  bool has_physical_addresses_ = false;
  bool has_cross_lane_operations_ = false;
  bool has_subgroup_operations_ = false;

  const Fragment* fragment_ = nullptr;
  Fragment::Weights weights_{};
  ir::Variable* alive_ = nullptr;
  std::map<OutputKey, ir::Variable*> outputs_;
  std::map<ir::Builtin, ir::Variable*> builtin_outputs_;
  bool has_float_alpha_ = false;
};

}  // namespace tachylite::library
