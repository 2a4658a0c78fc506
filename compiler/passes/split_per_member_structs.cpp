// Members then live and die apart, and one that is indexed at run time does not hold the others in memory.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/io_locations.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Storage;

/// A variable, and each `deref_var` of it.
struct Candidate {
  ir::Variable* variable = nullptr;
  std::vector<ir::Instruction*> derefs;
};

bool can_split(const Candidate& candidate) {
  constexpr StorageSet kSplit = {Storage::function, Storage::global, Storage::input, Storage::output};
  const ir::Variable& variable = *candidate.variable;
  // An initialiser would be lost with a member that nothing names.
  if (!kSplit.has(variable.storage) || variable.type->members.empty() || variable.initializer) return false;
  const auto takes_member = [](const ir::Use& use) { return use.user->op() == ir::Op::deref_member; };
  return std::ranges::all_of(candidate.derefs, [&](const ir::Instruction* deref) {
    return std::ranges::all_of(deref->result()->uses(), takes_member);
  });
}

ir::Variable& add_member_variable(ir::Shader& shader, const ir::Variable& whole, uint32_t index) {
  ir::Variable part{whole.name + "_" + std::to_string(index), whole.storage, whole.type->members[index].type};
  if (whole.storage == Storage::input || whole.storage == Storage::output) {
    part.attributes = member_decorations(*whole.type, whole.attributes, index);
  }
  return shader.add_variable(std::move(part));
}

void split(ir::Shader& shader, const Candidate& whole, std::vector<Candidate>& candidates) {
  std::map<uint32_t, Candidate> parts;
  for (ir::Instruction* deref : whole.derefs) {
    for (const ir::Use& use : ir::Uses(deref->result()->uses())) {
      parts[use.user->attributes.get(ir::Attribute::index)].derefs.push_back(use.user);
      use.user->set_op(ir::Op::deref_var);
      use.user->set_operands({});
      use.user->attributes = {};
    }
    deref->remove();
  }
  for (auto& [index, part] : parts) {
    part.variable = &add_member_variable(shader, *whole.variable, index);
    for (ir::Instruction* deref : part.derefs) deref->variable = part.variable;
    candidates.push_back(std::move(part));
  }
}

}  // namespace

bool split_per_member_structs(ir::Shader& shader) {
  std::vector<Candidate> candidates;
  std::unordered_map<const ir::Variable*, size_t> positions;
  ir::for_each_instruction(shader, [&](ir::Instruction& deref) {
    if (deref.op() != ir::Op::deref_var || deref.variable->type->members.empty()) return;
    const auto [found, is_new] = positions.try_emplace(deref.variable, candidates.size());
    if (is_new) candidates.push_back({deref.variable});
    candidates[found->second].derefs.push_back(&deref);
  });

  std::unordered_set<const ir::Variable*> gone;
  for (size_t next = 0; next < candidates.size(); ++next) {
    const Candidate candidate = std::move(candidates[next]);
    if (!can_split(candidate)) continue;
    split(shader, candidate, candidates);
    gone.insert(candidate.variable);
  }
  return std::erase_if(shader.variables, [&](const ir::Variable* variable) { return gone.contains(variable); }) != 0;
}

}  // namespace tachylite::passes
