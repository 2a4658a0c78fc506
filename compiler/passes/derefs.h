// What the passes on variables share.
#pragma once

#include <functional>
#include <unordered_set>

#include "compiler/ir/builder.h"
#include "compiler/passes/storage_set.h"

namespace tachylite::passes {

/// Whether it makes a reference.
bool is_deref(const ir::Instruction& instruction);

/// The `deref_var` that a reference comes from, then each `deref_member` and `deref_array` on the way. Empty if it
/// comes from anything else.
std::vector<ir::Instruction*> deref_path(const ir::Value& ref);

/// The elements of an array, or the components of a vector.
uint32_t element_count(const ir::DataType& type);
/// How many of a structure's scalars lie before this member.
uint64_t scalars_before(const ir::DataType& structure, uint32_t member);

/// Where a reference points.
struct Place {
  /// Null where that is not known.
  ir::Variable* variable = nullptr;
  /// In the order that initialisers list scalars.
  uint64_t first_scalar = 0;
  /// An index is not a constant.
  bool indirect = false;
  /// A constant index is past the end.
  bool out_of_range = false;

  bool is_fixed() const { return variable != nullptr && !indirect && !out_of_range; }
};

/// The places of the references that a shader has when this is made.
class Places {
 public:
  explicit Places(const ir::Shader& shader);

  Place of(const ir::Value* ref) const { return ref->id() < places_.size() ? places_[ref->id()] : Place{}; }
  /// Whether it may be reached through a reference whose place is not known.
  bool escapes(const ir::Variable* variable) const { return escaping_.contains(variable); }

 private:
  Place locate(const ir::Instruction& instruction) const;

  std::vector<Place> places_;
  std::unordered_set<const ir::Variable*> escaping_;
};

bool remove_unused_derefs(ir::Shader& shader);
/// Those that no `deref_var` names, unless an initialiser shows without one: an output's, or in laid-out shared memory.
bool remove_unnamed_variables(ir::Shader& shader, StorageSet storages);

/// Gives every value of reference type the type that `change` returns for it.
void retype_references(ir::Shader& shader, const std::function<ir::Type(const ir::Value&)>& change);
/// Moves every variable of one storage, and every reference to them, to another.
bool change_storage(ir::Shader& shader, ir::Storage from, ir::Storage to);

}  // namespace tachylite::passes
