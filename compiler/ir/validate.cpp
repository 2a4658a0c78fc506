// The rules of structure: scopes, terminators, jumps and calls. type_rules.cpp has those of each operation.
#include "compiler/ir/validate.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "compiler/ir/names.h"
#include "compiler/ir/syntax.h"
#include "compiler/ir/text.h"
#include "compiler/ir/type_rules.h"

namespace tachylite::ir {
namespace {

Type type_of(Type type) { return type; }
Type type_of(const Value* value) { return value->type(); }

template <typename Expected>
void check_arguments(const Values& given, const Expected& expected, std::string_view what) {
  if (given.size() != expected.size()) fail("has {} {}, not {}", given.size(), what, expected.size());
  for (size_t index = 0; index < given.size(); ++index) {
    if (given[index]->type() == type_of(expected[index])) continue;
    fail("has a {} among its {}, in place of a {}", to_string(given[index]->type()), what,
         to_string(type_of(expected[index])));
  }
}

void check_info(const ShaderInfo& info) {
  for (const auto& [name, field, most, least] : kInfoNumbers) {
    if (info.*field < least || info.*field > most) fail("has {}={}, outside {} to {}", name, info.*field, least, most);
  }
}

void check_variable(const Variable& variable) {
  if (variable.type == nullptr || variable.storage == Storage::none) fail("has no type or no storage");
  check_attributes(variable.attributes);
  if (variable.initializer && variable.initializer->size() > variable.type->scalar_count) {
    fail("has {} initial values for {} scalars", variable.initializer->size(), variable.type->scalar_count);
  }
}

/// The checks throw an Error, which `run` pins on the instruction that was being looked at.
class Validator {
 public:
  Validator(const Shader& shader, Scoping scoping)
      : shader_(shader),
        scoping_(scoping),
        variables_(shader.variables.begin(), shader.variables.end()),
        visible_(shader.value_count()),
        entered_(shader.instruction_count()) {
    for (const Function* function : shader.functions) callees_[function];
  }

  std::optional<Violation> run() {
    std::string subject = "the shader";
    try {
      if (shader_.functions.empty()) fail("has no function");
      check_info(shader_.info);
      for (const Variable* variable : shader_.variables) {
        subject = "variable @" + variable->name;
        check_variable(*variable);
      }
      for (const Function* function : shader_.functions) {
        subject = "function @" + function->name;
        check_function(*function);
      }
      subject = "the shader";
      check_for_recursion();
    } catch (const Error& error) {
      if (at_ != nullptr) subject = name_of(at_->op());
      return Violation{at_, subject + " " + error.what()};
    }
    return std::nullopt;
  }

 private:
  void check_function(const Function& function) {
    function_ = &function;
    for (const Type type : function.result_types) check_type(type);
    check_region(*function.body);
    hide_since(0);
  }

  void define(const Values& values) {
    for (const Value* value : values) {
      check_type(value->type());
      visible_[value->id()] = true;
      defined_.push_back(value->id());
    }
  }

  void hide_since(size_t count) {
    for (; defined_.size() > count; defined_.pop_back()) visible_[defined_.back()] = false;
  }

  void check_region(const Region& region) {
    const size_t outer_count = defined_.size();
    at_ = region.owner();
    if (!region.is_terminated()) fail("has a body that does not end in a terminator");
    if (at_ != nullptr && at_->op() != Op::loop && !region.parameters().empty()) fail("cannot have parameters");
    define(region.parameters());
    for (const Instruction& instruction : region) check_instruction(instruction);
    at_ = region.owner();
    if (scoping_ == Scoping::strict) hide_since(outer_count);
  }

  void check_instruction(const Instruction& instruction) {
    at_ = &instruction;
    for (size_t index = 0; index < instruction.operands().size(); ++index) {
      const uint32_t id = instruction.operand(index)->id();
      if (id >= visible_.size() || !visible_[id]) fail("cannot see the definition of its operand {}", index);
    }
    if (instruction.has(Property::Terminator) && instruction.next() != nullptr) fail("is not last in its region");
    check_operation(instruction);
    check_links(instruction);
    entered_[instruction.id()] = true;
    for (const Region* inner : instruction.regions()) check_region(*inner);
    entered_[instruction.id()] = false;
    define(instruction.results());
  }

  /// What it names besides its operands.
  void check_links(const Instruction& instruction) {
    const Values& operands = instruction.operands();
    switch (instruction.op()) {
      case Op::loop: return check_arguments(operands, instruction.body().parameters(), "initial values");
      case Op::exit: return check_arguments(operands, target_of(instruction).results(), "values");
      case Op::continue_:
        if (target_of(instruction).op() != Op::loop) fail("names a construct that is not a loop");
        return check_arguments(operands, instruction.target()->body().parameters(), "values");
      case Op::return_: return check_arguments(operands, function_->result_types, "values");
      case Op::call:
        if (!callees_.contains(instruction.callee)) fail("names no function of the shader");
        callees_[function_].push_back(instruction.callee);
        check_arguments(operands, instruction.callee->body->parameters(), "arguments");
        return check_arguments(instruction.results(), instruction.callee->result_types, "results");
      case Op::deref_var:
        if (!variables_.contains(instruction.variable)) fail("names no variable of the shader");
        if (instruction.type() != ref_type(instruction.variable->storage, instruction.variable->type)) {
          fail("gives a {}, which is not its variable's type", to_string(instruction.type()));
        }
        return;
      default:
        if (instruction.target() != nullptr) fail("cannot name a construct");
    }
  }

  const Instruction& target_of(const Instruction& jump) const {
    const Instruction* target = jump.target();
    if (target == nullptr || target->id() >= entered_.size() || !entered_[target->id()]) {
      fail("names no construct that encloses it");
    }
    return *target;
  }

  /// Takes away functions that nothing calls until none is left, or only those that a cycle reaches.
  void check_for_recursion() {
    std::unordered_map<const Function*, size_t> call_counts;
    for (const auto& [caller, callees] : callees_) {
      for (const Function* callee : callees) ++call_counts[callee];
    }
    std::vector<const Function*> uncalled;
    for (const Function* function : shader_.functions) {
      if (!call_counts.contains(function)) uncalled.push_back(function);
    }
    for (size_t next = 0; next < uncalled.size(); ++next) {
      for (const Function* callee : callees_[uncalled[next]]) {
        if (--call_counts[callee] == 0) uncalled.push_back(callee);
      }
    }
    if (uncalled.size() != shader_.functions.size()) fail("has a function that calls itself");
  }

  const Shader& shader_;
  Scoping scoping_;
  std::unordered_set<const Variable*> variables_;
  std::unordered_map<const Function*, std::vector<const Function*>> callees_;
  std::vector<bool> visible_;
  std::vector<uint32_t> defined_;
  std::vector<bool> entered_;
  const Function* function_ = nullptr;
  const Instruction* at_ = nullptr;
};

}  // namespace

std::optional<Violation> find_violation(const Shader& shader, Scoping scoping) {
  return Validator(shader, scoping).run();
}

void validate(const Shader& shader, std::string_view when, Scoping scoping) {
  const std::optional<Violation> violation = find_violation(shader, scoping);
  if (!violation) return;
  fail("invalid IR after {}: {}\n{}", when, violation->message,
       print(shader, violation->instruction, violation->message));
}

}  // namespace tachylite::ir
