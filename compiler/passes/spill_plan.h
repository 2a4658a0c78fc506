// What a shader must keep across its shader calls, and where.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/ir/ir.h"

namespace tachylite::passes {

class SpillPlan {
 public:
  /// For the shader's entry point. Slots start at `first_offset_bytes`.
  SpillPlan(const ir::Shader& shader, uint32_t first_offset_bytes);

  /// In program order.
  const std::vector<const ir::Instruction*>& calls() const { return calls_; }
  /// Whether it is cheaper to compute it again, from values of which the same holds, than to keep it.
  bool is_recomputed(const ir::Value& value) const { return costs_[value.id()].is_cheap; }
  /// The others that are used after the call, in the order of their definitions.
  const ir::Values& live_across(const ir::Instruction& call) const { return live_.at(&call); }
  /// A value has one slot for all calls, which it shares only with values that are never live across the same one.
  uint32_t offset_bytes(const ir::Value& value) const { return offsets_.at(&value); }
  uint32_t end_bytes() const { return end_bytes_; }

 private:
  struct Cost {
    bool is_cheap = false;
    bool is_uniform = false;
    unsigned steps = 0;
  };

  void weigh(const ir::Instruction& instruction);
  void pack_slots(const ir::Values& values, uint32_t first_offset_bytes);

  std::vector<const ir::Instruction*> calls_;
  std::vector<Cost> costs_;
  std::unordered_map<const ir::Instruction*, ir::Values> live_;
  std::unordered_map<const ir::Value*, uint32_t> offsets_;
  uint32_t end_bytes_;
};

}  // namespace tachylite::passes
