#include "compiler/passes/derefs.h"

#include <algorithm>

#include "compiler/ir/rewrite.h"

namespace tachylite::passes {
namespace {

using ir::Op;

/// Whether the instruction only follows this operand, and does not pass it on as a value.
bool follows_reference(const ir::Instruction& user, size_t operand) {
  switch (user.op()) {
    case Op::copy_deref: return true;
    case Op::deref_member:
    case Op::deref_array:
    case Op::load_deref:
    case Op::store_deref:
    case Op::interpolate_deref: return operand == 0;
    default: return false;
  }
}

void remove_unused_derefs(const ir::Region& region, bool& progress) {
  for (ir::Instruction* next = region.last(); next != nullptr;) {
    ir::Instruction& instruction = *next;
    next = next->previous();
    for (const ir::Region* inner : instruction.regions()) remove_unused_derefs(*inner, progress);
    if (!is_deref(instruction) || !instruction.result()->uses().empty()) continue;
    instruction.remove();
    progress = true;
  }
}

}  // namespace

bool is_deref(const ir::Instruction& instruction) {
  return instruction.op() >= Op::deref_var && instruction.op() <= Op::deref_cast;
}

std::vector<ir::Instruction*> deref_path(const ir::Value& ref) {
  std::vector<ir::Instruction*> path;
  for (ir::Instruction* step = ref.definition(); step != nullptr; step = step->operand(0)->definition()) {
    path.push_back(step);
    if (step->op() == Op::deref_var) return {path.rbegin(), path.rend()};
    if (step->op() != Op::deref_member && step->op() != Op::deref_array) break;
  }
  return {};
}

uint32_t element_count(const ir::DataType& type) {
  return type.element != nullptr ? type.length : type.value.components;
}

uint64_t scalars_before(const ir::DataType& structure, uint32_t member) {
  uint64_t count = 0;
  for (uint32_t index = 0; index < member; ++index) count += structure.members[index].type->scalar_count;
  return count;
}

Places::Places(const ir::Shader& shader) : places_(shader.value_count()) {
  ir::for_each_instruction(shader, [&](ir::Instruction& instruction) {
    if (is_deref(instruction)) places_[instruction.result()->id()] = locate(instruction);
    for (size_t index = 0; index < instruction.operands().size(); ++index) {
      const ir::Variable* variable = places_[instruction.operand(index)->id()].variable;
      if (variable != nullptr && !follows_reference(instruction, index)) escaping_.insert(variable);
    }
  });
  // Their scalar counts have saturated, so their places cannot be told apart.
  for (const ir::Variable* variable : shader.variables) {
    if (variable->type->scalar_count > UINT32_MAX) escaping_.insert(variable);
  }
}

Place Places::locate(const ir::Instruction& instruction) const {
  if (instruction.op() == Op::deref_var) return {instruction.variable};
  if (!follows_reference(instruction, 0)) return {};
  Place place = of(instruction.operand(0));
  const ir::DataType& parent = *instruction.operand(0)->type().pointee;
  if (instruction.op() == Op::deref_member) {
    place.first_scalar += scalars_before(parent, instruction.attributes.get(ir::Attribute::index));
  } else if (const std::optional<uint64_t> index = instruction.operand(1)->constant()) {
    place.first_scalar += *index * instruction.type().pointee->scalar_count;
    place.out_of_range |= *index >= element_count(parent);
  } else {
    place.indirect = true;
  }
  return place;
}

bool remove_unused_derefs(ir::Shader& shader) {
  bool progress = false;
  for (const ir::Function* function : shader.functions) remove_unused_derefs(*function->body, progress);
  return progress;
}

bool remove_unnamed_variables(ir::Shader& shader, StorageSet storages) {
  std::unordered_set<const ir::Variable*> named;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    if (instruction.op() == Op::deref_var) named.insert(instruction.variable);
  });
  const auto is_dead = [&](const ir::Variable* variable) {
    const bool shows = variable->storage == ir::Storage::output ||
                       (variable->storage == ir::Storage::shared && variable->attributes.has(ir::Attribute::offset));
    return storages.has(variable->storage) && !named.contains(variable) && !(variable->initializer && shows);
  };
  return std::erase_if(shader.variables, is_dead) != 0;
}

void retype_references(ir::Shader& shader, const std::function<ir::Type(const ir::Value&)>& change) {
  const auto retype = [&](const ir::Values& values) {
    for (ir::Value* value : values) {
      if (value->type().is_ref()) value->set_type(change(*value));
    }
  };
  for (ir::Function* function : shader.functions) {
    retype(function->body->parameters());
    for (ir::Type& type : function->result_types) {
      if (type.is_ref()) type = change(ir::Value(type, 0));
    }
  }
  ir::for_each_instruction(shader, [&](ir::Instruction& instruction) {
    retype(instruction.results());
    if (instruction.op() == Op::loop) retype(instruction.body().parameters());
  });
}

bool change_storage(ir::Shader& shader, ir::Storage from, ir::Storage to) {
  bool progress = false;
  for (ir::Variable* variable : shader.variables) {
    if (variable->storage != from) continue;
    variable->storage = to;
    progress = true;
  }
  if (!progress) return false;
  retype_references(shader, [&](const ir::Value& ref) {
    return ref.type().storage == from ? ir::ref_type(to, ref.type().pointee) : ref.type();
  });
  return true;
}

}  // namespace tachylite::passes
