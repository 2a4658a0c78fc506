#include "compiler/library/math_exact.h"

#include <limits>

#include "compiler/library/math_float.h"
#include "compiler/library/math_numeric.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::Value;
using ir::Values;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// x - y * floor(x / y) and that quotient, for positive numbers whose quotient a float can hold exactly.
std::pair<Value*, Value*> divide_once(Builder& b, Value* x, Value* y) {
  Value* quotient = b.ftrunc(b.fdiv(x, y));
  Value* rest = b.ffma(b.fneg(quotient), y, x);
  // The division may have rounded up to a whole number.
  Value* is_over = b.flt(rest, 0);
  rest = b.select(is_over, b.fadd(rest, y), rest);
  return {rest, b.select(is_over, b.fsub(quotient, 1), quotient)};
}

}  // namespace

Value* has_sign(Builder& b, Value* x) { return b.ilt(b.bitcast(x, x->type().as_uint()), 0); }

Value* round_half_outwards(Builder& b, Value* x) {
  Value* magnitude = b.fabs(x);
  Value* whole = b.ftrunc(magnitude);
  Value* goes_up = b.fle(0.5, b.fsub(magnitude, whole));
  return with_sign(b, b.select(goes_up, b.fadd(whole, 1), whole), x);
}

Value* fraction_above_floor(Builder& b, Value* x) {
  const double below_one = 1 - 1.0 / static_cast<double>(uint64_t{1} << significant_bits(x->type()));
  Value* fraction = b.fmin(below_one, b.fsub(x, b.ffloor(x)));
  Value* is_zero = b.feq(x, 0);
  Value* has_none = b.ior(is_zero, is_infinite(b, x));
  return b.select(has_none, with_sign(b, b.zero(x->type()), x), fraction);
}

Value* next_after(Builder& b, Value* x, Value* towards) {
  const ir::Type bits = x->type().as_uint();
  Value* rises = b.flt(x, towards);
  Value* goes_inwards = b.ieq(rises, has_sign(b, x));
  Value* step = b.select(goes_inwards, b.all_ones(bits), 1);
  Value* next = b.bitcast(b.iadd(b.bitcast(x, bits), step), x->type());
  Value* least = with_sign(b, b.constant_bits(x->type(), {1}), towards);
  next = b.select(b.feq(x, 0), least, next);
  Value* differ = b.ior(rises, b.flt(towards, x));
  return b.select(differ, next, b.select(is_nan(b, x), x, towards));
}

Value* integer_exponent(Builder& b, Value* x) {
  Value* exponent = b.isub(b.frexp_exponent(x), 1);
  exponent = b.select(b.feq(x, 0), INT32_MIN, exponent);
  return b.select(b.flt(b.fabs(x), kInfinity), exponent, INT32_MAX);
}

Value* float_exponent(Builder& b, Value* x) {
  Value* exponent = b.i2f(b.isub(b.frexp_exponent(x), 1), x->type());
  exponent = b.select(b.feq(x, 0), -kInfinity, exponent);
  Value* magnitude = b.fabs(x);
  return b.select(b.flt(magnitude, kInfinity), exponent, magnitude);
}

Value* exact_fmod(Builder& b, Value* x, Value* y) {
  Value* dividend = b.fabs(x);
  Value* divisor = b.fabs(y);
  Value* is_finite = b.flt(dividend, kInfinity);
  Value* has_result = b.iand(is_finite, b.flt(0, divisor));
  Value* first = b.select(has_result, dividend, std::numeric_limits<double>::quiet_NaN());
  Value* longest_step = b.iadd(b.frexp_exponent(divisor), significant_bits(x->type()) - 3);
  const Values rest = b.loop({first}, {x->type()}, [&](ir::Instruction& loop, const Values& left) {
    b.exit_if(b.inot(b.fle(divisor, left.front())), loop, left);
    Value* scale = b.imax(b.isub(b.frexp_exponent(left.front()), longest_step), 0);
    return Values{divide_once(b, left.front(), b.fldexp(divisor, scale)).first};
  });
  return with_sign(b, b.fabs(rest.front()), x);
}

std::pair<Value*, Value*> exact_remainder(Builder& b, Value* x, Value* y) {
  constexpr int kQuotients = 128;
  Value* divisor = b.fabs(y);
  Value* dividend = b.fabs(exact_fmod(b, x, b.fmul(divisor, kQuotients)));
  auto [rest, quotient] = divide_once(b, dividend, divisor);
  rest = b.select(b.feq(quotient, 0), dividend, rest);
  Value* count = b.f2u(quotient, ir::kU32);

  Value* lack = b.fsub(divisor, rest);
  Value* is_odd = b.ine(b.iand(count, 1), 0);
  Value* is_tied_odd = b.iand(is_odd, b.feq(lack, rest));
  Value* goes_up = b.ior(is_tied_odd, b.flt(lack, rest));
  rest = b.select(goes_up, b.fneg(lack), rest);
  count = b.iand(b.iadd(count, b.u2u(goes_up, ir::kU32)), kQuotients - 1);

  Value* is_negative = has_sign(b, x);
  Value* signs_differ = b.ine(is_negative, has_sign(b, y));
  rest = b.select(is_negative, b.fneg(rest), rest);
  return {rest, b.select(signs_differ, b.ineg(count), count)};
}

}  // namespace tachylite::library
