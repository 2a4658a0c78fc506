// Float arithmetic and conversions. There is no scalar unit for these, so their results are always in VGPRs.
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "compiler/backends/amd/builder.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;
using ir::kF32;
using ir::kF64;
using ir::Op;

/// For halves, singles and doubles.
Opcode by_width(ir::Type type, const std::array<Opcode, 3>& opcodes) { return opcodes[type.bits / 32]; }

Value negated(Value value) {
  value.is_negated = !value.is_negated;
  return value;
}

}  // namespace

// The hardware gives the number where one source is a NaN, and takes -0 to be less than 0.
bool has_native_limit(Op op, const Value& limit) {
  if (!limit.is_constant()) return false;
  const double number = ir::float_from_bits(limit.bits(), limit.type);
  return !std::isnan(number) && (number != 0 || std::signbit(number) == (op == Op::fmin));
}

Value Builder::divide(const Value& a, const Value& b) {
  const ir::Type type = a.type;
  const bool is_double = type == kF64;
  const Opcode scale = is_double ? v_div_scale_f64 : v_div_scale_f32;
  const Value top = plain(a);
  const Value bottom = plain(b);
  const Value minus_divisor = negated(vector(scale, type, {bottom, bottom, top}));
  const machine::Reg was_scaled = new_register(vcc);
  Parts scaling = vector_parts(scale, {top, bottom, top});
  scaling.carry = machine::definition(was_scaled);
  const Value dividend = compute(type, Bank::vector, scaling);

  Value inverse = vector(is_double ? v_rcp_f64 : v_rcp_f32, type, {negated(minus_divisor)});
  for (int step = 0; step < (is_double ? 2 : 1); ++step) {
    const Value error = real(Op::ffma, minus_divisor, inverse, constant(type, ir::float_to_bits(1, type)));
    inverse = real(Op::ffma, error, inverse, inverse);
  }
  Value quotient = real(Op::fmul, dividend, inverse, {});
  if (!is_double) quotient = real(Op::ffma, real(Op::ffma, minus_divisor, quotient, dividend), inverse, quotient);
  const Value residue = real(Op::ffma, minus_divisor, quotient, dividend);
  Parts last = vector_parts(is_double ? v_div_fmas_f64 : v_div_fmas_f32, {residue, inverse, quotient});
  last.flag = machine::use(was_scaled);
  return vector(is_double ? v_div_fixup_f64 : v_div_fixup_f32, type, {compute(type, Bank::vector, last), bottom, top});
}

Value Builder::real(Op op, const Value& a, const Value& b, const Value& c) {
  const ir::Type type = a.type;
  switch (op) {
    case Op::fneg: return a.is_constant() ? plain(negated(a)) : negated(a);
    case Op::fabs: {
      const Value magnitude{.type = type, .low = a.low, .high = a.high, .is_absolute = true};
      return a.is_constant() ? plain(magnitude) : magnitude;
    }
    case Op::fsub:
      if (type == kF64) return real(Op::fadd, a, real(Op::fneg, b, {}, {}), {});
      return vector(type == kF32 ? v_sub_f32 : v_sub_f16, type, {a, b});
    case Op::fadd: return vector(by_width(type, {v_add_f16, v_add_f32, v_add_f64}), type, {a, b});
    case Op::fmul: return vector(by_width(type, {v_mul_f16, v_mul_f32, v_mul_f64}), type, {a, b});
    case Op::ffma: return vector(by_width(type, {v_fma_f16, v_fma_f32, v_fma_f64}), type, {a, b, c});
    case Op::fdiv: return divide(a, b);
    case Op::ffloor: return vector(by_width(type, {v_floor_f16, v_floor_f32, v_floor_f64}), type, {a});
    case Op::fceil: return vector(by_width(type, {v_ceil_f16, v_ceil_f32, v_ceil_f64}), type, {a});
    case Op::ftrunc: return vector(by_width(type, {v_trunc_f16, v_trunc_f32, v_trunc_f64}), type, {a});
    case Op::fround_even: return vector(by_width(type, {v_rndne_f16, v_rndne_f32, v_rndne_f64}), type, {a});
    case Op::fmin:
    case Op::fmax:
      if (has_native_limit(op, b)) return approximate(op, a, b);
      return select(op == Op::fmin ? compare(Op::flt, a, b) : compare(Op::flt, b, a), a, b);
    default: fail("{} reached the back end", ir::name_of(op));
  }
}

Value Builder::approximate(Op op, const Value& a, const Value& b) {
  const ir::Type type = a.type;
  switch (op) {
    case Op::fmin: return vector(by_width(type, {v_min_f16, v_min_f32, v_min_f64}), type, {a, b});
    case Op::fmax: return vector(by_width(type, {v_max_f16, v_max_f32, v_max_f64}), type, {a, b});
    case Op::fsqrt: return vector(v_sqrt_f32, type, {a});
    case Op::fexp2: return vector(v_exp_f32, type, {a});
    case Op::flog2: return vector(v_log_f32, type, {a});
    case Op::fdiv: {
      const Value inverse = vector(v_rcp_f32, type, {b});
      return a.is(ir::float_to_bits(1, type)) ? inverse : real(Op::fmul, a, inverse, {});
    }
    case Op::fsin:
    case Op::fcos: {
      const Value turns = real(Op::fmul, a, constant(type, ir::float_to_bits(std::numbers::inv_pi / 2, type)), {});
      return vector(op == Op::fsin ? v_sin_f32 : v_cos_f32, type, {turns});
    }
    default: return alu(op, a, b);
  }
}

Value Builder::convert(Op op, const Value& source, ir::Type type) {
  const bool has_double = type == kF64 || source.type == kF64;
  switch (op) {
    case Op::bitcast: {
      const Value bits = plain(source);
      return {type, bits.low, bits.high};
    }
    case Op::u2u:
    case Op::i2i: return resize(source, type, op == Op::i2i);
    case Op::u2f: return vector(has_double ? v_cvt_f64_u32 : v_cvt_f32_u32, type, {source});
    case Op::i2f: return vector(has_double ? v_cvt_f64_i32 : v_cvt_f32_i32, type, {source});
    case Op::f2u: return vector(has_double ? v_cvt_u32_f64 : v_cvt_u32_f32, type, {source});
    case Op::f2i: return vector(has_double ? v_cvt_i32_f64 : v_cvt_i32_f32, type, {source});
    default:
      if (type == source.type) return source;
      return vector(by_width(type, {v_cvt_f16_f32, has_double ? v_cvt_f32_f64 : v_cvt_f32_f16, v_cvt_f64_f32}), type,
                    {source});
  }
}

}  // namespace tachylite::amd::backend
