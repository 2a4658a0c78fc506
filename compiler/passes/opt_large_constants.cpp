// Finds tables: arrays whose every scalar is only ever given one constant. Reading a scalar before it is written gives
// any value, so it does not matter where the writes stand.
#include <algorithm>
#include <unordered_map>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/limits.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;
using ir::Storage;
using Writes = std::vector<ir::Instruction*>;

/// The scalars of a variable, as its writes give them.
class Contents {
 public:
  explicit Contents(const ir::Variable& variable)
      : scalars_(variable.initializer.value_or(std::vector<uint64_t>())), all_known_(variable.initializer) {}

  /// False if the scalar has been given another value.
  bool give(uint64_t index, uint64_t bits) {
    if (index >= scalars_.size()) scalars_.resize(index + 1);
    if (index >= known_.size()) known_.resize(index + 1);
    if ((all_known_ || known_[index]) && scalars_[index] != bits) return false;
    scalars_[index] = bits;
    known_[index] = true;
    return true;
  }
  std::vector<uint64_t> take() { return std::move(scalars_); }

 private:
  std::vector<uint64_t> scalars_;
  std::vector<bool> known_;
  bool all_known_;
};

bool apply(const ir::Instruction& write, const Places& places, Contents& contents) {
  const Place to = places.of(write.operand(0));
  const Place from = places.of(write.operand(1));
  const ir::Instruction* constant = write.operand(1)->defined_by(Op::const_);
  const bool copies_table = write.op() == Op::copy_deref && from.is_fixed() &&
                            from.variable->storage == Storage::constant && from.variable->initializer;
  if (!to.is_fixed() || (constant == nullptr && !copies_table)) return false;
  const std::span<const uint64_t> given =
      constant != nullptr ? std::span<const uint64_t>(constant->bits) : *from.variable->initializer;
  for (uint64_t index = 0; index < write.operand(0)->type().pointee->scalar_count; ++index) {
    const uint64_t source = from.first_scalar + index;
    if (!contents.give(to.first_scalar + index, source < given.size() ? given[source] : 0)) return false;
  }
  return true;
}

bool may_be_table(const ir::Variable& variable) {
  const bool is_local = variable.storage == Storage::function || variable.storage == Storage::global;
  const bool is_aggregate = variable.type->value == ir::kVoid;
  return is_local && is_aggregate && variable.type->scalar_count <= kMaxConstantBytes / sizeof(uint64_t);
}

bool make_constant(ir::Variable& variable, const Writes& writes, const Places& places) {
  if (!may_be_table(variable) || places.escapes(&variable) || (writes.empty() && !variable.initializer)) return false;
  Contents contents(variable);
  for (const ir::Instruction* write : writes) {
    if (!apply(*write, places, contents)) return false;
  }
  for (ir::Instruction* write : writes) write->remove();
  variable.storage = Storage::constant;
  variable.initializer = contents.take();
  return true;
}

}  // namespace

bool opt_large_constants(ir::Shader& shader) {
  if (std::ranges::none_of(shader.variables, [](const ir::Variable* each) { return may_be_table(*each); }))
    return false;
  const Places places(shader);
  std::unordered_map<const ir::Variable*, Writes> writes;
  ir::for_each_instruction(shader, [&](ir::Instruction& write) {
    if (write.op() != Op::store_deref && write.op() != Op::copy_deref) return;
    writes[places.of(write.operand(0)).variable].push_back(&write);
  });

  // A table may be a copy of an earlier one, so take those never written, and then the others by their last write.
  std::vector<ir::Variable*> order;
  std::ranges::copy_if(shader.variables, std::back_inserter(order),
                       [&](const ir::Variable* variable) { return !writes.contains(variable); });
  ir::for_each_instruction(shader, [&](const ir::Instruction& write) {
    if (write.op() != Op::store_deref && write.op() != Op::copy_deref) return;
    ir::Variable* variable = places.of(write.operand(0)).variable;
    if (variable != nullptr && writes[variable].back() == &write) order.push_back(variable);
  });
  bool progress = false;
  for (ir::Variable* variable : order) progress |= make_constant(*variable, writes[variable], places);
  if (!progress) return false;

  retype_references(shader, [&](const ir::Value& ref) {
    const ir::Variable* variable = ref.definition() != nullptr ? places.of(&ref).variable : nullptr;
    return variable != nullptr ? ir::ref_type(variable->storage, ref.type().pointee) : ref.type();
  });
  remove_unused_derefs(shader);
  return true;
}

}  // namespace tachylite::passes
