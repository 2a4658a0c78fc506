// For targets that can add, multiply and fuse doubles, and little more. Quotients and roots start from a float's, and
// Newton's method doubles the correct bits at each step, to within one ULP. They use frexp and ldexp, so lower
// those afterwards.
#include "compiler/ir/rewrite.h"
#include "compiler/options.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::kF32;
using ir::kF64;
using ir::kU64;
using ir::Op;
using ir::Value;

constexpr uint64_t kSignBit = uint64_t{1} << 63;
/// From here on, every double is an integer.
constexpr double kFirstWithoutFraction = 0x1p52;
/// 24 bits, then 48, then all.
constexpr int kNewtonSteps = 2;

Value* with_sign_of(ir::Builder& b, Value* magnitude, Value* x) {
  Value* sign = b.iand(b.bitcast(x, kU64), kSignBit);
  return b.bitcast(b.ior(b.bitcast(magnitude, kU64), sign), kF64);
}

/// Of a number that is not negative: the sum has no room for a fraction.
Value* round_magnitude(ir::Builder& b, Value* magnitude) {
  Value* rounded = b.fsub(b.fadd(magnitude, kFirstWithoutFraction), kFirstWithoutFraction);
  return b.select(b.flt(magnitude, kFirstWithoutFraction), rounded, magnitude);
}

Value* round(ir::Builder& b, Op op, Value* x) {
  Value* magnitude = b.fabs(x);
  Value* nearest = round_magnitude(b, magnitude);
  if (op == Op::fround_even) return with_sign_of(b, nearest, x);
  Value* too_large = b.flt(magnitude, nearest);
  Value* inwards = b.select(too_large, b.fsub(nearest, 1), nearest);
  if (op == Op::ftrunc) return with_sign_of(b, inwards, x);
  Value* too_small = b.flt(nearest, magnitude);
  Value* outwards = b.select(too_small, b.fadd(nearest, 1), nearest);
  return with_sign_of(b, b.select(op == Op::ffloor ? b.flt(x, 0) : b.flt(0, x), outwards, inwards), x);
}

/// Whether a float result, of operands that frexp has scaled, shows that none was zero, infinite or a NaN.
Value* is_ordinary(ir::Builder& b, Value* estimate) {
  Value* magnitude = b.fabs(estimate);
  Value* is_nonzero = b.flt(0, magnitude);
  return b.iand(is_nonzero, b.flt(magnitude, 4));
}

Value* divide(ir::Builder& b, Value* x, Value* y) {
  Value* top = b.frexp_fraction(x);
  Value* bottom = b.frexp_fraction(y);
  Value* narrow_bottom = b.f2f(bottom, kF32);
  Value* minus_bottom = b.fneg(bottom);
  Value* inverse = b.f2f(b.fdiv(1, narrow_bottom), kF64);
  for (int step = 0; step < kNewtonSteps; ++step) inverse = b.ffma(b.ffma(minus_bottom, inverse, 1), inverse, inverse);
  Value* quotient = b.fmul(top, inverse);
  quotient = b.ffma(b.ffma(minus_bottom, quotient, top), inverse, quotient);

  Value* exponent = b.frexp_exponent(x);
  Value* scaled = b.fldexp(quotient, b.isub(exponent, b.frexp_exponent(y)));
  Value* estimate = b.f2f(b.fdiv(b.f2f(top, kF32), narrow_bottom), kF64);
  return b.select(is_ordinary(b, estimate), scaled, estimate);
}

Value* square_root(ir::Builder& b, Value* x) {
  Value* exponent = b.frexp_exponent(x);
  Value* fraction = b.frexp_fraction(x);
  Value* is_odd = b.ine(b.iand(exponent, 1), 0);
  fraction = b.select(is_odd, b.fadd(fraction, fraction), fraction);

  Value* narrow_root = b.fsqrt(b.f2f(fraction, kF32));
  Value* estimate = b.f2f(narrow_root, kF64);
  Value* root = estimate;
  Value* half_inverse = b.f2f(b.fdiv(0.5, narrow_root), kF64);
  for (int step = 0; step < kNewtonSteps; ++step) {
    root = b.ffma(b.ffma(b.fneg(root), root, fraction), half_inverse, root);
    half_inverse = b.ffma(b.ffma(b.fmul(root, -2), half_inverse, 1), half_inverse, half_inverse);
  }
  root = b.ffma(b.ffma(b.fneg(root), root, fraction), half_inverse, root);
  Value* scaled = b.fldexp(root, b.ishr(exponent, 1));
  return b.select(is_ordinary(b, estimate), scaled, estimate);
}

}  // namespace

bool lower_doubles(ir::Shader& shader, const compiler::DoubleLowering& options) {
  return ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& alu) -> Value* {
    if (!alu.has(ir::Property::Alu) || alu.type().scalar() != kF64) return nullptr;
    b.exact = true;
    Value* x = alu.operand(0);
    switch (alu.op()) {
      case Op::fdiv: return options.divide ? divide(b, x, alu.operand(1)) : nullptr;
      case Op::fsqrt: return options.square_root ? square_root(b, x) : nullptr;
      case Op::ftrunc: return options.truncate ? round(b, alu.op(), x) : nullptr;
      case Op::ffloor: return options.floor ? round(b, alu.op(), x) : nullptr;
      case Op::fceil: return options.ceil ? round(b, alu.op(), x) : nullptr;
      case Op::fround_even: return options.round_even ? round(b, alu.op(), x) : nullptr;
      default: return nullptr;
    }
  });
}

}  // namespace tachylite::passes
