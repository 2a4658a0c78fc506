// Booleans. Each is a lane mask, but a comparison is remembered: whoever wants its opposite, or wants it in SCC, has it
// made again, and the mask that nobody reads is dropped.
#include <utility>

#include "base/bits.h"
#include "compiler/backends/amd/builder.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;
using ir::kBool;
using ir::Op;

enum Relation : uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

#define TL_ORDERED(prefix, differs, T) \
  prefix##_lt_##T, prefix##_eq_##T, prefix##_le_##T, prefix##_gt_##T, prefix##_##differs##_##T, prefix##_ge_##T
#define TL_FLOATS(T)         \
  {TL_ORDERED(v_cmp, lg, T), \
   v_cmp_o_##T,              \
   v_cmp_u_##T,              \
   v_cmp_nge_##T,            \
   v_cmp_nlg_##T,            \
   v_cmp_ngt_##T,            \
   v_cmp_nle_##T,            \
   v_cmp_neq_##T,            \
   v_cmp_nlt_##T}
// By relation, from 1.
constexpr Opcode kFloatTests[3][14] = {TL_FLOATS(f16), TL_FLOATS(f32), TL_FLOATS(f64)};
constexpr Opcode kIntegerTests[4][6] = {{TL_ORDERED(v_cmp, ne, u32)},
                                        {TL_ORDERED(v_cmp, ne, i32)},
                                        {TL_ORDERED(v_cmp, ne, u64)},
                                        {TL_ORDERED(v_cmp, ne, i64)}};
constexpr Opcode kScalarTests[2][6] = {{TL_ORDERED(s_cmp, lg, u32)}, {TL_ORDERED(s_cmp, lg, i32)}};
#undef TL_FLOATS
#undef TL_ORDERED

uint8_t relation_of(Op op) {
  switch (op) {
    case Op::ieq:
    case Op::feq: return equal;
    case Op::ine: return less | greater;
    case Op::fne: return less | greater | unordered;
    case Op::ult:
    case Op::ilt:
    case Op::flt: return less;
    default: return less | equal;
  }
}

Value marked(Value mask, bool is_uniform) {
  mask.is_uniform = is_uniform;
  return mask;
}

}  // namespace

bool Builder::Test::is_scalar() const {
  if (a.type.is_float() || a.is_vector() || b.is_vector()) return false;
  return a.type.bits == 32 || relation == equal || relation == (less | greater);
}

machine::Reg Builder::scalar_test(const Test& test) {
  const Opcode wide = test.relation == equal ? s_cmp_eq_u64 : s_cmp_lg_u64;
  Parts parts = scalar_parts(test.a.type.bits == 64 ? wide : kScalarTests[test.is_signed ? 1 : 0][test.relation - 1],
                             {test.a, test.b});
  parts.flag = machine::definition(new_register(scc));
  add(Kind::pure, parts);
  return parts.flag.reg;
}

Value Builder::to_mask(Test test) {
  Value mask;
  if (test.is_scalar()) {
    Parts parts = scalar_parts(for_masks(s_cselect_b32, s_cselect_b64), {constant(kBool, 1), constant(kBool, 0)});
    parts.flag = machine::use(scalar_test(test));
    mask = marked(compute(kBool, Bank::scalar, parts), true);
  } else {
    if (test.a.is_vector() && !test.b.is_vector()) {
      std::swap(test.a, test.b);
      test.relation =
          (test.relation & (equal | unordered)) | (test.relation & less) << 2 | (test.relation & greater) >> 2;
    }
    const unsigned bits = test.a.type.bits;
    const Opcode opcode = test.a.type.is_float()
                              ? kFloatTests[bits / 32][test.relation - 1]
                              : kIntegerTests[(bits == 64 ? 2 : 0) + (test.is_signed ? 1 : 0)][test.relation - 1];
    mask = vector(opcode, kBool, {test.a, test.b});
  }
  tests_.insert_or_assign(mask.low.reg, test);
  return mask;
}

Value Builder::compare(Op op, const Value& a, const Value& b) {
  const bool is_signed = op == Op::ilt || op == Op::ile;
  if (a.type == ir::kU64 && a.high_half().is(0) && b.high_half().is(0)) {
    return to_mask({relation_of(op), false, a.low_half(), b.low_half()});
  }
  return to_mask({relation_of(op), is_signed, a, b});
}

Value Builder::with_inverse(Op op, const Value& a, const Value& b) {
  const bool is_and = op == Op::iand;
  const Opcode opcode = is_wide(a.type) ? (is_and ? s_andn2_b64 : s_orn2_b64) : (is_and ? s_andn2_b32 : s_orn2_b32);
  if (!a.is_vector() && !b.is_vector()) return marked(scalar(opcode, a.type, {a, b}), a.is_uniform && b.is_uniform);
  return is_and ? vector(v_bfi_b32, a.type, {b, u32(0), a}) : vector(v_bfi_b32, a.type, {b, a, u32(UINT32_MAX)});
}

Value Builder::logic(Op op, const Value& a, const Value& b) {
  if (op == Op::inot) {
    const auto known = tests_.find(a.low.reg);
    if (known == tests_.end()) return marked(scalar(for_masks(s_not_b32, s_not_b64), kBool, {a}), a.is_uniform);
    Test opposite = known->second;
    opposite.relation ^= opposite.a.type.is_float() ? 15 : 7;
    return marked(to_mask(opposite), a.is_uniform);
  }
  const Opcode opcode = op == Op::iand  ? for_masks(s_and_b32, s_and_b64)
                        : op == Op::ior ? for_masks(s_or_b32, s_or_b64)
                        : op == Op::ieq ? for_masks(s_xnor_b32, s_xnor_b64)
                                        : for_masks(s_xor_b32, s_xor_b64);
  return marked(scalar(opcode, kBool, {a, b}), a.is_uniform && b.is_uniform);
}

Value Builder::among_active(const Value& mask) {
  if (mask.is(0)) return mask;
  if (mask.is(low_bits(lanes()))) {
    return compute(kBool, Bank::scalar, {.opcode = for_masks(s_mov_b32, s_mov_b64), .sources = {fixed(kExec)}});
  }
  // A vector comparison gives inactive lanes zeros, and is most likely among the recent instructions.
  const auto known = tests_.find(mask.low.reg);
  if (known != tests_.end() && !known->second.is_scalar()) return to_mask(known->second);
  Parts parts = scalar_parts(for_masks(s_and_b32, s_and_b64), {mask});
  parts.sources[1] = fixed(kExec);
  return compute(kBool, Bank::scalar, parts);
}

machine::Reg Builder::to_flag(const Value& condition) {
  const auto known = tests_.find(condition.low.reg);
  if (known != tests_.end() && known->second.is_scalar()) return scalar_test(known->second);
  Parts parts = scalar_parts(for_masks(s_and_b32, s_and_b64), {condition});
  parts.destination = fixed(kNull);
  parts.sources[1] = fixed(kExec);
  parts.flag = machine::definition(new_register(scc));
  add(Kind::pure, parts);
  return parts.flag.reg;
}

Value Builder::select(const Value& condition, const Value& a, const Value& b) {
  if (condition.is(0) || condition.is(low_bits(lanes()))) return condition.is(0) ? b : a;
  const Value first = plain(a);
  const Value second = plain(b);
  if (condition.is_uniform && !first.is_vector() && !second.is_vector()) {
    Parts parts = scalar_parts(is_wide(a.type) ? s_cselect_b64 : s_cselect_b32, {first, second});
    parts.flag = machine::use(to_flag(condition));
    return marked(compute(a.type, Bank::scalar, parts), a.is_uniform && b.is_uniform);
  }
  if (a.type.is_bool()) {
    const Value taken = logic(Op::iand, condition, a);
    return logic(Op::ior, taken, with_inverse(Op::iand, b, condition));
  }
  const auto choose = [&](const Value& yes, const Value& no) {
    return yes.low == no.low ? yes : vector(v_cndmask_b32, ir::kU32, {no, yes, condition});
  };
  const Value low = choose(first.low_half(), second.low_half());
  return join(low, choose(first.high_half(), second.high_half()), a.type);
}

}  // namespace tachylite::amd::backend
