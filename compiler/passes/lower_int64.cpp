// Computes on the halves of 64-bit integers. What is left at 64 bits only takes them apart and puts them together:
// conversions, shifts by 32, and the `ior` that joins two halves. A back end with pairs of registers needs no code
// for those.
#include "compiler/ir/rewrite.h"
#include "compiler/options.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::kU32;
using ir::kU64;
using ir::Op;
using ir::Value;

struct Pair {
  Value* low;
  Value* high;
};

Value* widened_half(const Value* wide) {
  const ir::Instruction* conversion = wide->defined_by(Op::u2u);
  return conversion != nullptr && conversion->operand(0)->type().bits == 32 ? conversion->operand(0) : nullptr;
}

bool moves_a_half(const ir::Instruction& alu) {
  return (alu.op() == Op::ishl || alu.op() == Op::ushr) && alu.operand(1)->constant() == 32;
}

std::optional<Pair> joined_halves(const Value* wide) {
  const ir::Instruction* join = wide->defined_by(Op::ior);
  const ir::Instruction* shift = join != nullptr ? join->operand(1)->defined_by(Op::ishl) : nullptr;
  if (shift == nullptr || !moves_a_half(*shift)) return std::nullopt;
  const Pair halves = {widened_half(join->operand(0)), widened_half(shift->operand(0))};
  return halves.low != nullptr && halves.high != nullptr ? std::optional(halves) : std::nullopt;
}

/// Braces evaluate in order, so the instructions of a pair's halves are too.
class Halves {
 public:
  explicit Halves(ir::Builder& b) : b_(b) {}

  Value* lower(const ir::Instruction& alu) {
    const Pair x = split(alu.operand(0));
    switch (alu.op()) {
      case Op::ineg: return join(negate(x));
      case Op::iabs: return join(negate_if(is_negative(x), x));
      case Op::inot: return join({b_.inot(x.low), b_.inot(x.high)});
      case Op::bit_reverse: return join({b_.bit_reverse(x.high), b_.bit_reverse(x.low)});
      case Op::bit_count:
      case Op::find_lsb:
      case Op::ufind_msb: return scan(alu.op(), {b_.alu(alu.op(), {x.low}), b_.alu(alu.op(), {x.high})});
      case Op::ishl:
      case Op::ushr:
      case Op::ishr: return join(shift(alu.op(), x, alu.operand(1)));
      default: return lower_binary(alu.op(), x, split(alu.operand(1)));
    }
  }

 private:
  Value* lower_binary(Op op, Pair x, Pair y) {
    switch (op) {
      case Op::iadd: return join(add(x, y));
      case Op::isub: return join(subtract(x, y));
      case Op::imul: return join(multiply(x, y));
      case Op::umul_high: return join(multiply_high(x, y));
      case Op::imul_high: return join(signed_multiply_high(x, y));
      case Op::udiv:
      case Op::urem:
      case Op::idiv:
      case Op::irem: return join(divide(op, x, y));
      case Op::ieq: return b_.ieq(difference(x, y), 0);
      case Op::ine: return b_.ine(difference(x, y), 0);
      case Op::ult:
      case Op::ilt: return less(op, x, y);
      case Op::ule: return b_.inot(less(Op::ult, y, x));
      case Op::ile: return b_.inot(less(Op::ilt, y, x));
      case Op::umin: return join(select(less(Op::ult, x, y), x, y));
      case Op::imin: return join(select(less(Op::ilt, x, y), x, y));
      case Op::umax: return join(select(less(Op::ult, x, y), y, x));
      case Op::imax: return join(select(less(Op::ilt, x, y), y, x));
      default: return join({b_.alu(op, {x.low, y.low}), b_.alu(op, {x.high, y.high})});
    }
  }

  Pair split(Value* wide) {
    if (const std::optional<Pair> halves = joined_halves(wide)) return *halves;
    return {b_.u2u(wide, kU32), b_.u2u(b_.ushr(wide, 32), kU32)};
  }

  Value* join(Pair x) {
    Value* low = b_.u2u(x.low, kU64);
    return b_.ior(low, b_.ishl(b_.u2u(x.high, kU64), 32));
  }

  Pair widen(Value* low) { return {low, b_.zero(low->type())}; }
  Pair select(Value* condition, Pair x, Pair y) {
    return {b_.select(condition, x.low, y.low), b_.select(condition, x.high, y.high)};
  }
  Value* is_negative(Pair x) { return b_.ilt(x.high, 0); }
  Pair negate(Pair x) { return subtract(widen(b_.zero(x.low->type())), x); }
  Pair negate_if(Value* condition, Pair x) { return select(condition, negate(x), x); }

  Value* difference(Pair x, Pair y) {
    Value* low = b_.ixor(x.low, y.low);
    return b_.ior(low, b_.ixor(x.high, y.high));
  }

  Value* less(Op op, Pair x, Pair y) {
    const Pair by_half = {b_.ult(x.low, y.low), b_.alu(op, {x.high, y.high})};
    return b_.select(b_.ieq(x.high, y.high), by_half.low, by_half.high);
  }

  Pair add(Pair x, Pair y) {
    Value* low = b_.iadd(x.low, y.low);
    Value* carry = b_.u2u(b_.ult(low, x.low), kU32);
    return {low, b_.iadd(b_.iadd(x.high, y.high), carry)};
  }

  Pair subtract(Pair x, Pair y) {
    Value* borrow = b_.u2u(b_.ult(x.low, y.low), kU32);
    return {b_.isub(x.low, y.low), b_.isub(b_.isub(x.high, y.high), borrow)};
  }

  Pair product(Value* x, Value* y) { return {b_.imul(x, y), b_.umul_high(x, y)}; }

  Pair multiply(Pair x, Pair y) {
    const Pair lows = product(x.low, y.low);
    Value* high = b_.iadd(lows.high, b_.imul(x.low, y.high));
    return {lows.low, b_.iadd(high, b_.imul(x.high, y.low))};
  }

  /// A product of two halves has room for two more halves to be added.
  Pair multiply_high(Pair x, Pair y) {
    const Pair carried = widen(b_.umul_high(x.low, y.low));
    const Pair first = add(product(x.high, y.low), carried);
    const Pair first_low = widen(first.low);
    const Pair second = add(product(x.low, y.high), first_low);
    const Pair first_high = widen(first.high);
    const Pair top = add(product(x.high, y.high), first_high);
    return add(top, widen(second.high));
  }

  /// Read as unsigned, a negative factor is 2^64 too large, and the high half too large by the other factor.
  Pair signed_multiply_high(Pair x, Pair y) {
    Pair high = multiply_high(x, y);
    for (const auto& [factor, other] : {std::pair(x, y), std::pair(y, x)}) {
      Value* negative = is_negative(factor);
      high = select(negative, subtract(high, other), high);
    }
    return high;
  }

  Pair shift(Op op, Pair x, Value* count) {
    // Shifts of halves take their counts modulo 32, so the bits that cross move in two steps: by 1, and by the rest.
    Value* rest = b_.inot(count);
    Value* is_long = b_.ine(b_.iand(count, 32), 0);
    if (op == Op::ishl) {
      Value* low = b_.ishl(x.low, count);
      Value* crossing = b_.ushr(b_.ushr(x.low, 1), rest);
      const Pair near = {low, b_.ior(b_.ishl(x.high, count), crossing)};
      return select(is_long, {b_.zero(low->type()), low}, near);
    }
    Value* high = b_.alu(op, {x.high, count});
    Value* crossing = b_.ishl(b_.ishl(x.high, 1), rest);
    const Pair near = {b_.ior(b_.ushr(x.low, count), crossing), high};
    return select(is_long, {high, op == Op::ishr ? b_.ishr(x.high, 31) : b_.zero(high->type())}, near);
  }

  /// Finding no bit gives all ones, which stays so when 32 is or-ed in, and loses to any position.
  Value* scan(Op op, Pair by_half) {
    if (op == Op::bit_count) return b_.iadd(by_half.low, by_half.high);
    return b_.alu(op == Op::find_lsb ? Op::umin : Op::imax, {by_half.low, b_.ior(by_half.high, 32)});
  }

  Pair doubled(Pair x, Value* new_bit) {
    Value* top = b_.ushr(x.low, 31);
    return {b_.ior(b_.ishl(x.low, 1), new_bit), b_.ior(b_.ishl(x.high, 1), top)};
  }

  /// Long division: the dividend's bits move into the remainder as the quotient's take their place.
  Pair long_divide(Pair x, Pair y, bool gives_remainder) {
    Value* zero = b_.zero(x.low->type());
    const ir::Values last = b_.repeat(64, {x.low, x.high, zero, zero}, [&](Value*, const ir::Values& state) {
      const Pair remainder = doubled({state[2], state[3]}, b_.ushr(state[1], 31));
      Value* fits = b_.inot(less(Op::ult, remainder, y));
      const Pair next = select(fits, subtract(remainder, y), remainder);
      const Pair quotient = doubled({state[0], state[1]}, b_.u2u(fits, kU32));
      return ir::Values{quotient.low, quotient.high, next.low, next.high};
    });
    return gives_remainder ? Pair{last[2], last[3]} : Pair{last[0], last[1]};
  }

  Pair divide(Op op, Pair x, Pair y) {
    const bool gives_remainder = op == Op::urem || op == Op::irem;
    Pair result{};
    if (op == Op::udiv || op == Op::urem) {
      result = long_divide(x, y, gives_remainder);
    } else {
      Value* x_negative = is_negative(x);
      Value* y_negative = is_negative(y);
      const Pair dividend = negate_if(x_negative, x);
      const Pair magnitude = long_divide(dividend, negate_if(y_negative, y), gives_remainder);
      result = negate_if(gives_remainder ? x_negative : b_.ixor(x_negative, y_negative), magnitude);
    }
    Value* ones = b_.all_ones(x.low->type());
    return select(b_.ieq(b_.ior(y.low, y.high), 0), {ones, ones}, result);
  }

  ir::Builder& b_;
};

bool is_wanted(const ir::Instruction& alu, const compiler::Int64Lowering& options) {
  switch (alu.op()) {
    case Op::iadd:
    case Op::isub:
    case Op::ineg:
    case Op::iabs: return options.add;
    case Op::imul: return options.multiply;
    case Op::umul_high:
    case Op::imul_high: return options.multiply_high;
    case Op::udiv:
    case Op::urem:
    case Op::idiv:
    case Op::irem: return options.divide;
    case Op::ieq:
    case Op::ine:
    case Op::ult:
    case Op::ule:
    case Op::ilt:
    case Op::ile: return options.compare;
    case Op::umin:
    case Op::umax:
    case Op::imin:
    case Op::imax: return options.min_max;
    case Op::iand:
    case Op::ior:
    case Op::ixor:
    case Op::inot: return options.logic && !joined_halves(alu.result());
    case Op::ishl:
    case Op::ushr:
    case Op::ishr: return options.shift && !moves_a_half(alu);
    case Op::bit_count:
    case Op::find_lsb:
    case Op::ufind_msb:
    case Op::bit_reverse: return options.bit_scan;
    default: return false;
  }
}

}  // namespace

bool lower_int64(ir::Shader& shader, const compiler::Int64Lowering& options) {
  return ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& alu) -> Value* {
    if (!alu.has(ir::Property::Alu) || alu.operand(0)->type().scalar() != kU64) return nullptr;
    return is_wanted(alu, options) ? Halves(b).lower(alu) : nullptr;
  });
}

}  // namespace tachylite::passes
