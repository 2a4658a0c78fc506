// SPIR-V lets a value be used wherever its definition dominates. Here it must leave each construct as a result.
#include <map>

#include "base/error.h"
#include "compiler/ir/clone.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;

class Closer {
 public:
  explicit Closer(const ir::Shader& shader)
      : starts_(shader.instruction_count()), value_scopes_(shader.value_count()) {}

  bool close(const ir::Function& function) {
    std::vector<ir::Instruction*> instructions;
    number(*function.body, instructions);
    bool progress = false;
    for (ir::Instruction* instruction : instructions) progress |= close_operands(*instruction);
    return progress;
  }

 private:
  /// Times, in program order: after `start`, and up to `end`.
  struct Span {
    uint32_t start = 0;
    uint32_t end = 0;
    bool holds(uint32_t time) const { return start < time && time <= end; }
  };

  void number(const ir::Region& region, std::vector<ir::Instruction*>& instructions) {
    for (const ir::Value* parameter : region.parameters()) value_scopes_[parameter->id()].start = now_;
    for (ir::Instruction& instruction : region) {
      starts_[instruction.id()] = ++now_;
      instructions.push_back(&instruction);
      for (const ir::Region* inner : instruction.regions()) number(*inner, instructions);
      if (instruction.has(ir::Property::Construct)) after_construct_[&instruction].start = now_;
      for (const ir::Value* result : instruction.results()) value_scopes_[result->id()].start = now_;
    }
    for (const ir::Value* parameter : region.parameters()) value_scopes_[parameter->id()].end = now_;
    for (const ir::Instruction& instruction : region) {
      if (instruction.has(ir::Property::Construct)) after_construct_[&instruction].end = now_;
      for (const ir::Value* result : instruction.results()) value_scopes_[result->id()].end = now_;
    }
  }

  /// Those that this pass makes are always made where they are visible.
  bool is_visible(const ir::Value& value, uint32_t time) const {
    return value.id() >= value_scopes_.size() || value_scopes_[value.id()].holds(time);
  }

  /// Constants and references are made again beside their user, where later passes can still see what they are.
  bool close_operands(ir::Instruction& original) {
    const uint32_t time = starts_[original.id()];
    bool progress = false;
    std::vector<ir::Instruction*> users;
    for (ir::Instruction* user = &original; user != nullptr;) {
      for (size_t index = 0; index < user->operands().size(); ++index) {
        ir::Value& value = *user->operand(index);
        if (is_visible(value, time)) continue;
        if (value_scopes_[value.id()].start >= time) fail("{} uses a value before its definition", name_of(original));
        const ir::Instruction* definition = value.definition();
        if (definition != nullptr && (is_deref(*definition) || definition->op() == Op::const_)) {
          ir::Builder b = ir::Builder::before(*user);
          users.push_back(&ir::Cloner().copy(b, *definition));
          user->set_operand(index, users.back()->result());
        } else {
          user->set_operand(index, reach(value, *user, time));
        }
        progress = true;
      }
      user = users.empty() ? nullptr : users.back();
      if (user != nullptr) users.pop_back();
    }
    return progress;
  }

  static std::string_view name_of(const ir::Instruction& instruction) { return ir::op_info(instruction.op()).name; }

  /// What stands for the value at this user: undef on a path that does not pass its definition.
  ir::Value* reach(ir::Value& value, ir::Instruction& user, uint32_t time) {
    if (is_visible(value, time)) return &value;
    if (value_scopes_[value.id()].start < time) {
      for (ir::Instruction* construct = value.region()->owner(); construct != nullptr;
           construct = construct->parent()) {
        const Span after = after_construct_.at(construct);
        if (after.holds(time)) return result_for(value, *construct);
        if (time <= after.start) break;
      }
    }
    return ir::Builder::before(user).undef(value.type());
  }

  ir::Value* result_for(ir::Value& value, ir::Instruction& construct) {
    ir::Value*& result = results_[{value.id(), construct.id()}];
    if (result != nullptr) return result;
    result = construct.add_result(value.type());
    for (ir::Instruction* jump : construct.jumps()) {
      if (jump->op() == Op::exit) jump->add_operand(reach(value, *jump, starts_[jump->id()]));
    }
    return result;
  }

  uint32_t now_ = 0;
  std::vector<uint32_t> starts_;
  std::vector<Span> value_scopes_;
  std::unordered_map<const ir::Instruction*, Span> after_construct_;
  std::map<std::pair<uint32_t, uint32_t>, ir::Value*> results_;
};

}  // namespace

bool convert_to_lcssa(ir::Shader& shader) {
  Closer closer(shader);
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= closer.close(*function);
  return progress;
}

}  // namespace tachylite::passes
