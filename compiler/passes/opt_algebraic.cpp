// The rules that hold for whole classes of operation. The algebraic_*.cpp files have the others, by topic.
#include "compiler/passes/optimize.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;
using ir::Property;

/// (a op j) op k = a op (j op k)
ir::Value* merge_constants(const Expression& e) {
  if (!e.k || !ir::op_info(e.op).has(Property::Associates)) return nullptr;
  const WithConstant inner = with_constant(e.x, e.op);
  return inner ? e.b.alu(e.op, {inner.x, e.b.alu(e.op, {e.y, inner.k})}) : nullptr;
}

/// (c ? i : j) op k = c ? i op k : j op k
ir::Value* fold_into_choice(const Expression& e) {
  const ir::Instruction* choice = e.x->defined_by(Op::select);
  if (choice == nullptr || !e.k || e.z != nullptr || ir::op_info(e.op).has(Property::Inexact)) return nullptr;
  const auto [condition, i, j] = choice->sources<3>();
  if (!i->constant() || !j->constant() || !(e.result.is_bool() || is_used_once(e.x))) return nullptr;
  ir::Value* on_true = e.b.alu(e.op, {i, e.y});
  return e.b.select(condition, on_true, e.b.alu(e.op, {j, e.y}));
}

constexpr std::array kTopics = {merge_constants, fold_into_choice, simplify_sum_or_product, simplify_division,
                                simplify_bits,   simplify_choice,  simplify_conversion,     simplify_float};

}  // namespace

ir::Rewritten simplify_algebra(ir::Builder& b, ir::Instruction& instruction) {
  if (!instruction.has(Property::Alu)) return nullptr;
  const auto source = [&](size_t index) {
    return index < instruction.operands().size() ? instruction.operand(index) : nullptr;
  };
  const Op op = instruction.op();
  ir::Value* x = source(0);
  ir::Value* y = source(1);
  if ((instruction.has(Property::Commutes) || op == Op::ffma) && x->constant() && !y->constant()) {
    instruction.set_operand(0, y);
    instruction.set_operand(1, x);
    return ir::Rewritten::changed();
  }
  const std::optional<uint64_t> k = y != nullptr ? y->constant() : std::nullopt;
  const Expression e{b, op, source(ir::typed_source(op))->type(), instruction.type(), x, y, source(2), k};
  for (const auto topic : kTopics) {
    if (ir::Value* simpler = topic(e)) return simpler;
  }
  return nullptr;
}

bool opt_algebraic(ir::Shader& shader) { return apply_rules(shader, std::array{simplify_algebra}); }

}  // namespace tachylite::passes
