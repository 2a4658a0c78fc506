#include <algorithm>
#include <vector>

#include "base/bits.h"
#include "compiler/backends/amd/legalize.h"
#include "compiler/backends/machine/float_bounds.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::amd::backend {
namespace {

using ir::kF16;
using ir::kF32;
using ir::kF64;
using ir::kU32;
using ir::kU64;
using ir::Op;
using ir::Value;

bool is_one_of(Op op, std::initializer_list<Op> ops) { return std::ranges::find(ops, op) != ops.end(); }

bool is_signed(Op op) {
  return is_one_of(op, {Op::imul_high, Op::idiv, Op::irem, Op::iabs, Op::imin, Op::imax, Op::iadd_sat, Op::ishr,
                        Op::ilt, Op::ile, Op::i2f, Op::f2i});
}

/// What it makes may need expanding in turn.
class Expander {
 public:
  Expander(ir::Builder& b, const ir::Instruction& instruction)
      : b_(b),
        instruction_(instruction),
        op_(instruction.op()),
        x_(instruction.operand(0)),
        from_(x_->type()),
        to_(instruction.type()) {}

  Value* arithmetic() {
    if (instruction_.has(ir::Property::Conversion)) return conversion();
    if (from_.is_float()) return real();
    if (from_.is_bool()) return nullptr;
    return from_.bits < 32 ? narrow_integer() : from_.bits == 32 ? integer() : wide_integer();
  }

  Value* reduction() {
    if (from_.is_float() || from_.bits >= 32) return nullptr;
    // At the top of the word, the operation's identity for 32 bits is also that for fewer.
    const Op operation = instruction_.attributes.get<Op>(ir::Attribute::operation);
    const uint32_t shift = is_one_of(operation, {Op::imin, Op::imax}) ? 32 - from_.bits : 0;
    Value* total = b_.ushr(b_.value(op_, kU32, {b_.ishl(b_.u2u(x_, kU32), shift)}, instruction_.attributes), shift);
    return from_.is_bool() ? b_.ine(total, 0) : b_.u2u(total, from_);
  }

 private:
  Value* extend(Value* narrow) { return is_signed(op_) ? b_.i2i(narrow, kU32) : b_.u2u(narrow, kU32); }
  Value* high_half(Value* wide) { return b_.u2u(b_.ushr(wide, 32), kU32); }
  Value* approximate(Op op, const ir::Values& sources) {
    return b_.value(op, kF32, sources, {{ir::Attribute::approximate}});
  }

  Value* saturate(Value* word) {
    const auto largest = static_cast<int32_t>(low_bits(to_.bits - (is_signed(op_) ? 1 : 0)));
    return b_.u2u(is_signed(op_) ? b_.iclamp(word, -largest - 1, largest) : b_.umin(word, largest), to_);
  }

  Value* narrow_integer() {
    if (is_one_of(op_, {Op::mov, Op::iadd, Op::isub, Op::imul, Op::ineg, Op::iand, Op::ior, Op::ixor, Op::inot})) {
      return nullptr;
    }
    Value* x = extend(x_);
    Value* y = instruction_.operands().size() > 1 ? extend(instruction_.operand(1)) : nullptr;
    switch (op_) {
      case Op::ishl:
      case Op::ushr:
      case Op::ishr: return b_.u2u(b_.alu(op_, {x, b_.iand(y, from_.bits - 1)}), to_);
      case Op::umul_high:
      case Op::imul_high: return b_.u2u(b_.ushr(b_.imul(x, y), from_.bits), to_);
      case Op::uadd_sat:
      case Op::iadd_sat: return saturate(b_.iadd(x, y));
      case Op::bit_reverse: return b_.u2u(b_.ushr(b_.bit_reverse(x), 32 - from_.bits), to_);
      default: break;
    }
    Value* result = y != nullptr ? b_.alu(op_, {x, y}) : b_.alu(op_, {x});
    return to_.is_bool() ? result : b_.u2u(result, to_);
  }

  // The reciprocal is scaled by a little less than 2^32, so that it is never too large. After one step of Newton's
  // method the quotient is at most 2 too small.
  Value* divide(Value* x, Value* y, bool gives_remainder) {
    Value* one = b_.f32(1);
    Value* inverse = b_.f2u(b_.fmul(approximate(Op::fdiv, {one, b_.u2f(y, kF32)}), 0x1p32 - 512), kU32);
    inverse = b_.iadd(inverse, b_.umul_high(inverse, b_.imul(b_.ineg(y), inverse)));
    Value* quotient = b_.umul_high(x, inverse);
    Value* remainder = b_.isub(x, b_.imul(quotient, y));
    for (int step = 0; step < 2; ++step) {
      quotient = b_.iadd(quotient, b_.u2u(b_.ule(y, remainder), kU32));
      remainder = b_.umin(remainder, b_.isub(remainder, y));
    }
    return gives_remainder ? remainder : quotient;
  }

  Value* integer() {
    Value* y = instruction_.operands().back();
    if (op_ == Op::umul_high_2x16) {
      Value* low = b_.iand(x_, 0xffff);
      low = b_.ushr(b_.imul(low, b_.iand(y, 0xffff)), 16);
      Value* high = b_.ushr(x_, 16);
      return b_.ior(low, b_.iand(b_.imul(high, b_.ushr(y, 16)), 0xffff0000));
    }
    if (!is_one_of(op_, {Op::udiv, Op::urem, Op::idiv, Op::irem})) return nullptr;
    Value* dividend = is_signed(op_) ? b_.iabs(x_) : x_;
    Value* result = divide(dividend, is_signed(op_) ? b_.iabs(y) : y, op_ == Op::urem || op_ == Op::irem);
    if (is_signed(op_)) {
      Value* sign = b_.ishr(op_ == Op::irem ? x_ : b_.ixor(x_, y), 31);
      result = b_.isub(b_.ixor(result, sign), sign);
    }
    return b_.select(b_.ieq(y, 0), -1, result);
  }

  Value* wide_integer() {
    if (op_ == Op::iabs) return b_.imax(x_, b_.ineg(x_));
    if (op_ != Op::uadd_sat && op_ != Op::iadd_sat) return nullptr;
    Value* y = instruction_.operand(1);
    Value* sum = b_.iadd(x_, y);
    if (op_ == Op::uadd_sat) return b_.select(b_.ult(sum, x_), -1, sum);
    Value* is_less = b_.ilt(sum, x_);
    Value* overflows = b_.ixor(is_less, b_.ilt(y, 0));
    return b_.select(overflows, b_.ixor(b_.ishr(y, 63), INT64_MAX), sum);
  }

  // The hardware's root is within an ULP. The signs of two residues say whether a neighbour is nearer.
  Value* square_root() {
    Value* is_tiny = b_.flt(x_, 0x1p-96);
    Value* x = b_.select(is_tiny, b_.fmul(x_, 0x1p32), x_);
    Value* root = approximate(Op::fsqrt, {x});
    Value* below = b_.bitcast(b_.isub(b_.bitcast(root, kU32), 1), kF32);
    Value* above = b_.bitcast(b_.iadd(b_.bitcast(root, kU32), 1), kF32);
    Value* best = b_.select(b_.fle(b_.ffma(b_.fneg(below), root, x), 0), below, root);
    best = b_.select(b_.flt(0, b_.ffma(b_.fneg(above), root, x)), above, best);
    return b_.select(is_tiny, b_.fmul(best, 0x1p-16), best);
  }

  Value* real() {
    if (from_ == kF16 && is_one_of(op_, {Op::fdiv, Op::fsqrt, Op::ffma})) {
      std::vector<ir::Operand> singles;
      for (Value* source : instruction_.operands()) singles.emplace_back(b_.f2f(source, kF32));
      return b_.f2f(b_.alu(op_, singles), kF16);
    }
    if (op_ == Op::f2i_trunc || op_ == Op::f2i_round) {
      Value* converted = b_.f2i(op_ == Op::f2i_round ? b_.fround_even(x_) : x_, kU32);
      if (machine::is_below_int32_limit(*x_)) return converted;
      return b_.select(b_.flt(x_, 0x1p31), converted, 0x80000000);
    }
    const bool is_exact_root = op_ == Op::fsqrt && !instruction_.attributes.has(ir::Attribute::approximate);
    return is_exact_root && from_ == kF32 ? square_root() : nullptr;
  }

  Value* wide_to_float() {
    if (to_ == kF64) {
      Value* low = b_.u2f(b_.u2u(x_, kU32), kF64);
      return b_.ffma(b_.convert(op_, high_half(x_), kF64), 0x1p32, low);
    }
    if (op_ == Op::i2f) {
      Value* magnitude = b_.u2f(b_.iabs(x_), to_);
      Value* negated = b_.fneg(magnitude);
      return b_.select(b_.ilt(x_, 0), negated, magnitude);
    }
    // The leading 32 bits decide, with the lowest standing for all that follow.
    Value* shift = b_.isub(63, b_.ufind_msb(x_));
    Value* shifted = b_.ishl(x_, shift);
    Value* sticky = b_.umin(b_.u2u(shifted, kU32), 1);
    Value* leading = b_.u2f(b_.ior(high_half(shifted), sticky), kF32);
    return b_.fmul(leading, b_.bitcast(b_.ishl(b_.isub(127 + 32, shift), 23), kF32));
  }

  Value* float_to_wide() {
    Value* whole = b_.ftrunc(b_.f2f(x_, kF64));
    Value* high = b_.ffloor(b_.fmul(whole, 0x1p-32));
    Value* low = b_.f2u(b_.ffma(high, -0x1p32, whole), kU32);
    Value* joined = b_.reinterpret(b_.vec({low, b_.convert(op_, high, kU32)}), kU64);
    const bool has_sign = is_signed(op_);
    joined = b_.select(b_.flt(whole, has_sign ? -0x1p63 : 0), has_sign ? INT64_MIN : 0, joined);
    return b_.select(b_.fle(has_sign ? 0x1p63 : 0x1p64, whole), has_sign ? INT64_MAX : -1, joined);
  }

  // A single that is rounded to odd rounds to the same half as the double does.
  Value* double_to_half() {
    Value* single = b_.f2f(x_, kF32);
    Value* wanted = b_.fabs(x_);
    Value* got = b_.fabs(b_.f2f(single, kF64));
    Value* is_over = b_.flt(wanted, got);
    Value* is_inexact = b_.u2u(b_.ior(is_over, b_.flt(got, wanted)), kU32);
    Value* bits = b_.bitcast(single, kU32);
    return b_.f2f(b_.bitcast(b_.ior(b_.isub(bits, b_.u2u(is_over, kU32)), is_inexact), kF32), kF16);
  }

  Value* conversion() {
    switch (op_) {
      case Op::u2f:
      case Op::i2f:
        if (from_.bits < 32) return b_.convert(op_, extend(x_), to_);
        if (to_ == kF16) return b_.f2f(b_.convert(op_, x_, kF32), kF16);
        return from_ == kU64 ? wide_to_float() : nullptr;
      case Op::f2u:
      case Op::f2i:
        if (from_ == kF16) return b_.convert(op_, b_.f2f(x_, kF32), to_);
        if (to_.bits < 32) return saturate(b_.convert(op_, x_, kU32));
        return to_ == kU64 ? float_to_wide() : nullptr;
      case Op::f2f:
        if (from_ == kF16 && to_ == kF64) return b_.f2f(b_.f2f(x_, kF32), kF64);
        return from_ == kF64 && to_ == kF16 ? double_to_half() : nullptr;
      default: return nullptr;
    }
  }

  ir::Builder& b_;
  const ir::Instruction& instruction_;
  const Op op_;
  Value* const x_;
  const ir::Type from_;
  const ir::Type to_;
};

Value* expand(ir::Builder& b, const ir::Instruction& instruction) {
  if (instruction.has(ir::Property::Alu)) return Expander(b, instruction).arithmetic();
  return instruction.attributes.has(ir::Attribute::operation) ? Expander(b, instruction).reduction() : nullptr;
}

}  // namespace

bool legalize_arithmetic(ir::Shader& kernel) {
  bool progress = false;
  while (ir::rewrite(kernel, expand)) progress = true;
  return progress;
}

}  // namespace tachylite::amd::backend
