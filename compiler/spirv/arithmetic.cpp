// The core instructions that compute: arithmetic, comparisons, conversions, bit fields and linear algebra.
#include "compiler/library/math_linear.h"
#include "compiler/library/math_numeric.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

enum Form : uint8_t { kPlain = 0, kSwapped = 1, kInverted = 2 };

/// An instruction that is one of the IR's, perhaps with its sources swapped or its result inverted.
struct Direct {
  Op op;
  unsigned form = kPlain;
};

std::optional<Direct> direct_form(spv::Op opcode) {
  // clang-format off
  switch (opcode) {
    case spv::OpSNegate:                 return {{Op::ineg}};
    case spv::OpIAdd:                    return {{Op::iadd}};
    case spv::OpISub:                    return {{Op::isub}};
    case spv::OpIMul:                    return {{Op::imul}};
    case spv::OpUDiv:                    return {{Op::udiv}};
    case spv::OpSDiv:                    return {{Op::idiv}};
    case spv::OpUMod:                    return {{Op::urem}};
    case spv::OpSRem:                    return {{Op::irem}};
    case spv::OpFNegate:                 return {{Op::fneg}};
    case spv::OpFAdd:                    return {{Op::fadd}};
    case spv::OpFSub:                    return {{Op::fsub}};
    case spv::OpFMul:                    return {{Op::fmul}};
    case spv::OpVectorTimesScalar:       return {{Op::fmul}};
    case spv::OpFDiv:                    return {{Op::fdiv}};
    case spv::OpNot:                     return {{Op::inot}};
    case spv::OpBitwiseAnd:              return {{Op::iand}};
    case spv::OpBitwiseOr:               return {{Op::ior}};
    case spv::OpBitwiseXor:              return {{Op::ixor}};
    case spv::OpBitReverse:              return {{Op::bit_reverse}};
    case spv::OpLogicalNot:              return {{Op::inot}};
    case spv::OpLogicalAnd:              return {{Op::iand}};
    case spv::OpLogicalOr:               return {{Op::ior}};
    case spv::OpLogicalEqual:            return {{Op::ieq}};
    case spv::OpLogicalNotEqual:         return {{Op::ine}};
    case spv::OpIEqual:                  return {{Op::ieq}};
    case spv::OpINotEqual:               return {{Op::ine}};
    case spv::OpULessThan:               return {{Op::ult}};
    case spv::OpULessThanEqual:          return {{Op::ule}};
    case spv::OpUGreaterThan:            return {{Op::ult, kSwapped}};
    case spv::OpUGreaterThanEqual:       return {{Op::ule, kSwapped}};
    case spv::OpSLessThan:               return {{Op::ilt}};
    case spv::OpSLessThanEqual:          return {{Op::ile}};
    case spv::OpSGreaterThan:            return {{Op::ilt, kSwapped}};
    case spv::OpSGreaterThanEqual:       return {{Op::ile, kSwapped}};
    case spv::OpFOrdEqual:               return {{Op::feq}};
    case spv::OpFUnordNotEqual:          return {{Op::fne}};
    case spv::OpFOrdLessThan:            return {{Op::flt}};
    case spv::OpFOrdLessThanEqual:       return {{Op::fle}};
    case spv::OpFOrdGreaterThan:         return {{Op::flt, kSwapped}};
    case spv::OpFOrdGreaterThanEqual:    return {{Op::fle, kSwapped}};
    case spv::OpFUnordLessThan:          return {{Op::fle, kSwapped | kInverted}};
    case spv::OpFUnordLessThanEqual:     return {{Op::flt, kSwapped | kInverted}};
    case spv::OpFUnordGreaterThan:       return {{Op::fle, kInverted}};
    case spv::OpFUnordGreaterThanEqual:  return {{Op::flt, kInverted}};
    case spv::OpConvertFToU:             return {{Op::f2u}};
    case spv::OpConvertFToS:             return {{Op::f2i}};
    case spv::OpConvertUToF:             return {{Op::u2f}};
    case spv::OpConvertSToF:             return {{Op::i2f}};
    case spv::OpUConvert:                return {{Op::u2u}};
    case spv::OpSConvert:                return {{Op::i2i}};
    default:                             return std::nullopt;
  }
  // clang-format on
}

Value* build_direct(Reader& r, const Instruction& in, Direct direct) {
  Value* first = r.value(in[0]);
  const ir::OpInfo& info = ir::op_info(direct.op);
  if (info.has(ir::Property::Conversion)) return r.b.convert(direct.op, first, r.result_value_type());
  if (info.operand_count == 1) return r.b.alu(direct.op, {first});
  Value* second = r.value(in[1]);
  if ((direct.form & kSwapped) != 0) std::swap(first, second);
  Value* result = r.b.alu(direct.op, {first, second});
  return (direct.form & kInverted) != 0 ? r.b.inot(result) : result;
}

/// Null for any other instruction, here and below.
Value* build_binary(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  const auto apply = [&](auto build) {
    Value* x = r.value(in[0]);
    return build(x, r.value(in[1], x->type()));
  };
  const auto shift = [&](Op op) {
    Value* x = r.value(in[0]);
    return b.alu(op, {x, r.unsigned32(in[1], x->type().components)});
  };
  const auto differ = [&](Value* x, Value* y) {
    Value* less = b.flt(x, y);
    return b.ior(less, b.flt(y, x));
  };
  switch (in.opcode) {
    case spv::OpShiftLeftLogical: return shift(Op::ishl);
    case spv::OpShiftRightLogical: return shift(Op::ushr);
    case spv::OpShiftRightArithmetic: return shift(Op::ishr);
    case spv::OpSMod: return apply([&](Value* x, Value* y) { return library::signed_modulo(b, x, y); });
    case spv::OpFRem: return apply([&](Value* x, Value* y) { return library::float_remainder(b, x, y, Op::ftrunc); });
    case spv::OpFMod: return apply([&](Value* x, Value* y) { return library::float_remainder(b, x, y, Op::ffloor); });
    case spv::OpFOrdNotEqual: return apply(differ);
    case spv::OpFUnordEqual: return b.inot(apply(differ));
    case spv::OpDot: return apply([&](Value* x, Value* y) { return library::dot(b, x, y); });
    default: return nullptr;
  }
}

/// A scalar, a vector or a device address.
Value* bits_operand(Reader& r, Id id) {
  const Object& object = r.object(id);
  return object.type->is_physical_pointer() ? r.leaves(object).front() : r.value(id);
}

ir::Type bits_result_type(const Reader& r) {
  return r.result_type().is_physical_pointer() ? ir::kU64 : r.result_value_type();
}

Value* convert_float(Reader& r, const Instruction& in) {
  const uint32_t mode =
      r.module.decorations(in.result).find(spv::DecorationFPRoundingMode).value_or(spv::FPRoundingModeRTE);
  Value* x = r.value(in[0]);
  if (mode == spv::FPRoundingModeRTE) return r.b.f2f(x, r.result_value_type());
  if (mode != spv::FPRoundingModeRTZ) fail("Vulkan rounds only to nearest even and towards zero");
  return library::narrow_towards_zero(r.b, x, r.result_value_type());
}

Value* build_unary(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  switch (in.opcode) {
    case spv::OpAny: return b.combine(Op::ior, r.value(in[0]));
    case spv::OpAll: return b.combine(Op::iand, r.value(in[0]));
    case spv::OpIsNan: return library::is_nan(b, r.value(in[0]));
    case spv::OpIsInf: return library::is_infinite(b, r.value(in[0]));
    case spv::OpBitCount: return b.u2u(b.bit_count(r.value(in[0])), r.result_value_type());
    case spv::OpFConvert: return convert_float(r, in);
    case spv::OpQuantizeToF16: return library::quantize_to_half(b, r.value(in[0]));
    case spv::OpBitcast: return b.reinterpret(bits_operand(r, in[0]), bits_result_type(r));
    case spv::OpConvertPtrToU:
    case spv::OpConvertUToPtr: return b.u2u(bits_operand(r, in[0]), bits_result_type(r));
    default: return nullptr;
  }
}

Value* build_bit_field(Reader& r, const Instruction& in) {
  const bool inserts = in.opcode == spv::OpBitFieldInsert;
  if (!inserts && in.opcode != spv::OpBitFieldSExtract && in.opcode != spv::OpBitFieldUExtract) return nullptr;
  Value* base = r.value(in[0]);
  Value* offset = r.unsigned32(in[inserts ? 2 : 1]);
  Value* count = r.unsigned32(in[inserts ? 3 : 2]);
  if (inserts) return library::insert_bits(r.b, base, r.value(in[1], base->type()), offset, count);
  return library::extract_bits(r.b, base, offset, count, in.opcode == spv::OpBitFieldSExtract);
}

Value* build_integer_dot(Reader& r, const Instruction& in) {
  if (in.opcode < spv::OpSDot || in.opcode > spv::OpSUDotAccSat) return nullptr;
  const bool is_unsigned = in.opcode == spv::OpUDot || in.opcode == spv::OpUDotAccSat;
  const bool is_signed = in.opcode == spv::OpSDot || in.opcode == spv::OpSDotAccSat;
  const auto widened = [&](Id id, bool has_sign) {
    Value* vector = r.value(id);
    if (vector->type() == ir::kU32) vector = r.b.reinterpret(vector, ir::kU8.vector(4));
    return r.b.convert(has_sign ? Op::i2i : Op::u2u, vector, r.result_value_type());
  };
  Value* first = widened(in[0], !is_unsigned);
  Value* sum = r.b.combine(Op::iadd, r.b.imul(first, widened(in[1], is_signed)));
  if (in.opcode < spv::OpSDotAccSat) return sum;
  return r.b.alu(is_unsigned ? Op::uadd_sat : Op::iadd_sat, {sum, r.value(in[2])});
}

/// The instructions that give a low and a high half. Empty for any other, here and below.
Values build_extended(Reader& r, const Instruction& in) {
  if (in.opcode < spv::OpIAddCarry || in.opcode > spv::OpSMulExtended) return {};
  ir::Builder& b = r.b;
  Value* x = r.value(in[0]);
  Value* y = r.value(in[1]);
  if (in.opcode == spv::OpIAddCarry) {
    Value* sum = b.iadd(x, y);
    return {sum, b.u2u(b.ult(sum, x), x->type())};
  }
  if (in.opcode == spv::OpISubBorrow) return {b.isub(x, y), b.u2u(b.ult(x, y), x->type())};
  return {b.imul(x, y), in.opcode == spv::OpUMulExtended ? b.umul_high(x, y) : b.imul_high(x, y)};
}

Values build_matrix(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  Values columns;
  switch (in.opcode) {
    case spv::OpTranspose: return library::transpose(b, matrix_operand(r, in[0]));
    case spv::OpMatrixTimesScalar:
      for (Value* column : matrix_operand(r, in[0])) columns.push_back(b.fmul(column, r.value(in[1])));
      return columns;
    case spv::OpMatrixTimesVector:
      columns = matrix_operand(r, in[0]);
      return {library::matrix_times_vector(b, columns, r.value(in[1]))};
    case spv::OpVectorTimesMatrix:
      for (Value* column : matrix_operand(r, in[1])) columns.push_back(library::dot(b, r.value(in[0]), column));
      return {b.vec(columns)};
    case spv::OpMatrixTimesMatrix: {
      const Values left = matrix_operand(r, in[0]);
      for (Value* column : matrix_operand(r, in[1])) columns.push_back(library::matrix_times_vector(b, left, column));
      return columns;
    }
    case spv::OpOuterProduct:
      for (Value* factor : b.components(r.value(in[1]))) columns.push_back(b.fmul(r.value(in[0]), factor));
      return columns;
    default: return {};
  }
}

}  // namespace

Values matrix_operand(Reader& r, Id id) {
  const Object& matrix = r.object(id);
  if (matrix.type->kind != Type::Kind::matrix) fail("%{} is not a matrix", id);
  return r.leaves(matrix);
}

bool read_arithmetic(Reader& r, const Instruction& in) {
  if (const std::optional<Direct> direct = direct_form(in.opcode)) {
    r.define(build_direct(r, in, *direct));
    return true;
  }
  for (const auto build : {build_binary, build_unary, build_bit_field, build_integer_dot}) {
    if (Value* result = build(r, in)) {
      r.define(result);
      return true;
    }
  }
  for (const auto build : {build_matrix, build_extended}) {
    if (Values leaves = build(r, in); !leaves.empty()) {
      r.define(std::move(leaves));
      return true;
    }
  }
  return false;
}

}  // namespace tachylite::spirv
