// The walkers that passes are built on.
#pragma once

#include <functional>

#include "compiler/ir/builder.h"

namespace tachylite::ir {

/// Visits each instruction in program order, a construct before its contents. The visitor may remove the instruction
/// that it is given; what it inserts beside that one is not visited.
void for_each_instruction(const Region& region, const std::function<void(Instruction&)>& visit);
void for_each_instruction(const Shader& shader, const std::function<void(Instruction&)>& visit);

/// What a rewrite did with one instruction.
class Rewritten {
 public:
  /// A value replaces the instruction; null leaves it alone.
  Rewritten(Value* replacement) : replacement_(replacement), progress_(replacement != nullptr), remove_(progress_) {}
  /// It was changed in place, or code was added around it.
  static Rewritten changed() { return {true, false}; }
  /// It is to go, and nothing uses its results.
  static Rewritten removed() { return {true, true}; }

  /// Carries it out, and says whether anything changed.
  bool apply_to(Instruction& instruction) const;

 private:
  Rewritten(bool progress, bool remove) : progress_(progress), remove_(remove) {}

  Value* replacement_ = nullptr;
  bool progress_;
  bool remove_;
};

/// Calls `lower` for each instruction, with a builder placed before it that has its location and exactness. Says
/// whether anything changed.
bool rewrite(Shader& shader, const std::function<Rewritten(Builder&, Instruction&)>& lower);

}  // namespace tachylite::ir
