#include <algorithm>
#include <cmath>

#include "base/bits.h"
#include "compiler/backends/dxil/emitter.h"
#include "compiler/ir/alu.h"

namespace tachylite::dxil {
namespace {

using ir::Op;

constexpr std::pair<Op, Code> kBinary[] = {{Op::iadd, kAdd},  {Op::isub, kSub},  {Op::imul, kMul}, {Op::fadd, kFAdd},
                                           {Op::fsub, kFSub}, {Op::fmul, kFMul}, {Op::fdiv, kFDiv}};
constexpr std::pair<Op, Code> kBitwise[] = {{Op::iand, kAnd}, {Op::ior, kOr}, {Op::ixor, kXor}};
constexpr std::pair<Op, Code> kShifts[] = {{Op::ishl, kShl}, {Op::ushr, kLShr}, {Op::ishr, kAShr}};
constexpr std::pair<Op, Code> kDivisions[] = {
    {Op::udiv, kUDiv}, {Op::urem, kURem}, {Op::idiv, kSDiv}, {Op::irem, kSRem}};
constexpr std::pair<Op, Code> kComparisons[] = {{Op::ieq, kEq},  {Op::ine, kNe},  {Op::ult, kULt}, {Op::ule, kULe},
                                                {Op::ilt, kSLt}, {Op::ile, kSLe}, {Op::feq, kFEq}, {Op::fne, kFNe},
                                                {Op::flt, kFLt}, {Op::fle, kFLe}};
constexpr std::pair<Op, Code> kCasts[] = {
    {Op::u2f, kUIToFP}, {Op::i2f, kSIToFP}, {Op::f2u, kFPToUI}, {Op::f2i, kFPToSI}};

constexpr std::pair<Op, Operation> kCalls[] = {
    {Op::umin, op::kUMin},
    {Op::umax, op::kUMax},
    {Op::imin, op::kIMin},
    {Op::imax, op::kIMax},
    {Op::fmin, op::kFMin},
    {Op::fmax, op::kFMax},
    {Op::fabs, op::kFAbs},
    {Op::fsqrt, op::kSqrt},
    {Op::fsin, op::kSin},
    {Op::fcos, op::kCos},
    {Op::fexp2, op::kExp},
    {Op::flog2, op::kLog},
    {Op::ffloor, op::kRoundDown},
    {Op::fceil, op::kRoundUp},
    {Op::ftrunc, op::kRoundToZero},
    {Op::fround_even, op::kRoundEven},
    {Op::bit_reverse, op::kReverseBits},
    {Op::bit_count, op::kCountBits},
    {Op::find_lsb, op::kFirstBitLow},
};

template <typename T, size_t N>
const T* find(const std::pair<Op, T> (&table)[N], Op op) {
  const auto* row = std::ranges::find(table, op, &std::pair<Op, T>::first);
  return row != std::end(table) ? &row->second : nullptr;
}

bool is_literal(const Value* value) { return value->kind == Value::Kind::literal; }

}  // namespace

Value* Emitter::emit_arithmetic(const ir::Instruction& alu) {
  const Values sources = scalars(alu.operands());
  Value* x = sources.front();
  if (const Code* code = find(kBinary, alu.op())) return binary(*code, x, sources[1]);
  if (const Code* code = find(kBitwise, alu.op())) return combine_bits(*code, x, sources[1]);
  if (const Code* code = find(kShifts, alu.op())) return shift(*code, x, sources[1]);
  if (const Code* code = find(kDivisions, alu.op())) return divide(*code, x, sources[1]);
  if (const Code* code = find(kComparisons, alu.op())) return compare(*code, x, sources[1]);
  if (const Operation* operation = find(kCalls, alu.op())) {
    const bool lacks_doubles = operation->opcode >= op::kCos.opcode && operation->opcode <= op::kRoundToZero.opcode;
    if (lacks_doubles && alu.type().bits == 64) refuse(alu);
    // The validator refuses the logarithm of a constant infinity, which for either sign is also its square root.
    const bool is_refused =
        alu.op() == Op::flog2 && is_literal(x) && std::isinf(ir::float_from_bits(x->bits, alu.type()));
    return apply(is_refused ? op::kSqrt : *operation, sources);
  }
  switch (alu.op()) {
    case Op::mov: return x;
    case Op::select: return select(x, sources[1], sources[2]);
    case Op::inot: return combine_bits(kXor, x, m_.literal(x->type, UINT64_MAX));
    case Op::ineg: return binary(kSub, m_.literal(x->type, 0), x);
    case Op::fneg: return binary(kFSub, m_.literal(x->type, uint64_t{1} << (x->type->size - 1)), x);
    case Op::ffma: return apply(alu.type().bits == 64 ? op::kFma : op::kFMad, sources);
    case Op::ufind_msb: {
      // DXIL counts from the top, and gives -1 for zero.
      Value* from_top = apply(op::kFirstBitHigh, {x});
      Value* is_zero = compare(kEq, x, m_.i32(0));
      return select(is_zero, from_top, binary(kSub, m_.i32(31), from_top));
    }
    default: refuse(alu);
  }
}

// The IR defines every quotient, and may compute one that a branch guarded. LLVM does not.
Value* Emitter::divide(Code code, Value* x, Value* y) {
  const bool is_signed = code == kSDiv || code == kSRem;
  Value* zero = m_.literal(x->type, 0);
  Value* minus_one = m_.literal(x->type, UINT64_MAX);
  if (is_literal(y) && y != zero && y != minus_one) return binary(code, x, y);
  Value* is_zero = compare(kEq, y, zero);
  Value* negates = is_signed ? compare(kEq, y, minus_one) : nullptr;
  Value* result =
      binary(code, x, select(is_signed ? binary(kOr, is_zero, negates) : is_zero, m_.literal(x->type, 1), y));
  if (code == kSDiv) result = select(negates, binary(kSub, zero, x), result);
  return select(is_zero, minus_one, result);
}

Value* Emitter::shift(Code code, Value* x, Value* count) {
  const uint32_t mask = x->type->size - 1;
  count = cast(kZExt, is_literal(count) ? m_.i32(count->bits & mask) : binary(kAnd, count, mask), x->type);
  Value* result = binary(code, x, count);
  if (is_literal(count) && count->bits == 32 && code != kAShr && has_known_halves(x)) {
    const auto [low, high] = halves(x);
    halves_[result] = code == kShl ? std::array{m_.i32(0), low} : std::array{high, m_.i32(0)};
  }
  return result;
}

Value* Emitter::combine_bits(Code code, Value* x, Value* y) {
  Value* zero = m_.literal(x->type, 0);
  if (x == zero || y == zero) return code == kAnd ? zero : x == zero ? y : x;
  Value* result = binary(code, x, y);
  if (has_known_halves(x) && has_known_halves(y)) {
    halves_[result] = {combine_bits(code, halves(x)[0], halves(y)[0]), combine_bits(code, halves(x)[1], halves(y)[1])};
  }
  return result;
}

bool Emitter::has_known_halves(const Value* wide) const {
  return wide->type->size == 64 && (is_literal(wide) || halves_.contains(wide));
}

std::array<Value*, 2> Emitter::halves(Value* wide) {
  if (is_literal(wide)) return {m_.i32(wide->bits), m_.i32(wide->bits >> 32)};
  if (const auto known = halves_.find(wide); known != halves_.end()) return known->second;
  return {cast(kTrunc, wide, i32_), cast(kTrunc, binary(kLShr, wide, 32), i32_)};
}

Value* Emitter::join_halves(Value* low, Value* high) {
  Value* wide = cast(kZExt, low, m_.integer(64));
  if (high != m_.i32(0)) wide = binary(kOr, wide, binary(kShl, cast(kZExt, high, wide->type), 32));
  halves_[wide] = {low, high};
  return wide;
}

Value* Emitter::resize_integer(Value* x, ir::Type from, ir::Type to, bool is_signed) {
  const bool extends_sign = is_signed && from.bits < to.bits;
  Value* word = from.bits == 64 ? halves(x)[0] : cast(kZExt, x, i32_);
  if (extends_sign && from.bits < 32) word = binary(kAShr, binary(kShl, word, 32 - from.bits), 32 - from.bits);
  if (to.bits == 64) return extends_sign ? cast(kSExt, word, type_of(to)) : join_halves(word, m_.i32(0));
  return to.bits < 32 && (extends_sign || to.bits < from.bits) ? binary(kAnd, word, low_bits(to.bits)) : word;
}

Value* Emitter::emit_bitcast(Value* x, ir::Type from, ir::Type to) {
  if (x->type == type_of(to)) return x;
  if (from.bits == 16) {
    const Type* i16 = m_.integer(16);
    return to.is_float() ? cast(kBitCast, cast(kTrunc, x, i16), type_of(to))
                         : cast(kZExt, cast(kBitCast, x, i16), i32_);
  }
  if (from.bits == 32) return cast(kBitCast, x, type_of(to));
  if (to.is_float()) {
    const auto [low, high] = halves(x);
    return call(op::kMakeDouble, type_of(to), type_of(to), {low, high});
  }
  const Values words = extract(call(op::kSplitDouble, x->type, structure("splitdouble", i32_, 2), {x}), 2);
  return join_halves(words[0], words[1]);
}

Value* Emitter::emit_conversion(const ir::Instruction& conversion) {
  Value* x = scalar(conversion.operand(0));
  const ir::Type from = conversion.operand(0)->type();
  const ir::Type to = conversion.type();
  if (from == to) return x;
  if (const Code* code = find(kCasts, conversion.op())) return cast(*code, x, type_of(to));
  if (conversion.op() == Op::bitcast) return emit_bitcast(x, from, to);
  if (conversion.op() != Op::f2f) return resize_integer(x, from, to, conversion.op() == Op::i2i);
  if (has_16_bit_types_ || std::min(from.bits, to.bits) > 16) {
    return cast(from.bits < to.bits ? kFPExt : kFPTrunc, x, type_of(to));
  }
  return call(to.bits == 16 ? op::kFloatToHalfBits : op::kHalfBitsToFloat, nullptr, type_of(to), {x});
}

}  // namespace tachylite::dxil
