// The arithmetic operations. Each works on every component alike, and is defined for every input, so the constant
// folder, the evaluator, the interpreter and the back ends cannot disagree about an edge case.
//
// Sources of class Uint, Float, Bits (an integer or a boolean) or Any all have one type; T is its lane type, and a
// result of such a class has it too. a, b and c are the sources, and S() reads one as signed. Half floats are computed
// as floats and rounded after each operation. `Expands` marks what a pass turns into other operations before any back
// end sees it; `Inexact` what the folder must leave alone, because that expansion defines its bits.
//
//     name            result sources                properties             meaning, for one lane
TL_ALU(mov,            Any,   (Any),                 None,                  a)
TL_ALU(select,         Any,   (Bool, Any, Any),      None,                  a ? b : c)

TL_ALU(iadd,           Uint,  (Uint, Uint),          Commutes | Associates, a + b)
TL_ALU(isub,           Uint,  (Uint, Uint),          None,                  a - b)
TL_ALU(imul,           Uint,  (Uint, Uint),          Commutes | Associates, uint64_t{a} * b)
TL_ALU(umul_high,      Uint,  (Uint, Uint),          Commutes,              Uint128{a} * b >> kBits<T>)
TL_ALU(imul_high,      Uint,  (Uint, Uint),          Commutes,              Int128{S(a)} * S(b) >> kBits<T>)
TL_ALU(udiv,           Uint,  (Uint, Uint),          None,                  b == 0 ? kMax<T> : T(a / b))
TL_ALU(urem,           Uint,  (Uint, Uint),          None,                  b == 0 ? kMax<T> : T(a % b))
TL_ALU(idiv,           Uint,  (Uint, Uint),          None,                  b == 0 ? kMax<T> : S(b) == -1 ? T(0 - a) : T(S(a) / S(b)))
TL_ALU(irem,           Uint,  (Uint, Uint),          None,                  b == 0 ? kMax<T> : S(b) == -1 ? T(0) : T(S(a) % S(b)))
TL_ALU(ineg,           Uint,  (Uint),                None,                  0 - a)
TL_ALU(iabs,           Uint,  (Uint),                None,                  S(a) < 0 ? T(0 - a) : a)
TL_ALU(umin,           Uint,  (Uint, Uint),          Commutes | Associates, a < b ? a : b)
TL_ALU(umax,           Uint,  (Uint, Uint),          Commutes | Associates, a > b ? a : b)
TL_ALU(imin,           Uint,  (Uint, Uint),          Commutes | Associates, S(a) < S(b) ? a : b)
TL_ALU(imax,           Uint,  (Uint, Uint),          Commutes | Associates, S(a) > S(b) ? a : b)
TL_ALU(uadd_sat,       Uint,  (Uint, Uint),          Commutes,              T(a + b) < a ? kMax<T> : T(a + b))
TL_ALU(iadd_sat,       Uint,  (Uint, Uint),          Commutes,              saturate_signed<T>(Int128{S(a)} + S(b)))

TL_ALU(iand,           Bits,  (Bits, Bits),          Commutes | Associates, a & b)
TL_ALU(ior,            Bits,  (Bits, Bits),          Commutes | Associates, a | b)
TL_ALU(ixor,           Bits,  (Bits, Bits),          Commutes | Associates, a ^ b)
TL_ALU(inot,           Bits,  (Bits),                None,                  a ^ kMax<T>)
TL_ALU(ishl,           Uint,  (Uint, U32),           None,                  uint64_t{a} << (b % kBits<T>))
TL_ALU(ushr,           Uint,  (Uint, U32),           None,                  a >> (b % kBits<T>))
TL_ALU(ishr,           Uint,  (Uint, U32),           None,                  S(a) >> (b % kBits<T>))
TL_ALU(bit_count,      U32,   (Uint),                None,                  std::popcount(a))
TL_ALU(find_lsb,       U32,   (Uint),                None,                  a == 0 ? -1 : std::countr_zero(a))
TL_ALU(ufind_msb,      U32,   (Uint),                None,                  kBits<T> - 1 - std::countl_zero(a))
TL_ALU(bit_reverse,    Uint,  (Uint),                None,                  reverse_bits(a))

// Two 16-bit values in each 32-bit lane, for fixed-point filtering and blending.
TL_ALU(iadd_2x16,      U32,   (U32, U32),            Commutes,              halves(low(a) + low(b), high(a) + high(b)))
TL_ALU(isub_2x16,      U32,   (U32, U32),            None,                  halves(low(a) - low(b), high(a) - high(b)))
TL_ALU(imul_2x16,      U32,   (U32, U32),            Commutes,              halves(low(a) * low(b), high(a) * high(b)))
TL_ALU(umul_high_2x16, U32,   (U32, U32),            Commutes,              halves(high(low(a) * low(b)), high(high(a) * high(b))))
TL_ALU(idot_2x16,      U32,   (U32, U32),            Commutes,              sign_extend(a, 16) * sign_extend(b, 16) + int64_t{S(a) >> 16} * (S(b) >> 16))

TL_ALU(ieq,            Bool,  (Bits, Bits),          Commutes,              a == b)
TL_ALU(ine,            Bool,  (Bits, Bits),          Commutes,              a != b)
TL_ALU(ult,            Bool,  (Uint, Uint),          None,                  a < b)
TL_ALU(ule,            Bool,  (Uint, Uint),          None,                  a <= b)
TL_ALU(ilt,            Bool,  (Uint, Uint),          None,                  S(a) < S(b))
TL_ALU(ile,            Bool,  (Uint, Uint),          None,                  S(a) <= S(b))
TL_ALU(feq,            Bool,  (Float, Float),        Commutes,              a == b)
TL_ALU(fne,            Bool,  (Float, Float),        Commutes,              a != b)
TL_ALU(flt,            Bool,  (Float, Float),        None,                  a < b)
TL_ALU(fle,            Bool,  (Float, Float),        None,                  a <= b)

TL_ALU(fadd,           Float, (Float, Float),        Commutes,              a + b)
TL_ALU(fsub,           Float, (Float, Float),        None,                  a - b)
TL_ALU(fmul,           Float, (Float, Float),        Commutes,              a * b)
TL_ALU(fdiv,           Float, (Float, Float),        None,                  a / b)
TL_ALU(ffma,           Float, (Float, Float, Float), None,                  std::fma(a, b, c))
TL_ALU(fsqrt,          Float, (Float),               None,                  std::sqrt(a))
TL_ALU(fneg,           Float, (Float),               None,                  -a)
TL_ALU(fabs,           Float, (Float),               None,                  std::fabs(a))
// With a NaN these give b, so a clamp between constants takes a NaN to its lower bound.
TL_ALU(fmin,           Float, (Float, Float),        None,                  a < b ? a : b)
TL_ALU(fmax,           Float, (Float, Float),        None,                  a > b ? a : b)
TL_ALU(ffloor,         Float, (Float),               None,                  std::floor(a))
TL_ALU(fceil,          Float, (Float),               None,                  std::ceil(a))
TL_ALU(ftrunc,         Float, (Float),               None,                  std::trunc(a))
TL_ALU(fround_even,    Float, (Float),               None,                  std::nearbyint(a))
// The cheapest conversions to 32-bit signed integers: what does not fit, or is a NaN, gives 0x80000000.
TL_ALU(f2i_trunc,      U32,   (F32),                 None,                  int32_or_lowest(std::trunc(a)))
TL_ALU(f2i_round,      U32,   (F32),                 None,                  int32_or_lowest(std::nearbyint(a)))

TL_ALU(flrp,           Float, (Float, Float, Float), Expands | Inexact,     a * (1 - c) + b * c)
TL_ALU(fsin,           Float, (Float),               Expands | Inexact,     std::sin(a))
TL_ALU(fcos,           Float, (Float),               Expands | Inexact,     std::cos(a))
TL_ALU(fexp2,          Float, (Float),               Expands | Inexact,     std::exp2(a))
TL_ALU(flog2,          Float, (Float),               Expands | Inexact,     std::log2(a))
TL_ALU(fpow,           Float, (Float, Float),        Expands | Inexact,     std::pow(a, b))
TL_ALU(fldexp,         Float, (Float, U32),          Expands | Inexact,     std::ldexp(a, S(b)))
TL_ALU(frexp_fraction, Float, (Float),               Expands,               split_float(a).first)
TL_ALU(frexp_exponent, U32,   (Float),               Expands,               split_float(a).second)

// Conversions name their result type, whose lane type is R. Floats round to nearest even; f2u and f2i truncate,
// saturate, and take a NaN to 0.
//         name     result source meaning
TL_CONVERT(bitcast, Any,   Any,   a)
TL_CONVERT(u2u,     Uint,  Bits,  a)
TL_CONVERT(i2i,     Uint,  Uint,  S(a))
TL_CONVERT(u2f,     Float, Uint,  a)
TL_CONVERT(i2f,     Float, Uint,  S(a))
TL_CONVERT(f2u,     Uint,  Float, saturate_float<R>(a))
TL_CONVERT(f2i,     Uint,  Float, saturate_float<std::make_signed_t<R>>(a))
TL_CONVERT(f2f,     Float, Float, a)
