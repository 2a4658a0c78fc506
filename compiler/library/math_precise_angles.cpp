// The trigonometric functions and their inverses.
#include <array>
#include <numbers>

#include "base/bits.h"
#include "compiler/library/constant_table.h"
#include "compiler/library/math_exact.h"
#include "compiler/library/math_float.h"
#include "compiler/library/math_precise.h"
#include "compiler/library/math_series.h"

namespace tachylite::library::precise {
namespace {

using ir::Builder;
using ir::kU32;
using ir::Value;
using ir::Values;
using std::numbers::pi;

constexpr Parts kQuarterTurn = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};

/// 2 / pi in binary, from 64 places before the point.
constexpr std::array<uint64_t, 20> kQuartersPerRadian = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

/// The table as words of this type, most significant first.
Value* table_word(Builder& b, ir::Type type, Value* index) {
  if (type.bits == 64) return b.reinterpret(look_up(b, kQuartersPerRadian, index), type);
  return look_up(b, std::as_bytes(std::span(kQuartersPerRadian)), kU32, b.ixor(index, 1));
}

/// Payne and Hanek's reduction of a large angle, to a rest and a u32 count of quarter turns. The digits of 2 / pi that
/// would give whole turns are skipped, and the next three words are multiplied by the significand.
Values reduce_large(Builder& b, Value* magnitude) {
  const ir::Type type = magnitude->type();
  const ir::Type word = type.as_uint();
  const unsigned fraction_bits = significant_bits(type) - 1;
  Value* bits = b.bitcast(magnitude, word);
  Value* significand = b.ior(b.iand(bits, low_bits(fraction_bits)), uint64_t{1} << fraction_bits);
  Value* place = b.isub(b.u2u(b.ushr(bits, fraction_bits), kU32), by_width(magnitude, 127, 1023) + fraction_bits - 62);

  Value* first = b.udiv(place, word.bits);
  Value* next = table_word(b, word, first);
  std::array<Value*, 3> digits{};
  for (uint32_t index = 0; index < digits.size(); ++index) {
    Value* upper = b.ishl(next, place);
    next = table_word(b, word, b.iadd(first, index + 1));
    Value* lower = b.ushr(next, 1);
    digits[index] = b.ior(upper, b.ushr(lower, b.inot(place)));
  }
  Value* from_below = b.umul_high(significand, digits[2]);
  Value* middle = b.iadd(b.imul(significand, digits[1]), from_below);
  Value* top = b.u2u(b.ult(middle, from_below), word);
  top = b.iadd(top, b.umul_high(significand, digits[1]));
  top = b.iadd(top, b.imul(significand, digits[0]));

  // Two bits count the quarters. Read as signed, those below are the way from the nearest.
  const unsigned below = word.bits - 2;
  Value* quarters = b.u2u(b.ushr(b.iadd(top, uint64_t{1} << (below - 1)), below), kU32);
  Value* carried = b.ushr(middle, below);
  Value* high = b.i2f(b.ior(b.ishl(top, 2), carried), type);
  const double unit = by_width(magnitude, 0x1p-32, 0x1p-64);
  Value* turned = b.ffma(b.u2f(b.ishl(middle, 2), type), unit, high);
  return {b.fmul(turned, unit * pi / 2), quarters};
}

Value* flip_sign(Builder& b, Value* x, Value* condition) { return b.select(condition, b.fneg(x), x); }

/// `rest` is within an eighth of a turn.
std::pair<Value*, Value*> sine_and_cosine(Builder& b, Value* rest, Value* quarters, Value* is_negative) {
  Value* square = b.fmul(rest, rest);
  Value* odd_tail =
      series(b, square, by_width(rest, 4, 8), [](int k) { return -alternating(k) / factorial(2 * k + 3); });
  Value* sine = b.ffma(b.fmul(rest, square), odd_tail, rest);
  Value* cosine = series(b, square, by_width(rest, 6, 9), [](int k) { return alternating(k) / factorial(2 * k); });

  Value* is_odd = b.ine(b.iand(quarters, 1), 0);
  // A difference, unlike a negation, keeps the zeros of whole half turns positive.
  const auto choose = [&](Value* if_even, Value* if_odd, Value* turned) {
    Value* chosen = b.select(is_odd, if_odd, if_even);
    Value* is_opposite = b.ine(b.iand(turned, 2), 0);
    return b.select(is_opposite, b.fsub(0, chosen), chosen);
  };
  Value* first = flip_sign(b, choose(sine, cosine, quarters), is_negative);
  return {first, choose(cosine, sine, b.iadd(quarters, 1))};
}

/// The angle of a point that has no negative coordinate.
Value* first_quadrant_angle(Builder& b, Value* y, Value* x) {
  Value* is_steep = b.flt(x, y);
  Value* shorter = b.select(is_steep, x, y);
  Value* longer = b.select(is_steep, y, x);
  Value* slope = b.fdiv(shorter, longer);
  // The quotients of two infinities and of two zeros.
  slope = b.select(b.feq(shorter, longer), 1, slope);
  slope = b.select(b.feq(b.fadd(shorter, longer), 0), 0, slope);

  // The series is too slow beyond a sixteenth of a turn, so there the angle is measured from the diagonal.
  Value* is_diagonal = b.flt(std::numbers::sqrt2 - 1, slope);
  Value* drop = b.fsub(slope, 1);
  Value* t = b.select(is_diagonal, b.fdiv(drop, b.fadd(slope, 1)), slope);
  Value* square = b.fmul(t, t);
  Value* tail = series(b, square, by_width(x, 8, 20), [](int k) { return -alternating(k) / (2 * k + 3); });
  Value* angle = b.ffma(b.fmul(t, square), tail, t);

  Value* level = b.select(is_steep, b.constant(x->type(), 1), 0);
  Value* quarters = b.select(is_diagonal, 0.5, level);
  const Parts turn = kQuarterTurn.for_type_of(x);
  return b.ffma(quarters, turn.high, b.ffma(quarters, turn.low, flip_sign(b, angle, is_steep)));
}

Value* upper_half_angle(Builder& b, Value* y, Value* x) {
  Value* angle = first_quadrant_angle(b, y, b.fabs(x));
  Value* is_left = has_sign(b, x);
  return b.select(is_left, b.fsub(pi, angle), angle);
}

Value* other_side(Builder& b, Value* x) { return b.fsqrt(b.ffma(b.fneg(x), x, 1)); }

}  // namespace

std::pair<Value*, Value*> sincos(Builder& b, Value* x) {
  Value* magnitude = b.fabs(x);
  Value* is_finite = b.flt(magnitude, kInfinity);
  Value* is_large = b.iand(is_finite, b.flt(by_width(x, 0x1p15, 0x1p23), magnitude));
  const Values reduced = b.if_else(
      is_large, [&] { return reduce_large(b, magnitude); },
      [&] {
        const Parts turn = kQuarterTurn.for_type_of(x);
        Value* quarters = b.fround_even(b.fmul(magnitude, 2 / pi));
        Value* rest = magnitude;
        for (const double part : {turn.high, turn.low, turn.lowest}) rest = b.ffma(quarters, -part, rest);
        return Values{rest, b.f2i_trunc(b.f2f(quarters, ir::kF32))};
      });
  return sine_and_cosine(b, reduced[0], reduced[1], has_sign(b, x));
}

std::pair<Value*, Value*> sincospi(Builder& b, Value* x) {
  Value* magnitude = b.fabs(x);
  Value* within_turn = b.ffma(b.ftrunc(b.fmul(magnitude, 0.5)), -2, magnitude);
  Value* quarters = b.fround_even(b.fadd(within_turn, within_turn));
  Value* rest = b.fmul(b.ffma(quarters, -0.5, within_turn), pi);
  Value* count = b.f2i_trunc(b.f2f(quarters, ir::kF32));
  return sine_and_cosine(b, rest, count, has_sign(b, x));
}

Value* asin(Builder& b, Value* x) {
  Value* cosine = other_side(b, x);
  return with_sign(b, first_quadrant_angle(b, b.fabs(x), cosine), x);
}

Value* acos(Builder& b, Value* x) { return upper_half_angle(b, other_side(b, x), x); }

Value* atan(Builder& b, Value* x) {
  Value* one = b.constant(x->type(), 1);
  return with_sign(b, first_quadrant_angle(b, b.fabs(x), one), x);
}

Value* atan2(Builder& b, Value* y, Value* x) { return with_sign(b, upper_half_angle(b, b.fabs(y), x), y); }

}  // namespace tachylite::library::precise
