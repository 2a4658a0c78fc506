// Arithmetic, with the edge cases that alu_ops.inc gives it.
#include <algorithm>
#include <bit>

#include "compiler/backends/host/direct/translator.h"

namespace tachylite::host {
namespace {

using ir::Op;

// Operands of vroundps, with the bit that keeps it from raising an exception.
constexpr uint8_t kToEven = 8;
constexpr uint8_t kDown = 9;
constexpr uint8_t kUp = 10;
constexpr uint8_t kTowardsZero = 11;

constexpr uint32_t kSignBit = 0x80000000;
constexpr uint32_t kTwoTo31 = std::bit_cast<uint32_t>(0x1p31f);

}  // namespace

bool Translator::translate_alu(const Step& step) {
  const auto [first, second, third, unused] = step.sources;
  const ir::Type type = kernel_[step.sources[ir::typed_source(step.op)]].type;
  if (type.bits == 64 || !cache_.can_hold(step.results[0])) {
    return !kernel_[step.results[0]].is_vector && translate_wide_scalar(step);
  }
  const Ymm a = cache_.read(first);
  const Ymm b = second != Reg::none ? cache_.read(second) : a;
  const Ymm r = cache_.temporary();
  if (step.op == Op::mov || step.op == Op::bitcast) {
    vmovaps(r, a);
  } else if (step.op == Op::select) {
    vblendvps(r, cache_.read(third), b, a);
  } else if (ir::op_info(step.op).has(ir::Property::Conversion)) {
    if (!conversion(step, r, a)) return false;
  } else if (type.is_bool() && (step.op == Op::ieq || step.op == Op::ine)) {
    vpxor(r, a, b);
    if (step.op == Op::ieq) invert(r, r);
  } else if (type.is_bool()) {
    if (!bitwise(step.op, r, a, b)) return false;
  } else if (type.bits != 32 ||
             !(type.is_float() ? float_arithmetic(step, r, a, b) : integer_arithmetic(step, r, a, b))) {
    return false;
  }
  cache_.write(step.results[0], r);
  return true;
}

/// Addresses and masks.
bool Translator::translate_wide_scalar(const Step& step) {
  const auto [first, second, third, unused] = step.sources;
  cache_.read_scalar(rax, first);
  if (second != Reg::none) cache_.read_scalar(rcx, second);
  const unsigned source_bits = kernel_[first].type.bits;
  switch (step.op) {
    case Op::mov:
    case Op::bitcast:
    case Op::u2u: break;
    case Op::i2i:
      shl(rax, static_cast<int>(64 - source_bits));
      sar(rax, static_cast<int>(64 - source_bits));
      break;
    case Op::select:
      test(eax, eax);
      cache_.read_scalar(rax, third);
      cmovnz(rax, rcx);
      break;
    case Op::iadd: add(rax, rcx); break;
    case Op::isub: sub(rax, rcx); break;
    case Op::imul: imul(rax, rcx); break;
    case Op::iand: and_(rax, rcx); break;
    case Op::ior: or_(rax, rcx); break;
    case Op::ixor: xor_(rax, rcx); break;
    case Op::ishl: shl(rax, cl); break;
    case Op::ushr: shr(rax, cl); break;
    case Op::ieq:
    case Op::ine:
    case Op::ult:
    case Op::ule:
      cmp(rax, rcx);
      step.op == Op::ieq ? sete(al) : step.op == Op::ine ? setne(al) : step.op == Op::ult ? setb(al) : setbe(al);
      break;
    default: return false;
  }
  mov(qword[cache_.slot_to_write(step.results[0])], rax);
  return true;
}

bool Translator::bitwise(Op op, const Ymm& r, const Ymm& a, const Ymm& b) {
  switch (op) {
    case Op::iand: vpand(r, a, b); break;
    case Op::ior: vpor(r, a, b); break;
    case Op::ixor: vpxor(r, a, b); break;
    case Op::inot: invert(r, a); break;
    default: return false;
  }
  return true;
}

bool Translator::integer_arithmetic(const Step& step, const Ymm& r, const Ymm& a, const Ymm& b) {
  switch (step.op) {
    case Op::iadd: vpaddd(r, a, b); break;
    case Op::isub: vpsubd(r, a, b); break;
    case Op::imul: vpmulld(r, a, b); break;
    case Op::umul_high:
    case Op::imul_high: multiply_high(step.op == Op::imul_high, r, a, b); break;
    case Op::ineg: vpsignd(r, a, all_ones()); break;
    case Op::iabs: vpabsd(r, a); break;
    case Op::umin: vpminud(r, a, b); break;
    case Op::umax: vpmaxud(r, a, b); break;
    case Op::imin: vpminsd(r, a, b); break;
    case Op::imax: vpmaxsd(r, a, b); break;
    case Op::uadd_sat:
      invert(r, b);
      vpminud(r, r, a);
      vpaddd(r, r, b);
      break;
    case Op::ishl:
    case Op::ushr:
    case Op::ishr: shift(step, r, a, b); break;
    case Op::iadd_2x16: vpaddw(r, a, b); break;
    case Op::isub_2x16: vpsubw(r, a, b); break;
    case Op::imul_2x16: vpmullw(r, a, b); break;
    case Op::umul_high_2x16: vpmulhuw(r, a, b); break;
    case Op::idot_2x16: vpmaddwd(r, a, b); break;
    case Op::ieq:
    case Op::ine: vpcmpeqd(r, a, b); break;
    case Op::ilt: vpcmpgtd(r, b, a); break;
    case Op::ile: vpcmpgtd(r, a, b); break;
    case Op::ult:
    case Op::ule:
      step.op == Op::ult ? vpmaxud(r, a, b) : vpminud(r, a, b);
      vpcmpeqd(r, r, a);
      break;
    default: return bitwise(step.op, r, a, b);
  }
  if (step.op == Op::ine || step.op == Op::ile || step.op == Op::ult) invert(r, r);
  return true;
}

void Translator::shift(const Step& step, const Ymm& r, const Ymm& a, const Ymm& b) {
  const std::vector<uint64_t>& counts = kernel_[step.sources[1]].constant;
  const bool is_in_range = !counts.empty() && std::ranges::max(counts) < 32;
  if (!is_in_range) vpand(r, b, filled_with(31));
  const Ymm& count = is_in_range ? b : r;
  step.op == Op::ishl ? vpsllvd(r, a, count) : step.op == Op::ushr ? vpsrlvd(r, a, count) : vpsravd(r, a, count);
}

void Translator::multiply_high(bool is_signed, const Ymm& r, const Ymm& a, const Ymm& b) {
  constexpr uint8_t kOddLanes = 0xaa;
  const Ymm odd = cache_.temporary();
  vpsrlq(r, a, 32);
  vpsrlq(odd, b, 32);
  is_signed ? vpmuldq(odd, odd, r) : vpmuludq(odd, odd, r);
  is_signed ? vpmuldq(r, a, b) : vpmuludq(r, a, b);
  vpsrlq(r, r, 32);
  vpblendd(r, r, odd, kOddLanes);
}

bool Translator::float_arithmetic(const Step& step, const Ymm& r, const Ymm& a, const Ymm& b) {
  switch (step.op) {
    case Op::feq: vcmpeqps(r, a, b); break;
    case Op::fne: vcmpneqps(r, a, b); break;
    case Op::flt: vcmpltps(r, a, b); break;
    case Op::fle: vcmpleps(r, a, b); break;
    case Op::fadd: vaddps(r, a, b); break;
    case Op::fsub: vsubps(r, a, b); break;
    case Op::fmul: vmulps(r, a, b); break;
    case Op::fdiv: vdivps(r, a, b); break;
    case Op::ffma:
      vmovaps(r, cache_.read(step.sources[2]));
      vfmadd231ps(r, a, b);
      break;
    case Op::fsqrt: vsqrtps(r, a); break;
    case Op::fneg: vxorps(r, a, filled_with(kSignBit)); break;
    case Op::fabs: vandps(r, a, filled_with(~kSignBit)); break;
    case Op::fmin: vminps(r, a, b); break;
    case Op::fmax: vmaxps(r, a, b); break;
    case Op::ffloor: vroundps(r, a, kDown); break;
    case Op::fceil: vroundps(r, a, kUp); break;
    case Op::ftrunc: vroundps(r, a, kTowardsZero); break;
    case Op::fround_even: vroundps(r, a, kToEven); break;
    case Op::f2i_trunc: vcvttps2dq(r, a); break;
    case Op::f2i_round: vcvtps2dq(r, a); break;
    default: return false;
  }
  return true;
}

bool Translator::conversion(const Step& step, const Ymm& r, const Ymm& a) {
  const int from = kernel_[step.sources[0]].type.bits;
  const int to = kernel_[step.results[0]].type.bits;
  const Xbyak::Xmm low(r.getIdx());
  if (step.op == Op::u2u && from == 1) {
    vpsrld(r, a, 31);
  } else if (step.op == Op::u2u || step.op == Op::i2i) {
    const int unused_bits = 32 - std::min(from, to);
    vpslld(r, a, unused_bits);
    step.op == Op::i2i ? vpsrad(r, r, unused_bits) : vpsrld(r, r, unused_bits);
    if (to < 32) vpand(r, r, filled_with((1U << to) - 1));
  } else if (step.op == Op::f2f && from == 16 && to == 32) {
    vextracti128(low, a, 1);
    vpackusdw(low, Xbyak::Xmm(a.getIdx()), low);
    vcvtph2ps(r, low);
  } else if (step.op == Op::f2f && from == 32 && to == 16) {
    vcvtps2ph(low, a, 0);
    vpmovzxwd(r, low);
  } else if (from != 32 || to != 32 || step.op == Op::f2f) {
    return false;
  } else if (step.op == Op::i2f) {
    vcvtdq2ps(r, a);
  } else if (step.op == Op::u2f) {
    // Each half converts exactly, so only their sum is rounded.
    const Ymm high = cache_.temporary();
    vpsrld(high, a, 16);
    vpand(r, a, filled_with(0xffff));
    vcvtdq2ps(high, high);
    vcvtdq2ps(r, r);
    vfmadd231ps(r, high, filled_with(std::bit_cast<uint32_t>(0x1p16f)));
  } else if (step.op == Op::f2i) {
    // What does not fit gives the lowest integer, whose complement is the highest.
    const Ymm test = filled_with(kTwoTo31);
    vcvttps2dq(r, a);
    vcmpgeps(test, a, test);
    vpxor(r, r, test);
    vcmpordps(test, a, a);
    vpand(r, r, test);
  } else {
    to_unsigned_saturating(r, a);
  }
  return true;
}

void Translator::to_unsigned_saturating(const Ymm& r, const Ymm& a) {
  const Ymm half_range = filled_with(kTwoTo31);
  const Ymm excess = cache_.temporary();
  vxorps(r, r, r);
  vmaxps(r, a, r);
  vsubps(excess, r, half_range);
  vcvttps2dq(r, r);
  vcmpgeps(half_range, excess, half_range);
  vcvttps2dq(excess, excess);
  // From 2^31 on, r is the sign bit alone, and the excess is the rest.
  vpor(excess, excess, r);
  vblendvps(r, r, excess, r);
  vpor(r, r, half_range);
}

void Translator::invert(const Ymm& r, const Ymm& a) { vpxor(r, a, all_ones()); }

Ymm Translator::all_ones() {
  const Ymm ones = cache_.temporary();
  vpcmpeqd(ones, ones, ones);
  return ones;
}

Ymm Translator::filled_with(uint32_t bits) {
  const Ymm filled = cache_.temporary();
  const Xbyak::Xmm low(filled.getIdx());
  mov(eax, bits);
  vmovd(low, eax);
  vpbroadcastd(filled, low);
  return filled;
}

}  // namespace tachylite::host
