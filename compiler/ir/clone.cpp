#include "compiler/ir/clone.h"

namespace tachylite::ir {
namespace {

template <typename T>
T* mapped(const std::unordered_map<const T*, T*>& map, T* original) {
  if (original == nullptr) return nullptr;
  const auto found = map.find(original);
  return found == map.end() ? original : found->second;
}

void copy_whole_region(Cloner& cloner, const Region& original, Region& region) {
  for (const Value* parameter : original.parameters()) {
    cloner.values[parameter] = region.add_parameter(parameter->type());
  }
  Builder b(region);
  cloner.copy(b, original);
}

}  // namespace

Value* Cloner::operator[](Value* original) const { return mapped(values, original); }

Instruction& Cloner::copy(Builder& b, const Instruction& original) {
  Values operands = original.operands();
  for (Value*& operand : operands) operand = (*this)[operand];
  Instruction& made = b.instruction(original.op(), std::move(operands), original.attributes);
  made.location = original.location;
  made.bits = original.bits;
  made.variable = mapped(variables, original.variable);
  made.callee = mapped(functions, original.callee);
  made.set_target(mapped(constructs, original.target()));
  for (const Value* result : original.results()) values[result] = made.add_result(result->type());
  if (original.has(Property::Construct)) constructs[&original] = &made;
  for (size_t index = 0; index < original.regions().size(); ++index) {
    copy_whole_region(*this, original.body(index), made.body(index));
  }
  return made;
}

void Cloner::copy(Builder& b, const Region& original) {
  for (const Instruction& instruction : original) copy(b, instruction);
}

std::unique_ptr<Shader> clone(const Shader& original) { return clone(original, original.functions); }

std::unique_ptr<Shader> clone(const Shader& original, std::span<Function* const> functions) {
  auto shader = std::make_unique<Shader>(original.shared_types());
  shader->info = original.info;
  shader->constant_data = original.constant_data;
  shader->source_files = original.source_files;
  Cloner cloner;
  for (const Variable* variable : original.variables) cloner.variables[variable] = &shader->add_variable(*variable);
  for (const Function* function : functions) {
    Function& made = shader->add_function(function->name);
    made.result_types = function->result_types;
    cloner.functions[function] = &made;
  }
  for (const Function* function : functions) {
    copy_whole_region(cloner, *function->body, *cloner.functions[function]->body);
  }
  return shader;
}

}  // namespace tachylite::ir
