// Constants, specialised and folded as they are declared.
#include "base/bits.h"
#include "compiler/spirv/opencl/kernel.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using Kind = Type::Kind;

const Constant& constant_operand(const Reader& r, Id id) {
  const Constant* constant = r.object(id).constant;
  if (constant == nullptr) fail("%{} is not a constant", id);
  return *constant;
}

const Constant& constant_operand(const Reader& r, Id id, const Type& expected) {
  const Constant& constant = constant_operand(r, id);
  expect_same_shape(*constant.type, expected);
  return constant;
}

Constant scalar_constant(const Reader& r, const Instruction& in) {
  const ir::Type type = r.result_value_type();
  const bool has_literal = in.opcode == spv::OpConstant || in.opcode == spv::OpSpecConstant;
  if (type.components != 1 || type.is_bool() == has_literal) fail("its type does not suit it");

  uint64_t bits = in.opcode == spv::OpConstantTrue || in.opcode == spv::OpSpecConstantTrue ? 1 : 0;
  if (has_literal) bits = type.bits == 64 ? uint64_t{in[1]} << 32 | in[0] : in[0];
  if (const std::optional<uint32_t> id = r.module.decorations(in.result).find(spv::DecorationSpecId)) {
    const auto given = r.specialization.find(*id);
    if (given != r.specialization.end()) bits = type.is_bool() ? given->second != 0 : given->second;
  }
  return {.type = &r.result_type(), .bits = {bits & low_bits(type.bits)}};
}

Constant composite_constant(const Reader& r, const Instruction& in) {
  Constant whole{.type = &r.result_type()};
  if (in.size() != whole.type->length) fail("it has {} parts, but its type has {}", in.size(), whole.type->length);
  for (uint32_t index = 0; index < in.size(); ++index) {
    const Constant& part = constant_operand(r, in[index], whole.type->part(index));
    if (whole.type->is_composite()) {
      whole.parts.push_back(&part);
    } else {
      whole.bits[index] = part.bits[0];
    }
  }
  return whole;
}

Constant inserted(Reader& r, const Constant& whole, const Constant& part, std::span<const uint32_t> path) {
  if (path.empty()) {
    expect_same_shape(*part.type, *whole.type);
    return part;
  }
  const Constant replaced = inserted(r, constant_part(r, whole, path.front()), part, path.subspan(1));
  Constant result{.type = whole.type, .bits = whole.bits};
  if (!whole.type->is_composite()) {
    result.bits[path.front()] = replaced.bits[0];
    return result;
  }
  r.spend(whole.type->length);
  for (uint32_t index = 0; index < whole.type->length; ++index) {
    result.parts.push_back(index == path.front() ? &r.constants.emplace_back(replaced)
                                                 : &constant_part(r, whole, index));
  }
  return result;
}

Constant specialized_operation(Reader& r, const Instruction& in) {
  const Instruction operation = in.inner_operation();
  if (operation.opcode == spv::OpCompositeExtract) {
    const Constant* part = &constant_operand(r, operation[0]);
    for (const uint32_t index : operation.from(1)) part = &constant_part(r, *part, index);
    r.spend(part->parts.size());
    return *part;
  }
  if (operation.opcode == spv::OpCompositeInsert) {
    return inserted(r, constant_operand(r, operation[1]), constant_operand(r, operation[0]), operation.from(2));
  }
  if (operation.opcode == spv::OpSelect && r.result_type().is_composite()) {
    const Constant& chosen = constant_operand(r, operation[r.value(operation[0], ir::kBool)->constant() != 0 ? 1 : 2]);
    r.spend(chosen.parts.size());
    return chosen;
  }
  // The builder folds whatever has only constant operands.
  const bool is_read = read_arithmetic(r, operation) || read_composite(r, operation);
  const ir::Instruction* folded = is_read ? r.value(in.result)->defined_by(Op::const_) : nullptr;
  if (folded == nullptr) fail("{} cannot make a constant", operation.name());
  return {.type = &r.result_type(), .bits = folded->bits};
}

void add_scalars(const Constant& constant, uint64_t first, std::vector<uint64_t>& scalars) {
  if (!constant.type->is_composite()) {
    scalars.resize(first);
    scalars.insert(scalars.end(), constant.bits.begin(), constant.bits.begin() + constant.type->leaf.components);
  }
  for (const Constant* part : constant.parts) {
    add_scalars(*part, first, scalars);
    first += part->type->shape->scalar_count;
  }
}

}  // namespace

const Constant& constant_part(Reader& r, const Constant& whole, uint32_t index) {
  const Type& type = whole.type->part(index);
  if (!whole.parts.empty()) return *whole.parts[index];
  return r.constants.emplace_back(
      Constant{.type = &type, .bits = {whole.type->is_composite() ? 0 : whole.bits[index]}});
}

void add_constant_leaves(Reader& r, const Constant& constant, const Type& type, Values& leaves) {
  if (type.is_composite()) {
    // A composite that is all zero has no parts, and stands for each of them.
    for (uint32_t index = 0; index < type.length; ++index) {
      add_constant_leaves(r, constant.parts.empty() ? constant : *constant.parts[index], type.part(index), leaves);
    }
  } else if (constant.variable != nullptr) {
    leaves.push_back(constant_address(r, constant));
  } else if (type.leaf.is_ref()) {
    leaves.push_back(r.b.value(Op::deref_cast, type.leaf, {r.b.u64(0)}));
  } else {
    leaves.push_back(r.b.constant_bits(type.leaf, constant.bits));
  }
}

std::vector<uint64_t> constant_scalars(Reader& r, const Constant& constant) {
  if (!constant.parts.empty()) r.spend_on(*constant.type);
  std::vector<uint64_t> scalars;
  add_scalars(constant, 0, scalars);
  return scalars;
}

bool read_constant(Reader& r, const Instruction& in) {
  Constant constant;
  switch (in.opcode) {
    case spv::OpConstantTrue:
    case spv::OpConstantFalse:
    case spv::OpConstant:
    case spv::OpSpecConstantTrue:
    case spv::OpSpecConstantFalse:
    case spv::OpSpecConstant: constant = scalar_constant(r, in); break;
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite: constant = composite_constant(r, in); break;
    // Zero is as good as any value, and is the same on every run.
    case spv::OpUndef:
      if (r.result_type().kind == Kind::none) return true;
      [[fallthrough]];
    case spv::OpConstantNull: constant.type = &r.result_type(); break;
    case spv::OpSpecConstantOp: constant = specialized_operation(r, in); break;
    default: return false;
  }
  expect_same_shape(*constant.type, r.result_type());
  r.define(in.result, {.type = &r.result_type(), .constant = &r.constants.emplace_back(std::move(constant))});
  return true;
}

}  // namespace tachylite::spirv
