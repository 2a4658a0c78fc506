// The choice looks at the expression alone, so that two shaders which compute a position alike get the same bits.
#include "compiler/ir/rewrite.h"
#include "compiler/passes/optimize.h"

namespace tachylite::passes {
namespace {

using ir::Op;

/// ±(x * y)
struct Product {
  ir::Value* x;
  ir::Value* y;
  bool is_negated;
};

std::optional<Product> find_product(const ir::Value* value) {
  const ir::Instruction* negation = value->defined_by(Op::fneg);
  const ir::Instruction* product = (negation != nullptr ? negation->operand(0) : value)->defined_by(Op::fmul);
  if (product == nullptr || product->attributes.has(ir::Attribute::exact)) return std::nullopt;
  return Product{product->operand(0), product->operand(1), negation != nullptr};
}

ir::Rewritten contract(ir::Builder& b, ir::Instruction& sum) {
  const bool subtracts = sum.op() == Op::fsub;
  if ((sum.op() != Op::fadd && !subtracts) || sum.attributes.has(ir::Attribute::exact)) return nullptr;
  const auto [left, right] = sum.sources<2>();
  // The right first: in a sum of many products, each is then fused with the total of those before it.
  if (const std::optional<Product> product = find_product(right)) {
    return b.ffma(product->is_negated != subtracts ? b.fneg(product->x) : product->x, product->y, left);
  }
  const std::optional<Product> product = find_product(left);
  if (!product) return nullptr;
  ir::Value* addend = subtracts ? b.fneg(right) : right;
  return b.ffma(product->is_negated ? b.fneg(product->x) : product->x, product->y, addend);
}

}  // namespace

bool contract_multiply_add(ir::Shader& shader) { return ir::rewrite(shader, contract); }

}  // namespace tachylite::passes
