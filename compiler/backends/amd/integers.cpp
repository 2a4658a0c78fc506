// Integer arithmetic. A 64-bit value is two words with lives of their own, which meet only where an instruction wants
// a pair.
#include <bit>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/amd/builder.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;
using ir::kU32;
using ir::kU64;
using ir::Op;

struct Row {
  Op op;
  /// `s_nop` if there is none.
  Opcode scalar;
  Opcode vector;
};

constexpr Row kRows[] = {
    {Op::iadd, s_add_i32, v_add_nc_u32},
    {Op::isub, s_sub_i32, v_sub_nc_u32},
    {Op::imul, s_mul_i32, v_mul_lo_u32},
    {Op::umul_high, s_mul_hi_u32, v_mul_hi_u32},
    {Op::imul_high, s_mul_hi_i32, v_mul_hi_i32},
    {Op::umin, s_min_u32, v_min_u32},
    {Op::umax, s_max_u32, v_max_u32},
    {Op::imin, s_min_i32, v_min_i32},
    {Op::imax, s_max_i32, v_max_i32},
    {Op::iand, s_and_b32, v_and_b32},
    {Op::ior, s_or_b32, v_or_b32},
    {Op::ixor, s_xor_b32, v_xor_b32},
    {Op::inot, s_not_b32, v_not_b32},
    {Op::ishl, s_lshl_b32, v_lshlrev_b32},
    {Op::ushr, s_lshr_b32, v_lshrrev_b32},
    {Op::ishr, s_ashr_i32, v_ashrrev_i32},
    {Op::find_lsb, s_ff1_i32_b32, v_ffbl_b32},
    {Op::bit_reverse, s_brev_b32, v_bfrev_b32},
    {Op::iadd_2x16, s_nop, v_pk_add_u16},
    {Op::isub_2x16, s_nop, v_pk_sub_u16},
    {Op::imul_2x16, s_nop, v_pk_mul_lo_u16},
    {Op::fadd, s_nop, v_add_f32},
    {Op::fmul, s_nop, v_mul_f32},
    {Op::fmin, s_nop, v_min_f32},
    {Op::fmax, s_nop, v_max_f32},
};

const Row* find_row(Op op) {
  const Row* row = std::ranges::find(kRows, op, &Row::op);
  return row != std::end(kRows) ? row : nullptr;
}

bool is_shift(Op op) { return op == Op::ishl || op == Op::ushr || op == Op::ishr; }

/// What needs no instruction. The halves of 64-bit values bring constants that the optimiser never saw.
std::optional<Value> simplify(Op op, const Value& a, const Value& b) {
  if (a.is_constant() && b.is_constant()) {
    return u32(static_cast<uint32_t>(
        ir::evaluate_alu(op, kU32, kU32, std::array{ir::ConstantBits{a.low.bits}, ir::ConstantBits{b.low.bits}})[0]));
  }
  if (a.is_constant() && ir::op_info(op).has(ir::Property::Commutes)) return simplify(op, b, a);
  if (b.is(0) && (op == Op::iand || op == Op::imul || op == Op::umul_high)) return b;
  if (b.is(0) && (op == Op::iadd || op == Op::isub || op == Op::ior || op == Op::ixor || is_shift(op))) return a;
  if ((b.is(UINT32_MAX) && (op == Op::iand || op == Op::umin)) || (b.is(1) && op == Op::imul)) return a;
  return std::nullopt;
}

}  // namespace

std::optional<Opcode> vector_opcode(Op op) {
  const Row* row = find_row(op);
  return row != nullptr && info(row->vector).format == Format::vop2 ? std::optional(row->vector) : std::nullopt;
}

Value Builder::alu(Op op, const Value& a, const Value& b, const Value& c) {
  if (op == Op::mov) return a;
  if (op == Op::select) return select(a, b, c);
  if (a.type.is_bool()) return logic(op, a, b);
  if (ir::alu_result_type(op, a.type).is_bool()) return compare(op, a, b);
  if (a.type.is_float()) return real(op, a, b, c);
  if (a.type.bits == 64) return wide_integer(op, a, b);
  return {a.type, integer(op, a.low_half(), b.low_half()).low};
}

Value Builder::integer(Op op, const Value& a, const Value& b) {
  if (const std::optional<Value> simple = simplify(op, a, b)) return *simple;
  const bool varies = a.is_vector() || b.is_vector();
  switch (op) {
    case Op::ineg: return integer(Op::isub, u32(0), a);
    case Op::iabs: return varies ? integer(Op::imax, a, integer(Op::ineg, a, {})) : scalar(s_abs_i32, kU32, {a});
    case Op::bit_count: return varies ? vector(v_bcnt_u32_b32, kU32, {a, u32(0)}) : scalar(s_bcnt1_i32_b32, kU32, {a});
    case Op::idot_2x16: return vector(v_dot2_i32_i16, kU32, {a, b, u32(0)});
    case Op::ufind_msb: {
      const Value leading = varies ? vector(v_ffbh_u32, kU32, {a}) : scalar(s_flbit_i32_b32, kU32, {a});
      return integer(Op::isub, u32(31), integer(Op::umin, leading, u32(32)));
    }
    case Op::uadd_sat:
    case Op::iadd_sat: {
      Parts parts = vector_parts(op == Op::uadd_sat ? v_add_nc_u32 : v_add_nc_i32, {a, b});
      parts.modifiers.clamp = 1;
      return compute(kU32, Bank::vector, parts);
    }
    case Op::imul:
      if (b.is_constant() && std::has_single_bit(b.low.bits))
        return integer(Op::ishl, a, u32(std::countr_zero(b.low.bits)));
      break;
    default: break;
  }
  const Row* row = find_row(op);
  if (row == nullptr) fail("{} reached the back end", ir::name_of(op));
  const bool is_unary = ir::op_info(op).operand_count == 1;
  if (!varies && row->scalar != s_nop)
    return is_unary ? scalar(row->scalar, kU32, {a}) : scalar(row->scalar, kU32, {a, b});
  if (is_unary) return vector(row->vector, kU32, {a});
  return is_shift(op) ? vector(row->vector, kU32, {b, a}) : vector(row->vector, kU32, {a, b});
}

Value Builder::add_wide(bool subtracts, const Value& a, const Value& b) {
  const Op op = subtracts ? Op::isub : Op::iadd;
  if (b.low_half().is(0) || (a.low_half().is(0) && !subtracts)) {
    return join(b.low_half().is(0) ? a : b, integer(op, a.high_half(), b.high_half()));
  }
  const bool varies = a.is_vector() || b.is_vector();
  const Bank bank = varies ? Bank::vector : Bank::scalar;
  const machine::Reg carry = new_register(varies ? lane_mask : scc);
  Parts low;
  Parts high;
  if (varies) {
    low = vector_parts(subtracts ? v_sub_co_u32 : v_add_co_u32, {a.low_half(), b.low_half()});
    low.carry = machine::definition(carry);
    high = vector_parts(subtracts ? v_sub_co_ci_u32 : v_add_co_ci_u32,
                        {a.high_half(), b.high_half(), in_register(ir::kBool, carry)});
  } else {
    low = scalar_parts(subtracts ? s_sub_u32 : s_add_u32, {a.low_half(), b.low_half()});
    low.flag = machine::definition(carry);
    high = scalar_parts(subtracts ? s_subb_u32 : s_addc_u32, {a.high_half(), b.high_half()});
    high.flag = machine::use(carry);
  }
  const Value first = compute(kU32, bank, low);
  return join(first, compute(kU32, bank, high));
}

Value Builder::shift_wide(Op op, const Value& a, const Value& count) {
  if (count.is_constant() && (count.low.bits & 32) != 0) {
    const Value rest = u32(count.low.bits % 32);
    if (op == Op::ishl) return join(u32(0), integer(op, a.low_half(), rest));
    const Value low = integer(op, a.high_half(), rest);
    return join(low, op == Op::ishr ? integer(op, a.high_half(), u32(31)) : u32(0));
  }
  if (a.is_vector() || count.is_vector()) {
    return vector(op == Op::ishl ? v_lshlrev_b64 : op == Op::ushr ? v_lshrrev_b64 : v_ashrrev_i64, kU64, {count, a});
  }
  return scalar(op == Op::ishl ? s_lshl_b64 : op == Op::ushr ? s_lshr_b64 : s_ashr_i64, kU64, {a, count});
}

Value Builder::wide_integer(Op op, const Value& a, const Value& b) {
  switch (op) {
    case Op::iadd:
    case Op::isub: return add_wide(op == Op::isub, a, b);
    case Op::ineg: return add_wide(true, constant(kU64, 0), a);
    case Op::umin:
    case Op::imin: return select(compare(op == Op::umin ? Op::ult : Op::ilt, a, b), a, b);
    case Op::umax:
    case Op::imax: return select(compare(op == Op::umax ? Op::ult : Op::ilt, a, b), b, a);
    case Op::ishl:
    case Op::ushr:
    case Op::ishr: return shift_wide(op, a, b);
    case Op::imul: {
      Value product;
      if (a.is_vector() || b.is_vector()) {
        product = vector(v_mad_u64_u32, kU64, {a.low_half(), b.low_half(), constant(kU64, 0)});
      } else {
        const Value low = integer(op, a.low_half(), b.low_half());
        product = join(low, integer(Op::umul_high, a.low_half(), b.low_half()));
      }
      const Value high = integer(Op::iadd, product.high_half(), integer(op, a.low_half(), b.high_half()));
      return join(product, integer(Op::iadd, high, integer(op, a.high_half(), b.low_half())));
    }
    case Op::iand:
    case Op::ior:
    case Op::ixor:
    case Op::inot: {
      const Value low = integer(op, a.low_half(), b.low_half());
      return join(low, integer(op, a.high_half(), b.high_half()));
    }
    default: fail("{} on 64 bits reached the back end", ir::name_of(op));
  }
}

Value Builder::extract_bits(const Value& word, uint32_t first, uint32_t count, bool is_signed) {
  if (first + count == 32) return integer(is_signed ? Op::ishr : Op::ushr, word, u32(first));
  if (first == 0 && !is_signed) return integer(Op::iand, word, u32(static_cast<uint32_t>(low_bits(count))));
  if (word.is_vector()) return vector(is_signed ? v_bfe_i32 : v_bfe_u32, kU32, {word, u32(first), u32(count)});
  return scalar(is_signed ? s_bfe_i32 : s_bfe_u32, kU32, {word, u32(first | count << 16)});
}

Value Builder::resize(const Value& source, ir::Type type, bool is_signed) {
  if (source.type.is_bool()) return select(source, constant(type, 1), constant(type, 0));
  Value word = source.low_half();
  if (type.bits <= source.type.bits) return type.bits == 64 ? source : Value{type, word.low};
  if (source.type.bits < 32 && (is_signed || !source.is_extended))
    word = extract_bits(word, 0, source.type.bits, is_signed);
  if (type.bits == 64) return join(word, is_signed ? integer(Op::ishr, word, u32(31)) : u32(0));
  return {.type = type, .low = word.low, .is_extended = !is_signed};
}

}  // namespace tachylite::amd::backend
