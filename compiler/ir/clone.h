#pragma once

#include <unordered_map>

#include "compiler/ir/builder.h"

namespace tachylite::ir {

/// Copies instructions. Values, constructs, variables and functions that are not in its maps stand for themselves.
struct Cloner {
  std::unordered_map<const Value*, Value*> values;
  std::unordered_map<const Instruction*, Instruction*> constructs;
  std::unordered_map<const Variable*, Variable*> variables;
  std::unordered_map<const Function*, Function*> functions;

  Value* operator[](Value* original) const;
  /// Copies one instruction, with all that is in it, to the builder's cursor.
  Instruction& copy(Builder& b, const Instruction& original);
  /// Copies a region's instructions, but not its parameters, to the builder's cursor.
  void copy(Builder& b, const Region& original);
};

std::unique_ptr<Shader> clone(const Shader& original);
/// With only these of its functions, which call no others.
std::unique_ptr<Shader> clone(const Shader& original, std::span<Function* const> functions);

}  // namespace tachylite::ir
