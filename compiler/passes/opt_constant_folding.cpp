#include <cstring>

#include "compiler/ir/alu.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;

ir::Value* fold_arithmetic(ir::Builder& b, const ir::Instruction& instruction) {
  std::array<ir::ConstantBits, 3> sources{};
  for (size_t index = 0; index < instruction.operands().size(); ++index) {
    const ir::Instruction* constant = instruction.operand(index)->defined_by(Op::const_);
    if (constant == nullptr) return nullptr;
    sources[index] = constant->bits;
  }
  const ir::Type own = instruction.operand(ir::typed_source(instruction.op()))->type();
  return b.constant_bits(instruction.type(), ir::evaluate_alu(instruction.op(), own, instruction.type(), sources));
}

ir::Value* read_data_section(ir::Builder& b, const ir::Instruction& load) {
  const std::vector<std::byte>& data = b.shader().constant_data;
  const std::optional<uint64_t> offset = load.operand(0)->constant();
  const ir::Type type = load.type();
  if (!offset || *offset + type.bytes() > data.size()) return nullptr;
  ir::Values scalars;
  for (unsigned component = 0; component < type.components; ++component) {
    uint64_t bits = 0;
    std::memcpy(&bits, &data[*offset + component * type.scalar_bytes()], type.scalar_bytes());
    scalars.push_back(b.constant_bits(type.scalar(), {bits}));
  }
  return gather(b, scalars);
}

}  // namespace

ir::Rewritten fold_constant(ir::Builder& b, ir::Instruction& instruction) {
  if (instruction.has(ir::Property::Alu)) {
    return instruction.has(ir::Property::Inexact) ? nullptr : fold_arithmetic(b, instruction);
  }
  switch (instruction.op()) {
    // Any value would do, and zero makes a shader that reads an unset variable give the same on every tier.
    case Op::undef: return instruction.type().is_ref() ? nullptr : b.zero(instruction.type());
    case Op::load_constant: return read_data_section(b, instruction);
    case Op::any_in_batch:
    case Op::vote_any:
    case Op::vote_all:
    case Op::read_first:
    case Op::shuffle:
    case Op::quad_swizzle: return instruction.operand(0)->constant() ? instruction.operand(0) : nullptr;
    default: return nullptr;
  }
}

bool opt_constant_folding(ir::Shader& shader) { return apply_rules(shader, std::array{fold_constant}); }

}  // namespace tachylite::passes
