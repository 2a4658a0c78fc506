// Each operation, with the edge cases that alu_ops.inc gives it and LLVM leaves undefined.
#include <llvm/IR/IntrinsicsX86.h>

#include <cmath>

#include "base/error.h"
#include "compiler/backends/host/jit/emitter.h"
#include "compiler/ir/names.h"

namespace tachylite::host {
namespace {

using ir::Op;
namespace intrinsic = llvm::Intrinsic;

llvm::Constant* integer(llvm::Type* type, int64_t number) { return llvm::ConstantInt::getSigned(type, number); }

llvm::Constant* lowest_integer(llvm::Type* type) {
  return llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
}

}  // namespace

llvm::Value* Emitter::multiply_high(Value* a, Value* b, bool is_signed) {
  const unsigned bits = a->getType()->getScalarSizeInBits();
  llvm::Type* wide = a->getType()->getWithNewBitWidth(2 * bits);
  Value* wide_a = b_.CreateIntCast(a, wide, is_signed);
  return b_.CreateTrunc(b_.CreateLShr(b_.CreateMul(wide_a, b_.CreateIntCast(b, wide, is_signed)), bits), a->getType());
}

llvm::Value* Emitter::divide(Op op, Value* a, Value* b) {
  llvm::Type* type = a->getType();
  const bool is_signed = op == Op::idiv || op == Op::irem;
  Value* by_zero = b_.CreateIsNull(b);
  Value* by_minus_one = b_.CreateICmpEQ(b, integer(type, -1));
  Value* divisor = b_.CreateSelect(is_signed ? b_.CreateOr(by_zero, by_minus_one) : by_zero, integer(type, 1), b);

  Value* quotient = nullptr;
  if (type->isVectorTy() && type->getScalarSizeInBits() <= 32 && !llvm::isa<llvm::Constant>(b)) {
    // There is no vector division of integers, but a double's quotient truncates to exactly theirs.
    llvm::Type* real = vector_of(b_.getDoubleTy());
    const auto to_real = is_signed ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
    Value* dividend = b_.CreateCast(to_real, a, real);
    Value* ratio = b_.CreateFDiv(dividend, b_.CreateCast(to_real, divisor, real));
    quotient = is_signed ? b_.CreateFPToSI(ratio, type) : b_.CreateFPToUI(ratio, type);
  } else {
    quotient = is_signed ? b_.CreateSDiv(a, divisor) : b_.CreateUDiv(a, divisor);
  }
  Value* result = quotient;
  if (op == Op::urem || op == Op::irem) result = b_.CreateSub(a, b_.CreateMul(quotient, divisor));
  if (op == Op::idiv) result = b_.CreateSelect(by_minus_one, b_.CreateNeg(a), quotient);
  return b_.CreateSelect(by_zero, integer(type, -1), result);
}

llvm::Value* Emitter::packed_arithmetic(Op op, Value* a, Value* b) {
  llvm::Type* type = a->getType();
  llvm::Type* halves = vector_of(b_.getInt16Ty(), type->isVectorTy() ? 2 * lanes_ : 2);
  Value* x = b_.CreateBitCast(a, halves);
  Value* y = b_.CreateBitCast(b, halves);
  switch (op) {
    case Op::iadd_2x16: return b_.CreateBitCast(b_.CreateAdd(x, y), type);
    case Op::isub_2x16: return b_.CreateBitCast(b_.CreateSub(x, y), type);
    case Op::imul_2x16: return b_.CreateBitCast(b_.CreateMul(x, y), type);
    case Op::umul_high_2x16: return b_.CreateBitCast(multiply_high(x, y, false), type);
    default: break;
  }
  if (is_avx2_register(a)) return b_.CreateIntrinsic(intrinsic::x86_avx2_pmadd_wd, {}, {x, y});
  const auto product = [&](unsigned shift) {
    Value* half_a = b_.CreateAShr(b_.CreateShl(a, shift), 16);
    return b_.CreateMul(half_a, b_.CreateAShr(b_.CreateShl(b, shift), 16));
  };
  Value* lower = product(16);
  return b_.CreateAdd(lower, product(0));
}

llvm::Value* Emitter::integer_arithmetic(Op op, Value* a, Value* b) {
  llvm::Type* type = a->getType();
  llvm::Type* count_type = type->getWithNewBitWidth(32);
  const unsigned bits = type->getScalarSizeInBits();
  const auto shift_count = [&] { return b_.CreateAnd(b_.CreateZExtOrTrunc(b, type), bits - 1); };
  const auto count = [&](intrinsic::ID id) {
    return b_.CreateZExtOrTrunc(b_.CreateBinaryIntrinsic(id, a, b_.getFalse()), count_type);
  };
  switch (op) {
    case Op::iadd: return b_.CreateAdd(a, b);
    case Op::isub: return b_.CreateSub(a, b);
    case Op::imul: return b_.CreateMul(a, b);
    case Op::umul_high:
    case Op::imul_high: return multiply_high(a, b, op == Op::imul_high);
    case Op::udiv:
    case Op::urem:
    case Op::idiv:
    case Op::irem: return divide(op, a, b);
    case Op::ineg: return b_.CreateNeg(a);
    case Op::iabs: return b_.CreateBinaryIntrinsic(intrinsic::abs, a, b_.getFalse());
    case Op::umin: return b_.CreateBinaryIntrinsic(intrinsic::umin, a, b);
    case Op::umax: return b_.CreateBinaryIntrinsic(intrinsic::umax, a, b);
    case Op::imin: return b_.CreateBinaryIntrinsic(intrinsic::smin, a, b);
    case Op::imax: return b_.CreateBinaryIntrinsic(intrinsic::smax, a, b);
    case Op::uadd_sat: return b_.CreateBinaryIntrinsic(intrinsic::uadd_sat, a, b);
    case Op::iadd_sat: return b_.CreateBinaryIntrinsic(intrinsic::sadd_sat, a, b);
    case Op::iand: return b_.CreateAnd(a, b);
    case Op::ior: return b_.CreateOr(a, b);
    case Op::ixor: return b_.CreateXor(a, b);
    case Op::inot: return b_.CreateNot(a);
    case Op::ishl: return b_.CreateShl(a, shift_count());
    case Op::ushr: return b_.CreateLShr(a, shift_count());
    case Op::ishr: return b_.CreateAShr(a, shift_count());
    case Op::bit_count: return b_.CreateZExtOrTrunc(b_.CreateUnaryIntrinsic(intrinsic::ctpop, a), count_type);
    case Op::find_lsb: {
      Value* trailing = count(intrinsic::cttz);
      return b_.CreateSelect(b_.CreateIsNull(a), integer(count_type, -1), trailing);
    }
    case Op::ufind_msb: return b_.CreateSub(integer(count_type, bits - 1), count(intrinsic::ctlz));
    case Op::bit_reverse: return b_.CreateUnaryIntrinsic(intrinsic::bitreverse, a);
    case Op::iadd_2x16:
    case Op::isub_2x16:
    case Op::imul_2x16:
    case Op::umul_high_2x16:
    case Op::idot_2x16: return packed_arithmetic(op, a, b);
    case Op::ieq: return from_condition(b_.CreateICmpEQ(a, b));
    case Op::ine: return from_condition(b_.CreateICmpNE(a, b));
    case Op::ult: return from_condition(b_.CreateICmpULT(a, b));
    case Op::ule: return from_condition(b_.CreateICmpULE(a, b));
    case Op::ilt: return from_condition(b_.CreateICmpSLT(a, b));
    case Op::ile: return from_condition(b_.CreateICmpSLE(a, b));
    default: fail("the host has no code for {}", ir::name_of(op));
  }
}

llvm::Value* Emitter::to_int32_or_lowest(Value* a, bool rounds) {
  if (is_avx2_register(a)) {
    return b_.CreateIntrinsic(rounds ? intrinsic::x86_avx_cvt_ps2dq_256 : intrinsic::x86_avx_cvtt_ps2dq_256, {}, {a});
  }
  llvm::Type* type = a->getType()->getWithNewType(b_.getInt32Ty());
  if (rounds) a = b_.CreateUnaryIntrinsic(intrinsic::nearbyint, a);
  Value* fits =
      b_.CreateFCmpOLT(b_.CreateUnaryIntrinsic(intrinsic::fabs, a), llvm::ConstantFP::get(a->getType(), 0x1p31));
  return b_.CreateSelect(fits, b_.CreateFPToSI(a, type), lowest_integer(type));
}

// LLVM's own saturating conversions go lane by lane on x86.
llvm::Value* Emitter::to_integer_saturating(Value* a, llvm::Type* type, bool is_signed) {
  const int bits = static_cast<int>(type->getScalarSizeInBits());
  const auto real = [&](double number) { return llvm::ConstantFP::get(a->getType(), number); };
  const double limit = std::ldexp(1, is_signed ? bits - 1 : bits);
  Value* too_large = b_.CreateFCmpOGE(a, real(limit));
  if (!is_signed) {
    Value* positive = b_.CreateSelect(b_.CreateFCmpOGT(a, real(0)), a, real(0));
    return b_.CreateSelect(too_large, integer(type, -1), b_.CreateFPToUI(positive, type));
  }
  Value* whole = nullptr;
  if (bits == 32 && a->getType()->getScalarType()->isFloatTy()) {
    whole = to_int32_or_lowest(a, false);
  } else {
    Value* fits = b_.CreateFCmpOLT(b_.CreateUnaryIntrinsic(intrinsic::fabs, a), real(limit));
    whole = b_.CreateSelect(fits, b_.CreateFPToSI(a, type), lowest_integer(type));
  }
  // All that did not fit is now the lowest integer, whose complement is the highest.
  whole = b_.CreateXor(whole, b_.CreateSExt(too_large, type));
  return b_.CreateAnd(whole, b_.CreateSExt(b_.CreateFCmpORD(a, a), type));
}

llvm::Value* Emitter::float_arithmetic(Op op, Value* a, Value* b, Value* c) {
  switch (op) {
    case Op::feq: return from_condition(b_.CreateFCmpOEQ(a, b));
    case Op::fne: return from_condition(b_.CreateFCmpUNE(a, b));
    case Op::flt: return from_condition(b_.CreateFCmpOLT(a, b));
    case Op::fle: return from_condition(b_.CreateFCmpOLE(a, b));
    case Op::fadd: return b_.CreateFAdd(a, b);
    case Op::fsub: return b_.CreateFSub(a, b);
    case Op::fmul: return b_.CreateFMul(a, b);
    case Op::fdiv: return b_.CreateFDiv(a, b);
    case Op::ffma: return b_.CreateIntrinsic(intrinsic::fma, {a->getType()}, {a, b, c});
    case Op::fsqrt: return b_.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case Op::fneg: return b_.CreateFNeg(a);
    case Op::fabs: return b_.CreateUnaryIntrinsic(intrinsic::fabs, a);
    case Op::fmin: return b_.CreateSelect(b_.CreateFCmpOLT(a, b), a, b);
    case Op::fmax: return b_.CreateSelect(b_.CreateFCmpOGT(a, b), a, b);
    case Op::ffloor: return b_.CreateUnaryIntrinsic(intrinsic::floor, a);
    case Op::fceil: return b_.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case Op::ftrunc: return b_.CreateUnaryIntrinsic(intrinsic::trunc, a);
    case Op::fround_even: return b_.CreateUnaryIntrinsic(intrinsic::nearbyint, a);
    case Op::f2i_trunc:
    case Op::f2i_round: return to_int32_or_lowest(a, op == Op::f2i_round);
    case Op::f2f: return a;
    default: fail("the host has no code for {}", ir::name_of(op));
  }
}

llvm::Value* Emitter::arithmetic(Op op, ir::Type source, ir::Type result, Value* a, Value* b, Value* c) {
  const bool is_vector = a->getType()->isVectorTy();
  llvm::Type* type = type_of(result, is_vector);
  llvm::Type* computed = result == ir::kF16 ? type_of(ir::kF32, is_vector) : type;
  switch (op) {
    case Op::mov: return a;
    case Op::select: return b_.CreateSelect(to_condition(a), b, c);
    case Op::bitcast: return b_.CreateBitCast(a, type);
    case Op::u2u: return b_.CreateZExtOrTrunc(source.is_bool() ? to_condition(a) : a, type);
    case Op::i2i: return b_.CreateSExtOrTrunc(a, type);
    // An integer that a float would round is past the largest half anyway.
    case Op::u2f: return b_.CreateFPCast(b_.CreateUIToFP(a, computed), type);
    case Op::i2f: return b_.CreateFPCast(b_.CreateSIToFP(a, computed), type);
    default: break;
  }
  if (!source.is_float()) return integer_arithmetic(op, a, b);
  for (Value** operand : {&a, &b, &c}) {
    if (source.bits == 16 && *operand != nullptr) *operand = b_.CreateFPExt(*operand, type_of(ir::kF32, is_vector));
  }
  if (op == Op::f2u || op == Op::f2i) return to_integer_saturating(a, type, op == Op::f2i);
  Value* value = float_arithmetic(op, a, b, c);
  return result.is_float() ? b_.CreateFPCast(value, type) : value;
}

}  // namespace tachylite::host
