#pragma once

#include "compiler/ir/ir.h"

namespace tachylite::ir {

enum class Scoping : bool {
  strict,
  /// Before `convert_to_lcssa`: a value may be used after the construct that defines it.
  open,
};

struct Violation {
  const Instruction* instruction = nullptr;
  std::string message;
};

/// The first broken rule, if there is one.
std::optional<Violation> find_violation(const Shader& shader, Scoping scoping = Scoping::strict);

/// Throws an Error that holds the printed shader, with the fault marked. `when` says what had just been done.
void validate(const Shader& shader, std::string_view when, Scoping scoping = Scoping::strict);

}  // namespace tachylite::ir
