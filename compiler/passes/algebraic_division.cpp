// Division and remainder by constants. Unsigned ones stay unless they are trivial or by a power of two: the analysis
// of addresses reads them, and back ends expand them.
#include <bit>

#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;

/// Signed x / divisor, rounded towards zero, for a divisor of at least 2.
ir::Value* divide_signed(const Expression& e, uint64_t divisor) {
  ir::Builder& b = e.b;
  const unsigned bits = e.type.bits;
  const unsigned shift = std::bit_width(divisor - 1);
  ir::Value* sign = b.ishr(e.x, bits - 1);
  // A shift rounds down, so a negative dividend first gains divisor - 1.
  if (std::has_single_bit(divisor)) return b.ishr(b.iadd(e.x, b.ushr(sign, bits - shift)), shift);
  // Multiplies by the reciprocal, rounded up. That has its top bit set, so read as signed it lacks one x.
  const auto reciprocal = static_cast<uint64_t>((__uint128_t{1} << (bits + shift - 1)) / divisor + 1);
  return b.isub(b.ishr(b.iadd(b.imul_high(e.x, reciprocal), e.x), shift - 1), sign);
}

ir::Value* simplify_signed(const Expression& e) {
  ir::Builder& b = e.b;
  const bool is_negative = sign_extend(*e.k, e.type.bits) < 0;
  const uint64_t magnitude = (is_negative ? 0 - *e.k : *e.k) & e.ones();
  if (is_non_negative(e.x) && e.op == Op::irem) return b.urem(e.x, magnitude);
  ir::Value* quotient = magnitude == 1         ? e.x
                        : is_non_negative(e.x) ? b.udiv(e.x, magnitude)
                                               : divide_signed(e, magnitude);
  if (e.op == Op::irem) return b.isub(e.x, b.imul(quotient, magnitude));
  return is_negative ? b.ineg(quotient) : quotient;
}

}  // namespace

ir::Value* simplify_division(const Expression& e) {
  const bool is_signed = e.op == Op::idiv || e.op == Op::irem;
  if (!e.k || !(is_signed || e.op == Op::udiv || e.op == Op::urem)) return nullptr;
  if (e.k == 0) return e.constant(e.ones());
  if (is_signed) return simplify_signed(e);
  if (upper_bound(e.x) < *e.k) return e.op == Op::udiv ? e.constant(0) : e.x;
  if (!std::has_single_bit(*e.k)) return nullptr;
  return e.op == Op::udiv ? e.b.ushr(e.x, std::countr_zero(*e.k)) : e.b.iand(e.x, *e.k - 1);
}

}  // namespace tachylite::passes
