// The general code for instructions that compute: any region, type, modifier and mode, a channel at a time.
#include <algorithm>
#include <cfenv>

#include "hw/intel/meanings.h"
#include "hw/intel/operands.h"
#include "hw/sim/half.h"

namespace tachylite::intel {
namespace {

using namespace meanings;

/// Holds any source, and any sum of two.
using Integer = __int128;

/// Sets the host's rounding to that of cr0, while it lives.
class Rounding {
 public:
  explicit Rounding(const State& state) : mode_((state.control[0] & kRoundingBits) >> kRoundingShift) {
    constexpr int kModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (mode_ != 0) std::fesetround(kModes[mode_]);
  }
  ~Rounding() {
    if (mode_ != 0) std::fesetround(FE_TONEAREST);
  }
  Rounding(const Rounding&) = delete;
  Rounding& operator=(const Rounding&) = delete;

 private:
  const unsigned mode_;
};

Integer integer_of(uint64_t bits, Type type) {
  const unsigned width = 8 * size_of(type);
  return is_signed(type) ? Integer{sign_extend(bits, width)} : Integer{bits & low_bits(width)};
}

template <typename T>
T real_of(uint64_t bits, Type type) {
  if (type == Type::hf) return static_cast<T>(std::bit_cast<double>(sim::widen_half(bits & 0xffff)));
  if (type == Type::df) return static_cast<T>(std::bit_cast<double>(bits));
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

template <typename T>
uint64_t real_bits(T value, Type type) {
  if (type == Type::hf)
    return sim::narrow_to_half(std::bit_cast<uint64_t>(sim::round_to_half(static_cast<double>(value))));
  if (type == Type::df) return std::bit_cast<uint64_t>(static_cast<double>(value));
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

uint64_t sign_bit(Type type) { return uint64_t{1} << (8 * size_of(type) - 1); }

Integer clamp_to(Integer value, Type type) {
  const Integer half = sign_bit(type);
  return is_signed(type) ? std::clamp(value, -half, half - 1) : std::clamp(value, Integer{0}, 2 * half - 1);
}

template <typename T>
bool holds(Condition condition, T a, T b) {
  switch (condition) {
    case Condition::eq: return a == b;
    case Condition::ne: return a != b;
    case Condition::gt: return a > b;
    case Condition::ge: return a >= b;
    case Condition::lt: return a < b;
    case Condition::le: return a <= b;
    default: return condition == Condition::un && (is_nan(a) || is_nan(b));
  }
}

/// The macros' registers of extra exponent bits are not simulated. Operands that could need them leave early instead.
template <typename T>
bool needs_no_extra_bits(T x) {
  return std::isnormal(x) && std::abs(std::ilogb(x)) < std::numeric_limits<T>::max_exponent / 4;
}

/// What a channel writes.
struct Result {
  uint64_t bits = 0;
  uint64_t accumulated = 0;
  /// The remainder of `math.idiv`.
  uint32_t second = 0;
  /// Where the operation sets the flag by itself, and not from its result.
  bool has_flag = false;
  bool flag = false;
};

class Channel {
 public:
  Channel(const Site& site, const State& state, unsigned channel)
      : site_(site), in_(site.instruction), state_(state), channel_(channel) {}

  Result run(Type type) {
    if (!is_float(type)) {
      finish(integer_operation());
    } else if (copies_bits()) {
      const uint64_t bits = modified_bits(in_.opcode == Opcode::sel && !chooses_first() ? 1 : 0);
      result_.bits = bits;
      result_.accumulated = std::bit_cast<uint64_t>(real_of<double>(bits, type));
    } else if (type == Type::f) {
      finish(real_operation<float>());
    } else {
      // Halves are computed as doubles, which hold enough for one rounding at the end.
      finish(real_operation<double>());
    }
    if (in_.opcode == Opcode::cmp || in_.opcode == Opcode::cmpn) result_.bits = result_.flag ? ~uint64_t{0} : 0;
    if (!result_.has_flag && in_.condition != Condition::none) {
      const Type written = in_.dst.type;
      set_flag(is_float(written) ? holds(in_.condition, real_of<double>(result_.bits, written), 0.0)
                                 : holds(in_.condition, integer_of(result_.bits, written), Integer{0}));
    }
    return result_;
  }

 private:
  void set_flag(bool value) {
    result_.has_flag = true;
    result_.flag = value;
  }
  bool chooses_first() const { return (predicate_of(in_, state_) >> channel_ & 1) != 0; }
  uint64_t accumulator() const { return state_.accumulator[accumulator_index(in_.dst, true, channel_)]; }

  /// A move or a choice within one type keeps denormals and signalling NaNs.
  bool copies_bits() const {
    if (in_.saturate || in_.src[0].type != in_.dst.type) return false;
    if (in_.opcode == Opcode::sel) return in_.condition == Condition::none && in_.src[1].type == in_.dst.type;
    return in_.opcode == Opcode::mov || in_.opcode == Opcode::movi || in_.opcode == Opcode::smov;
  }

  uint64_t source_bits(const Operand& source) const {
    if (source.file != File::accumulator) return read_bits(site_, source, channel_, state_);
    const uint64_t held = state_.accumulator[accumulator_index(source, false, channel_)];
    return is_float(source.type) ? real_bits(std::bit_cast<double>(held), source.type) : held;
  }

  uint64_t modified_bits(unsigned index) const {
    const Operand& source = in_.src[index];
    const uint64_t sign = sign_bit(source.type);
    return (source_bits(source) & ~(source.absolute ? sign : 0)) ^ (source.negate ? sign : 0);
  }

  uint64_t flushed(uint64_t bits, Type type) const {
    const auto [keeps, fraction] = type == Type::hf   ? std::pair(kKeepHalfDenormals, 10)
                                   : type == Type::df ? std::pair(kKeepDoubleDenormals, 52)
                                                      : std::pair(kKeepSingleDenormals, 23);
    const bool is_denormal = (bits & ~sign_bit(type)) >> fraction == 0;
    return is_denormal && (state_.control[0] & keeps) == 0 ? bits & sign_bit(type) : bits;
  }

  Integer integer(unsigned index) const {
    if (index >= site_.source_count) return 0;
    const Operand& source = in_.src[index];
    Integer value = integer_of(source_bits(source), source.type);
    // It is undefined for an unsigned type, but ocloc writes it there and means the signed one.
    if (source.absolute) value = sign_extend(static_cast<uint64_t>(value), 8 * size_of(source.type));
    if (source.absolute && value < 0) value = -value;
    if (!source.negate) return value;
    return info(in_.opcode).is_logic() ? ~value : -value;
  }

  template <typename T>
  T real(unsigned index) const {
    if (index >= site_.source_count) return 0;
    const Type type = in_.src[index].type;
    if (!is_float(type)) fail("the sources mix integers and floats");
    return real_of<T>(flushed(modified_bits(index), type), type);
  }

  template <typename T>
  Integer divide(T a, T b) {
    result_.second = meanings::remainder(a, b);
    return in_.function == MathFunction::irem ? meanings::remainder(a, b) : quotient(a, b);
  }

  /// Sets the accumulator's new value, where that is not the result.
  Integer integer_operation() {
    const Integer a = integer(0), b = integer(1), c = integer(2);
    const auto a32 = static_cast<uint32_t>(a), b32 = static_cast<uint32_t>(b), c32 = static_cast<uint32_t>(c);
    const unsigned first_bits = 8 * size_of(in_.src[0].type);
    const unsigned count = b32 & (first_bits == 64 || size_of(in_.dst.type) == 8 ? 63 : 31);
    const auto times = [](Integer x, Integer y) {
      return static_cast<Integer>(static_cast<unsigned __int128>(x) * static_cast<unsigned __int128>(y));
    };
    switch (in_.opcode) {
      case Opcode::mov:
      case Opcode::movi:
      case Opcode::smov: return a;
      case Opcode::sel:
        return (in_.condition != Condition::none ? holds(in_.condition, a, b) : chooses_first()) ? a : b;
      case Opcode::cmp:
      case Opcode::cmpn: set_flag(holds(in_.condition, a, b)); return 0;
      case Opcode::not_: return ~a;
      case Opcode::and_: return a & b;
      case Opcode::or_: return a | b;
      case Opcode::xor_: return a ^ b;
      case Opcode::shr: return (a & low_bits(std::max(first_bits, 32U))) >> count;
      case Opcode::shl: return times(a, Integer{1} << count);
      case Opcode::asr:
        return (first_bits < 32 ? a : Integer{sign_extend(static_cast<uint64_t>(a), first_bits)}) >> count;
      case Opcode::bfrev: return reverse_bits(a32);
      case Opcode::bfe:
        return is_signed(in_.src[2].type) ? Integer{extract_field<int32_t>(a32, b32, c32)}
                                          : Integer{extract_field(a32, b32, c32)};
      case Opcode::bfi1: return field_mask(a32, b32);
      case Opcode::bfi2: return insert_field(a32, b32, c32);
      case Opcode::lzd: return std::countl_zero(a32);
      case Opcode::fbh: return first_from_high(a < 0 ? ~a32 : a32);
      case Opcode::fbl: return first_from_low(a32);
      case Opcode::cbit: return std::popcount(a32);
      case Opcode::add: return a + b;
      case Opcode::addc: accumulated_ = (Integer{a32} + b32) >> 32; return Integer{a32} + b32;
      case Opcode::subb: accumulated_ = a32 < b32 ? 1 : 0; return Integer{a32} - b32;
      case Opcode::avg: return (a + b + 1) >> 1;
      case Opcode::mul: return times(a, b);
      case Opcode::mac: return static_cast<int64_t>(accumulator()) + times(a, b);
      case Opcode::mach:
        // A `mul` has left the product with the low word of `b` in the accumulator.
        accumulated_ = static_cast<int64_t>(accumulator()) + times(a, b & ~Integer{0xffff});
        return *accumulated_ >> 32;
      default:
        if (in_.function < MathFunction::idiv || in_.function > MathFunction::irem) not_simulated();
        return is_signed(in_.src[0].type) ? divide<int32_t>(a32, b32) : divide(a32, b32);
    }
  }

  template <typename T>
  T function(T a, T b) {
    switch (in_.function) {
      case MathFunction::inv: return 1 / a;
      case MathFunction::log: return logarithm(a);
      case MathFunction::exp: return exponential(a);
      case MathFunction::sqt: return std::sqrt(a);
      case MathFunction::rsqt: return inverse_root(a);
      case MathFunction::sin: return sine(a);
      case MathFunction::cos: return cosine(a);
      case MathFunction::fdiv: return a / b;
      case MathFunction::pow: return static_cast<T>(std::pow(std::abs(double{a}), double{b}));
      case MathFunction::invm:
        set_flag(!needs_no_extra_bits(a) || !needs_no_extra_bits(b));
        return result_.flag ? a / b : 1 / b;
      case MathFunction::rsqtm:
        set_flag(!needs_no_extra_bits(a) || a < 0);
        return result_.flag ? std::sqrt(a) : 1 / std::sqrt(a);
      default: not_simulated();
    }
  }

  template <typename T>
  T real_operation() {
    const T a = real<T>(0), b = in_.opcode == Opcode::smov ? 0 : real<T>(1), c = real<T>(2);
    switch (in_.opcode) {
      case Opcode::mov:
      case Opcode::movi:
      case Opcode::smov: return a;
      case Opcode::sel:
        if (in_.condition == Condition::none) return chooses_first() ? a : b;
        return in_.condition == Condition::lt || in_.condition == Condition::le ? minimum(a, b) : maximum(a, b);
      case Opcode::csel: return holds(in_.condition, c, T{0}) ? a : b;
      case Opcode::cmp: set_flag(holds(in_.condition, a, b)); return 0;
      case Opcode::cmpn: set_flag(is_nan(b) ? in_.condition != Condition::ne : holds(in_.condition, a, b)); return 0;
      case Opcode::add: return a + b;
      case Opcode::mul: return a * b;
      case Opcode::mac: return std::fma(a, b, static_cast<T>(std::bit_cast<double>(accumulator())));
      case Opcode::mad:
      case Opcode::madm: return std::fma(b, c, a);
      case Opcode::lrp: return a * b + (1 - a) * c;
      case Opcode::frc: return a - std::floor(a);
      case Opcode::rndu: return std::ceil(a);
      case Opcode::rndd: return std::floor(a);
      case Opcode::rnde: return std::isinf(a) ? a : std::copysign(a - std::remainder(a, T{1}), a);
      case Opcode::rndz: return std::trunc(a);
      default: return function(a, b);
    }
  }

  [[noreturn]] void not_simulated() const { fail("the simulator does not have this operation on these types"); }

  void finish(Integer value) {
    const Type type = in_.dst.type;
    if (is_float(type)) {
      if (in_.saturate) value = std::clamp<Integer>(value, 0, 1);
      const bool negative = value < 0;
      result_.bits =
          negative ? real_bits(static_cast<int64_t>(value), type) : real_bits(static_cast<uint64_t>(value), type);
      result_.accumulated = std::bit_cast<uint64_t>(real_of<double>(result_.bits, type));
      return;
    }
    const Integer clamped = clamp_to(value, type);
    if (in_.condition == Condition::ov) set_flag(clamped != value);
    result_.bits = static_cast<uint64_t>(in_.saturate ? clamped : value);
    result_.accumulated = accumulated_ ? static_cast<uint64_t>(*accumulated_) : result_.bits;
  }

  template <typename T>
  void finish(T value) {
    const Type type = in_.dst.type;
    if (!is_float(type)) {
      const Integer whole = value < 0 ? Integer{to_integer<int64_t>(value)} : Integer{to_integer<uint64_t>(value)};
      result_.accumulated = result_.bits = static_cast<uint64_t>(clamp_to(whole, type));
      return;
    }
    result_.bits = flushed(real_bits(in_.saturate ? saturate(value) : value, type), type);
    result_.accumulated = std::bit_cast<uint64_t>(real_of<double>(result_.bits, type));
  }

  const Site& site_;
  const Instruction& in_;
  const State& state_;
  const unsigned channel_;
  Result result_;
  std::optional<Integer> accumulated_;
};

void write(const Instruction& in, unsigned channel, const Result& result, State& state) {
  const Operand& dst = in.dst;
  if (dst.file == File::accumulator || in.write_accumulator) {
    state.accumulator[accumulator_index(dst, true, channel)] = result.accumulated;
  }
  if (dst.file != File::accumulator && dst.file != File::null) {
    const unsigned offset = element_offset(dst, true, channel, state);
    std::memcpy(bytes_of(state) + offset, &result.bits, size_of(dst.type));
    if (in.function == MathFunction::idiv) {
      store(bytes_of(state) + (offset + align_up(in.size * 4U, kRegisterBytes)) % kGeneralBytes, result.second);
    }
  }
  if (result.has_flag && in.opcode != Opcode::sel && in.opcode != Opcode::csel) {
    const unsigned bit = in.first_channel + channel;
    uint16_t& half = state.flags[in.flag ^ (bit / 16 % 2)];
    half = (half & ~(1U << bit % 16)) | (result.flag ? 1U << bit % 16 : 0);
  }
}

}  // namespace

void compute(const Site& site, State& state) {
  const Instruction& in = site.instruction;
  uint32_t enabled = enabled_channels(in, state);
  // The second source of `smov` is a further mask.
  if (in.opcode == Opcode::smov) enabled &= read_bits(site, in.src[1], 0, state);
  const Type type = execution_type(in);
  const Rounding rounding(state);

  // Every source is read before anything is written.
  std::array<Result, kMaxChannels> results;
  for (uint32_t left = enabled; left != 0; left &= left - 1) {
    const unsigned channel = std::countr_zero(left);
    results[channel] = Channel(site, state, channel).run(type);
  }
  for (uint32_t left = enabled; left != 0; left &= left - 1) {
    const unsigned channel = std::countr_zero(left);
    write(in, channel, results[channel], state);
  }
}

}  // namespace tachylite::intel
