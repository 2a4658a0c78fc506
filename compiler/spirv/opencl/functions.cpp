// The functions of OpenCL.std that work on one component at a time.
#include <spirv/unified1/OpenCL.std.h>

#include <limits>
#include <numbers>

#include "base/bits.h"
#include "compiler/library/math_derived.h"
#include "compiler/library/math_exact.h"
#include "compiler/library/math_float.h"
#include "compiler/library/math_numeric.h"
#include "compiler/library/math_precise.h"
#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

namespace cl = OpenCLLIB;
namespace precise = library::precise;
using ir::Builder;

std::optional<Op> direct_op(uint32_t number) {
  // clang-format off
  switch (number) {
    case cl::Ceil:         return Op::fceil;
    case cl::Floor:        return Op::ffloor;
    case cl::Trunc:        return Op::ftrunc;
    case cl::Rint:         return Op::fround_even;
    case cl::Fabs:         return Op::fabs;
    case cl::Sqrt:         return Op::fsqrt;
    case cl::Fma:          return Op::ffma;
    case cl::Mad:          return Op::ffma;
    case cl::Ldexp:        return Op::fldexp;
    case cl::FMax_common:  return Op::fmax;
    case cl::FMin_common:  return Op::fmin;
    case cl::SAbs:         return Op::iabs;
    case cl::UAbs:         return Op::mov;
    case cl::SAdd_sat:     return Op::iadd_sat;
    case cl::UAdd_sat:     return Op::uadd_sat;
    case cl::SMax:         return Op::imax;
    case cl::UMax:         return Op::umax;
    case cl::SMin:         return Op::imin;
    case cl::UMin:         return Op::umin;
    case cl::SMul_hi:      return Op::imul_high;
    case cl::UMul_hi:      return Op::umul_high;
    case cl::SMul24:       return Op::imul;
    case cl::UMul24:       return Op::imul;
    default:               return std::nullopt;
  }
  // clang-format on
}

using Unary = Value* (*)(Builder&, Value*);
using Binary = Value* (*)(Builder&, Value*, Value*);

Unary unary_function(uint32_t number) {
  // clang-format off
  switch (number) {
    case cl::Acos:    return precise::acos;
    case cl::Acosh:   return precise::acosh;
    case cl::Asin:    return precise::asin;
    case cl::Asinh:   return precise::asinh;
    case cl::Atan:    return precise::atan;
    case cl::Atanh:   return precise::atanh;
    case cl::Cbrt:    return precise::cbrt;
    case cl::Cosh:    return precise::cosh;
    case cl::Erf:     return precise::erf;
    case cl::Erfc:    return precise::erfc;
    case cl::Exp:     return precise::exp;
    case cl::Exp2:    return precise::exp2;
    case cl::Exp10:   return precise::exp10;
    case cl::Expm1:   return precise::expm1;
    case cl::Lgamma:  return precise::lgamma;
    case cl::Log:     return precise::log;
    case cl::Log2:    return precise::log2;
    case cl::Log10:   return precise::log10;
    case cl::Log1p:   return precise::log1p;
    case cl::Sinh:    return precise::sinh;
    case cl::Tanh:    return precise::tanh;
    case cl::Tgamma:  return precise::tgamma;
    case cl::Ilogb:   return library::integer_exponent;
    case cl::Logb:    return library::float_exponent;
    case cl::Round:   return library::round_half_outwards;
    default:          return nullptr;
  }
  // clang-format on
}

Binary binary_function(uint32_t number) {
  // clang-format off
  switch (number) {
    case cl::Atan2:      return precise::atan2;
    case cl::Hypot:      return precise::hypot;
    case cl::Pow:        return precise::pow;
    case cl::Pown:       return precise::pown;
    case cl::Powr:       return precise::powr;
    case cl::Rootn:      return precise::rootn;
    case cl::Fmod:       return library::exact_fmod;
    case cl::Nextafter:  return library::next_after;
    default:             return nullptr;
  }
  // clang-format on
}

/// The `native_` functions are those of shaders.
Value* build_native(Builder& b, uint32_t number, Value* x, Value* y) {
  switch (number) {
    case cl::Native_cos: return b.fcos(x);
    case cl::Native_divide: return b.fdiv(x, y);
    case cl::Native_exp: return library::exp(b, x);
    case cl::Native_exp2: return b.fexp2(x);
    case cl::Native_exp10: return b.fexp2(b.fmul(x, std::numbers::ln10 / std::numbers::ln2));
    case cl::Native_log: return library::log(b, x);
    case cl::Native_log2: return b.flog2(x);
    case cl::Native_log10: return b.fmul(b.flog2(x), std::numbers::ln2 / std::numbers::ln10);
    case cl::Native_powr: return b.fpow(x, y);
    case cl::Native_recip: return b.fdiv(1, x);
    case cl::Native_rsqrt: return b.fdiv(1, b.fsqrt(x));
    case cl::Native_sin: return b.fsin(x);
    case cl::Native_sqrt: return b.fsqrt(x);
    default: return library::tan(b, x);
  }
}

/// The precise function that a `half_` one stands for. They allow 8192 ULP, which the native ones exceed near zeros.
uint32_t without_half(uint32_t number) {
  constexpr uint32_t kFull[] = {cl::Cos,   cl::Native_divide, cl::Exp,   cl::Exp2, cl::Exp10,
                                cl::Log,   cl::Log2,          cl::Log10, cl::Powr, cl::Native_recip,
                                cl::Rsqrt, cl::Sin,           cl::Sqrt,  cl::Tan};
  return number >= cl::Half_cos && number <= cl::Half_tan ? kFull[number - cl::Half_cos] : number;
}

Value* quotient(Builder& b, std::pair<Value*, Value*> parts) { return b.fdiv(parts.first, parts.second); }

Value* by_magnitude(Builder& b, Op op, Value* x, Value* y) {
  Value* first = b.fabs(x);
  Value* second = b.fabs(y);
  if (op == Op::fmin) std::swap(first, second);
  Value* tied = library::prefer_number(b, op, x, y);
  Value* unless_first = b.select(b.flt(first, second), y, tied);
  return b.select(b.flt(second, first), x, unless_first);
}

Value* difference(Builder& b, Op larger, Op smaller, Value* x, Value* y) {
  Value* high = b.alu(larger, {x, y});
  return b.isub(high, b.alu(smaller, {x, y}));
}

/// (x + y) / 2 with no overflow, rounded down or up.
Value* mean(Builder& b, Op shift, bool rounds_up, Value* x, Value* y) {
  Value* half = b.alu(shift, {b.ixor(x, y), 1});
  return rounds_up ? b.isub(b.ior(x, y), half) : b.iadd(b.iand(x, y), half);
}

/// The largest signed number, or with a negative `sign` the least.
Value* signed_limit(Builder& b, Value* sign) {
  const unsigned bits = sign->type().bits;
  return b.ixor(b.ishr(sign, bits - 1), low_bits(bits - 1));
}

Value* subtract_saturating(Builder& b, Value* x, Value* y) {
  Value* wrapped = b.isub(x, y);
  Value* is_less = b.ilt(x, y);
  Value* overflows = b.ine(is_less, b.ilt(wrapped, 0));
  return b.select(overflows, signed_limit(b, x), wrapped);
}

/// It sums in twice the width.
Value* multiply_add_saturating(Builder& b, bool is_signed, Value* x, Value* y, Value* z) {
  const unsigned bits = x->type().bits;
  Value* low = b.iadd(b.imul(x, y), z);
  Value* carry = b.u2u(b.ult(low, z), x->type());
  Value* high = b.iadd(b.alu(is_signed ? Op::imul_high : Op::umul_high, {x, y}), carry);
  if (!is_signed) return b.select(b.ieq(high, 0), low, -1);
  high = b.iadd(high, b.ishr(z, bits - 1));
  Value* fits = b.ieq(high, b.ishr(low, bits - 1));
  return b.select(fits, low, signed_limit(b, high));
}

Value* select_bits(Builder& b, Value* x, Value* y, Value* mask) {
  const ir::Type bits = x->type().as_uint();
  Value* first = b.bitcast(x, bits);
  Value* changes = b.ixor(first, b.bitcast(y, bits));
  return b.bitcast(b.ixor(first, b.iand(changes, b.bitcast(mask, bits))), x->type());
}

}  // namespace

Value* build_float_function(Builder& b, uint32_t number, const Values& operands) {
  number = without_half(number);
  if (const std::optional<Op> op = direct_op(number)) {
    return b.alu(*op, std::vector<ir::Operand>(operands.begin(), operands.end()));
  }
  Value* x = operands[0];
  Value* y = operands.size() > 1 ? operands[1] : nullptr;
  Value* z = operands.size() > 2 ? operands[2] : nullptr;
  if (x->type() == ir::kF16 && number != cl::Nextafter) {
    Values wide = operands;
    for (Value*& each : wide) each = each->type().is_float() ? b.f2f(each, ir::kF32) : each;
    Value* result = build_float_function(b, number, wide);
    return result != nullptr && result->type().is_float() ? b.f2f(result, ir::kF16) : result;
  }
  if (const Unary function = unary_function(number)) return function(b, x);
  if (const Binary function = binary_function(number)) return function(b, x, y);
  if (number >= cl::Native_cos && number <= cl::Native_tan) {
    b.exact = false;
    return build_native(b, number, x, y);
  }
  using std::numbers::inv_pi;
  switch (number) {
    case cl::Sin: return precise::sincos(b, x).first;
    case cl::Cos: return precise::sincos(b, x).second;
    case cl::Tan: return quotient(b, precise::sincos(b, x));
    case cl::Sinpi: return precise::sincospi(b, x).first;
    case cl::Cospi: return precise::sincospi(b, x).second;
    case cl::Tanpi: return quotient(b, precise::sincospi(b, x));
    case cl::Acospi: return b.fmul(precise::acos(b, x), inv_pi);
    case cl::Asinpi: return b.fmul(precise::asin(b, x), inv_pi);
    case cl::Atanpi: return b.fmul(precise::atan(b, x), inv_pi);
    case cl::Atan2pi: return b.fmul(precise::atan2(b, x, y), inv_pi);
    case cl::Rsqrt: return b.fdiv(1, b.fsqrt(x));
    case cl::Remainder: return library::exact_remainder(b, x, y).first;
    case cl::Copysign: return library::with_sign(b, b.fabs(x), y);
    case cl::Fmax: return library::prefer_number(b, Op::fmax, x, y);
    case cl::Fmin: return library::prefer_number(b, Op::fmin, x, y);
    case cl::Maxmag: return by_magnitude(b, Op::fmax, x, y);
    case cl::Minmag: return by_magnitude(b, Op::fmin, x, y);
    case cl::FClamp: return b.fclamp(x, y, z);
    case cl::Fdim: {
      Value* excess = b.fsub(x, y);
      return b.select(b.fle(x, y), 0, excess);
    }
    case cl::Nan: return b.constant(x->type().as_float(), std::numeric_limits<double>::quiet_NaN());
    case cl::Degrees: return b.fmul(x, 180 * inv_pi);
    case cl::Radians: return b.fmul(x, std::numbers::pi / 180);
    case cl::Mix: return b.ffma(b.fsub(y, x), z, x);
    case cl::Smoothstep: return library::smooth_step(b, x, y, z);
    case cl::Step: {
      Value* is_below = b.flt(y, x);
      return b.select(is_below, b.zero(y->type()), 1);
    }
    case cl::Sign: {
      Value* sign = library::float_sign(b, x);
      return b.select(library::is_nan(b, x), 0, sign);
    }
    default: return nullptr;
  }
}

Value* build_integer_function(Builder& b, uint32_t number, const Values& operands) {
  Value* x = operands[0];
  Value* y = operands.size() > 1 ? operands[1] : nullptr;
  Value* z = operands.size() > 2 ? operands[2] : nullptr;
  const ir::Type type = x->type();
  switch (number) {
    case cl::SAbs_diff: return difference(b, Op::imax, Op::imin, x, y);
    case cl::UAbs_diff: return difference(b, Op::umax, Op::umin, x, y);
    case cl::SHadd: return mean(b, Op::ishr, false, x, y);
    case cl::UHadd: return mean(b, Op::ushr, false, x, y);
    case cl::SRhadd: return mean(b, Op::ishr, true, x, y);
    case cl::URhadd: return mean(b, Op::ushr, true, x, y);
    case cl::SClamp: return b.iclamp(x, y, z);
    case cl::UClamp: return b.umin(b.umax(x, y), z);
    case cl::Clz: return b.u2u(b.isub(type.bits - 1, b.ufind_msb(x)), type);
    case cl::Ctz: return b.u2u(b.umin(b.find_lsb(x), type.bits), type);
    case cl::Popcount: return b.u2u(b.bit_count(x), type);
    case cl::SMad_hi: return b.iadd(b.imul_high(x, y), z);
    case cl::UMad_hi: return b.iadd(b.umul_high(x, y), z);
    case cl::SMad_sat: return multiply_add_saturating(b, true, x, y, z);
    case cl::UMad_sat: return multiply_add_saturating(b, false, x, y, z);
    case cl::SMad24:
    case cl::UMad24: return b.iadd(b.imul(x, y), z);
    case cl::SSub_sat: return subtract_saturating(b, x, y);
    case cl::USub_sat: return b.isub(b.umax(x, y), y);
    case cl::Bitselect: return select_bits(b, x, y, z);
    case cl::Rotate: {
      // Shifts take their counts modulo the width.
      Value* count = b.u2u(y, ir::kU32);
      Value* left = b.ishl(x, count);
      return b.ior(left, b.ushr(x, b.ineg(count)));
    }
    case cl::S_Upsample:
    case cl::U_Upsample: {
      const ir::Type wide = ir::uint_type(type.bits * 2);
      Value* high = b.ishl(b.u2u(x, wide), type.bits);
      return b.ior(high, b.u2u(y, wide));
    }
    default: return nullptr;
  }
}

}  // namespace tachylite::spirv
