// Joins the scalar accesses that one region makes to neighbouring components of a location, so that a stage fetches an
// attribute, or packs a colour, once. Outputs are taken to be stored once each.
#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Op;

struct Group {
  Op op;
  ir::Type type;
  /// All but the component.
  ir::Attributes attributes;
  std::array<ir::Instruction*, 4> by_component{};
  /// In program order.
  std::vector<ir::Instruction*> members;
};

bool join(const Group& group, uint32_t first, uint32_t count) {
  if (count < 2) return false;
  const std::span<ir::Instruction* const> run = std::span(group.by_component).subspan(first, count);
  std::vector<ir::Instruction*> in_order = group.members;
  std::erase_if(in_order, [&](const ir::Instruction* each) { return std::ranges::find(run, each) == run.end(); });
  ir::Attributes attributes = group.attributes;
  attributes.set(Attribute::component, first);

  if (group.op == Op::store_output) {
    ir::Builder b = ir::Builder::after(*in_order.back());
    ir::Values scalars;
    for (const ir::Instruction* store : run) scalars.push_back(store->operand(0));
    b.instruction(group.op, {b.vec(scalars)}, attributes);
  } else {
    ir::Builder b = ir::Builder::before(*in_order.front());
    ir::Value* vector = b.value(group.op, group.type.vector(count), {}, attributes);
    for (uint32_t index = 0; index < count; ++index) run[index]->result()->replace_uses_with(b.extract(vector, index));
  }
  for (ir::Instruction* access : run) access->remove();
  return true;
}

bool join_runs(const Group& group) {
  bool progress = false;
  uint32_t first = 0;
  for (uint32_t component = 0; component <= group.by_component.size(); ++component) {
    if (component < group.by_component.size() && group.by_component[component] != nullptr) continue;
    progress |= join(group, first, component - first);
    first = component + 1;
  }
  return progress;
}

void add_to_group(ir::Instruction& access, std::vector<Group>& groups) {
  const ir::Type type = access.op() == Op::store_output ? access.operand(0)->type() : access.type();
  const uint32_t component = access.attributes.get(Attribute::component);
  if (type.components != 1 || component >= 4) return;
  ir::Attributes attributes = access.attributes;
  attributes.erase(Attribute::component);
  auto group = std::ranges::find_if(groups, [&](const Group& each) {
    return each.op == access.op() && each.type == type && each.attributes == attributes;
  });
  if (group == groups.end()) group = groups.insert(group, {access.op(), type, attributes});
  if (group->by_component[component] != nullptr) return;
  group->by_component[component] = &access;
  group->members.push_back(&access);
}

bool vectorize(const ir::Region& region) {
  bool progress = false;
  std::vector<Group> groups;
  const auto flush = [&] {
    for (const Group& group : groups) progress |= join_runs(group);
    groups.clear();
  };
  for (ir::Instruction& instruction : region) {
    const Op op = instruction.op();
    const bool is_load = (op == Op::load_input || op == Op::load_interpolated) && instruction.operands().empty();
    if (is_load || op == Op::store_output) add_to_group(instruction, groups);
    if (op == Op::emit_vertex || instruction.has(ir::Property::Construct)) flush();
    for (const ir::Region* inner : instruction.regions()) progress |= vectorize(*inner);
  }
  flush();
  return progress;
}

}  // namespace

bool lower_io_to_vector(ir::Shader& shader) { return vectorize(*shader.entry().body); }

}  // namespace tachylite::passes
