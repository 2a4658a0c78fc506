// Instructions that do the work of two operations. The inner one is selected too, and dropped when nothing reads it.
#include <algorithm>
#include <bit>

#include "compiler/backends/amd/selector.h"
#include "compiler/ir/alu.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;
using ir::kF32;
using ir::kU32;
using ir::Op;

/// outer(inner(a, b), c)
struct Fusion {
  Op outer;
  Op inner;
  Opcode opcode;
};

constexpr Fusion kFusions[] = {
    {Op::iadd, Op::ishl, v_lshl_add_u32}, {Op::iadd, Op::iadd, v_add3_u32},     {Op::iadd, Op::ixor, v_xad_u32},
    {Op::iadd, Op::imul, v_mad_u32_u24},  {Op::ishl, Op::iadd, v_add_lshl_u32}, {Op::ior, Op::ishl, v_lshl_or_b32},
    {Op::ior, Op::iand, v_and_or_b32},    {Op::ior, Op::ior, v_or3_b32},        {Op::ixor, Op::ixor, v_xor3_b32},
    {Op::umin, Op::umin, v_min3_u32},     {Op::umax, Op::umax, v_max3_u32},     {Op::imin, Op::imin, v_min3_i32},
    {Op::imax, Op::imax, v_max3_i32},     {Op::fmin, Op::fmin, v_min3_f32},     {Op::fmax, Op::fmax, v_max3_f32},
};

/// Its definition, if `user` alone wants it and runs no more often.
const ir::Instruction* only_for(const ir::Value* value, const ir::Instruction& user) {
  const ir::Instruction* definition = value->definition();
  const bool fits = definition != nullptr && definition->has(ir::Property::Alu) && value->uses().size() == 1 &&
                    definition->region() == user.region();
  return fits ? definition : nullptr;
}

bool is_approximate(const ir::Instruction& alu) { return alu.attributes.has(ir::Attribute::approximate); }

}  // namespace

bool Selector::is_native_limit(const ir::Instruction& limit) {
  return !limit.type().is_float() || is_approximate(limit) || has_native_limit(limit.op(), held(limit.operand(1)));
}

bool Selector::is_short_product(const ir::Instruction& product) const {
  return std::ranges::all_of(product.operands(),
                             [&](const ir::Value* factor) { return ranges_.largest(*factor) < 1 << 24; });
}

std::optional<Value> Selector::fuse_clamp(const ir::Instruction& alu) {
  constexpr Fusion kClamps[] = {
      {Op::umin, Op::umax, v_med3_u32}, {Op::imin, Op::imax, v_med3_i32}, {Op::fmin, Op::fmax, v_med3_f32}};
  const Fusion* row = std::ranges::find(kClamps, alu.op(), &Fusion::outer);
  const ir::Instruction* inner = only_for(alu.operand(0), alu);
  if (row == std::end(kClamps) || inner == nullptr || inner->op() != row->inner) return std::nullopt;
  const Value x = held(inner->operand(0));
  const Value low = held(inner->operand(1));
  const Value high = held(alu.operand(1));
  if (!low.is_constant() || !high.is_constant() || !x.is_vector() || !is_native_limit(*inner) ||
      !is_native_limit(alu)) {
    return std::nullopt;
  }
  const Op at_most = alu.op() == Op::umin ? Op::ule : alu.op() == Op::imin ? Op::ile : Op::fle;
  if (ir::evaluate_alu(at_most, x.type, ir::kBool,
                       std::array{ir::ConstantBits{low.bits()}, ir::ConstantBits{high.bits()}})[0] == 0) {
    return std::nullopt;
  }
  // The clamp modifier would keep a -0.
  const bool is_unit = is_approximate(*inner) && low.is(0) && high.is(std::bit_cast<uint32_t>(1.0f));
  if (is_unit && only_for(inner->operand(0), *inner) != nullptr) {
    if (const std::optional<Value> clamped = b_.clamped(x)) return clamped;
  }
  return b_.vector(row->opcode, x.type, {x, low, high});
}

std::optional<Value> Selector::fuse_pair(const ir::Instruction& alu, const ir::Value* inner_value,
                                         const ir::Value* other) {
  const ir::Instruction* inner = only_for(inner_value, alu);
  if (inner == nullptr) return std::nullopt;
  const Op op = alu.op();
  const Value a = held(inner->operand(0));
  const Value b = held(inner->operands().back());
  const Value c = held(other);
  const bool is_vector = held(inner_value).is_vector() || c.is_vector();
  if (inner->op() == Op::inot && (op == Op::iand || op == Op::ior)) {
    // The opposite of a comparison costs nothing.
    const ir::Instruction* source = only_for(inner->operand(0), *inner);
    if (a.type.is_bool() && source != nullptr && !source->operand(0)->type().is_bool()) return std::nullopt;
    return b_.with_inverse(op, c, a);
  }
  if (alu.type().is_bool()) return std::nullopt;
  if (op == Op::iadd && inner->op() == Op::u2u && a.type.is_bool() && is_vector) {
    return b_.vector(v_add_co_ci_u32, kU32, {u32(0), c, a});
  }
  if (op == Op::iadd && inner->op() == Op::bit_count && a.type == kU32 && is_vector)
    return b_.vector(v_bcnt_u32_b32, kU32, {a, c});
  if (b.is_constant() && c.is_constant() && b.bits() < 32) {
    const auto shift = static_cast<uint32_t>(b.bits());
    const auto count = static_cast<uint32_t>(std::countr_one(c.low.bits));
    if (op == Op::iand && inner->op() == Op::ushr && count != 0 && count + shift <= 32 && c.bits() >> count == 0) {
      return b_.extract_bits(a, shift, count, false);
    }
    if ((op == Op::ushr || op == Op::ishr) && inner->op() == Op::ishl && c.bits() >= shift && c.bits() < 32) {
      return b_.extract_bits(a, c.low.bits - shift, 32 - c.low.bits, op == Op::ishr);
    }
  }
  if (!is_vector) {
    constexpr Opcode kScaled[] = {s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32};
    if (op != Op::iadd || inner->op() != Op::ishl || !b.is_constant() || b.bits() - 1 >= 4) return std::nullopt;
    return b_.scalar(kScaled[b.bits() - 1], kU32, {a, c});
  }
  const Fusion* row =
      std::ranges::find_if(kFusions, [&](const Fusion& each) { return each.outer == op && each.inner == inner->op(); });
  if (row == std::end(kFusions) || (inner->op() == Op::imul && !is_short_product(*inner)) || !is_native_limit(*inner) ||
      !is_native_limit(alu) || held(inner_value).is_constant() || c.is(0)) {
    return std::nullopt;
  }
  return b_.vector(row->opcode, alu.type(), {a, b, c});
}

std::optional<Value> Selector::convert_byte(const ir::Value* integer) {
  constexpr Opcode kBytes[] = {v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3};
  if (integer->type() != kU32) return std::nullopt;
  const ir::Instruction* mask = integer->defined_by(Op::iand);
  const bool is_masked = mask != nullptr && mask->operand(1)->constant() == 255;
  const ir::Value* word = is_masked ? mask->operand(0) : integer;
  const ir::Instruction* shift = word->defined_by(Op::ushr);
  const uint64_t count = shift != nullptr ? shift->operand(1)->constant().value_or(1) % 32 : 1;
  if (count == 24 || (is_masked && count % 8 == 0))
    return b_.vector(kBytes[count / 8], kF32, {held(shift->operand(0))});
  return is_masked ? std::optional(b_.vector(kBytes[0], kF32, {held(word)})) : std::nullopt;
}

std::optional<Value> Selector::select_fused(const ir::Instruction& alu) {
  const ir::Type type = alu.type();
  if ((alu.op() == Op::u2f || alu.op() == Op::i2f) && type == kF32) return convert_byte(alu.operand(0));
  if ((type != kU32 && type != kF32 && type != ir::kBool) || alu.operands().size() != 2 ||
      alu.operand(0)->type() != type) {
    return std::nullopt;
  }
  const auto [left, right] = alu.sources<2>();
  if (alu.op() == Op::fdiv && is_approximate(alu) && held(left).is(std::bit_cast<uint32_t>(1.0f))) {
    const ir::Instruction* root = right->defined_by(Op::fsqrt);
    if (root != nullptr && is_approximate(*root)) return b_.vector(v_rsq_f32, kF32, {held(root->operand(0))});
  }
  if (alu.op() == Op::imul && (held(left).is_vector() || held(right).is_vector()) && is_short_product(alu)) {
    return b_.vector(v_mul_u32_u24, kU32, {held(left), held(right)});
  }
  if (const std::optional<Value> clamped = fuse_clamp(alu)) return clamped;
  if (const std::optional<Value> fused = fuse_pair(alu, left, right)) return fused;
  return alu.has(ir::Property::Commutes) || is_approximate(alu) ? fuse_pair(alu, right, left) : std::nullopt;
}

}  // namespace tachylite::amd::backend
