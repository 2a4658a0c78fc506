// An invariant output must get the same bits in any shader that computes it the same way, so nothing that it depends
// on, by data or by control, may be rewritten inexactly.
#include <unordered_map>
#include <utility>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;

class Propagator {
 public:
  explicit Propagator(const ir::Shader& shader)
      : shader_(shader), seen_values_(shader.value_count()), seen_constructs_(shader.instruction_count()) {}

  bool run() {
    ir::for_each_instruction(shader_, [&](const ir::Instruction& instruction) {
      if (instruction.attributes.has(ir::Attribute::invariant)) depend_on_all(instruction);
    });
    if (pending_.empty()) return false;
    ir::for_each_instruction(shader_, [&](const ir::Instruction& store) {
      if (store.op() == Op::store_deref) stores_[variable_of(store)].push_back(&store);
    });
    while (!pending_.empty()) {
      const ir::Value& value = *pending_.back();
      pending_.pop_back();
      trace(value);
    }
    return progress_;
  }

 private:
  static const ir::Variable* variable_of(const ir::Instruction& access) {
    const std::vector<ir::Instruction*> path = deref_path(*access.operand(0));
    return path.empty() ? nullptr : path.front()->variable;
  }

  void depend_on(const ir::Value* value) {
    if (seen_values_[value->id()]) return;
    seen_values_[value->id()] = true;
    pending_.push_back(value);
  }

  /// On what decides whether it runs.
  void depend_on_control(const ir::Instruction& instruction) {
    for (const ir::Instruction* at = instruction.parent(); at != nullptr && !seen_constructs_[at->id()];
         at = at->parent()) {
      seen_constructs_[at->id()] = true;
      if (at->op() == Op::if_) depend_on(at->operand(0));
      for (const ir::Instruction* jump : at->jumps()) jumps_.push_back(jump);
    }
  }

  void depend_on_all(const ir::Instruction& instruction) {
    for (const ir::Value* operand : instruction.operands()) depend_on(operand);
    jumps_.push_back(&instruction);
    settle_control();
  }

  void settle_control() {
    while (!jumps_.empty()) {
      const ir::Instruction& jump = *jumps_.back();
      jumps_.pop_back();
      depend_on_control(jump);
    }
  }

  void depend_on_jumps(const ir::Instruction& construct, Op op, uint32_t position) {
    for (const ir::Instruction* jump : construct.jumps()) {
      if (jump->op() == op) depend_on(jump->operand(position));
      jumps_.push_back(jump);
    }
    settle_control();
  }

  void trace(const ir::Value& value) {
    ir::Instruction* definition = value.definition();
    if (definition == nullptr) {
      const ir::Instruction* loop = value.region()->owner();
      if (loop == nullptr) return;
      depend_on(loop->operand(value.position()));
      depend_on_jumps(*loop, Op::continue_, value.position());
    } else if (definition->has(ir::Property::Construct)) {
      depend_on_jumps(*definition, Op::exit, value.position());
    } else {
      trace_operands(*definition);
    }
  }

  void trace_operands(ir::Instruction& instruction) {
    for (const ir::Value* operand : instruction.operands()) depend_on(operand);
    if (instruction.op() == Op::load_deref) {
      for (const ir::Instruction* store : std::exchange(stores_[variable_of(instruction)], {})) depend_on_all(*store);
    }
    if (!instruction.has(ir::Property::Alu) || instruction.attributes.has(ir::Attribute::exact)) return;
    if (!instruction.operand(ir::typed_source(instruction.op()))->type().is_float()) return;
    instruction.attributes.set(ir::Attribute::exact);
    progress_ = true;
  }

  const ir::Shader& shader_;
  std::vector<bool> seen_values_;
  std::vector<bool> seen_constructs_;
  std::vector<const ir::Value*> pending_;
  std::vector<const ir::Instruction*> jumps_;
  std::unordered_map<const ir::Variable*, std::vector<const ir::Instruction*>> stores_;
  bool progress_ = false;
};

}  // namespace

bool propagate_invariant(ir::Shader& shader) { return Propagator(shader).run(); }

}  // namespace tachylite::passes
