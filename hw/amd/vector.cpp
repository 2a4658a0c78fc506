// The general code of the vector ALU: every instruction, modifier and float mode, a lane at a time.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "base/bits.h"
#include "hw/amd/decoded.h"
#include "hw/amd/sources.h"
#include "hw/sim/half.h"

namespace tachylite::amd {
namespace {

/// The MODE register, for one type. Halves and doubles share their fields.
struct FloatMode {
  FloatMode(uint32_t mode, Type type)
      : rounding(mode >> (type == Type::F32 ? 0 : 2) & 3),
        flushes_sources((mode >> (type == Type::F32 ? 4 : 6) & 1) == 0),
        flushes_results((mode >> (type == Type::F32 ? 5 : 7) & 1) == 0),
        clamps_nan((mode >> 8 & 1) != 0),
        has_omod(flushes_results && (mode >> 9 & 1) == 0) {}

  unsigned rounding;
  bool flushes_sources;
  bool flushes_results;
  bool clamps_nan;
  bool has_omod;
};

class RoundingScope {
 public:
  explicit RoundingScope(unsigned rounding) : is_changed_(rounding != 0) {
    constexpr std::array<int, 4> kModes = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (is_changed_) std::fesetround(kModes[rounding]);
  }
  ~RoundingScope() {
    if (is_changed_) std::fesetround(FE_TONEAREST);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;

 private:
  bool is_changed_;
};

uint64_t flush(uint64_t bits, Type type) {
  const uint64_t exponent = type == Type::F16 ? 0x7c00 : type == Type::F32 ? 0x7f800000 : uint64_t{0x7ff} << 52;
  return (bits & exponent) != 0 ? bits : bits & uint64_t{1} << (8 * bytes_of(type) - 1);
}

class VectorRun {
 public:
  VectorRun(Context& context, const Op& op)
      : context_(context),
        op_(op),
        instruction_(op.detail->instruction),
        row_(*op.detail->row),
        meaning_(meaning_of(instruction_.opcode)),
        mode_(context.wave->mode, row_.result) {
    for (unsigned n = 0; n < 3; ++n) {
      const Type type = row_.sources[n];
      flushes_[n] = is_float(type) && type != Type::F16x2 && FloatMode(context.wave->mode, type).flushes_sources;
    }
  }

  void run() {
    const uint64_t lanes = prepare_sources(context_, op_);
    const uint64_t vcc = row_.kind == Kind::reads_vcc ? context_.mask(kVcc.code) : 0;
    const RoundingScope rounding(is_float(row_.result) ? mode_.rounding : 0);
    uint64_t flags = 0;
    for (uint64_t left = lanes; left != 0; left &= left - 1) {
      const unsigned lane = std::countr_zero(left);
      bool flag = (vcc >> lane & 1) != 0;
      uint64_t result = compute(lane, 0, flag);
      if (row_.kind == Kind::packed) result = (result & 0xffff) | compute(lane, 16, flag) << 16;
      if (row_.format != Format::vopc) write(lane, result);
      flags |= uint64_t{row_.format == Format::vopc ? result != 0 : flag} << lane;
    }
    context_.set_mask(row_.format == Format::vopc ? op_.destination : op_.carry, flags);
  }

 private:
  uint64_t read(unsigned n, unsigned lane, unsigned shift) const {
    const Type type = row_.sources[n];
    if (type == Type::No) return 0;
    if (type == Type::Mask) return context_.mask(op_.sources[n].offset) >> lane & 1;
    const uint32_t* words = context_.at(op_.sources[n]) + lane;
    const uint64_t bits = bytes_of(type) == 8 ? words[0] | uint64_t{words[context_.size]} << 32 : words[0] >> shift;
    return flushes_[n] ? flush(bits, type) : bits;
  }

  uint64_t compute(unsigned lane, unsigned shift, bool& flag) const {
    const uint64_t result = meaning_(read(0, lane, shift), read(1, lane, shift), read(2, lane, shift), flag, lane);
    if (is_float(row_.result)) return finish_float(result);
    return instruction_.clamp && row_.format != Format::vopc ? saturate(result, flag) : result;
  }

  uint64_t saturate(uint64_t result, bool carry) const {
    const unsigned bits = 8 * bytes_of(row_.result);
    const uint64_t most = low_bits(is_signed(row_.result) ? bits - 1 : bits);
    if (bits < 64) return std::clamp<int64_t>(result, is_signed(row_.result) ? ~most : 0, most);
    // The carry is the sum's bit 64.
    if (!is_signed(row_.result)) return carry ? most : result;
    return carry == (result >> 63 != 0) ? result : carry ? ~most : most;
  }

  template <typename T>
  T apply_modifiers(T value) const {
    if (instruction_.omod != 0 && mode_.has_omod)
      value = value * (instruction_.omod == 3 ? T{0.5} : T(2 * instruction_.omod)) + T{0};
    if (!instruction_.clamp || (std::isnan(value) && !mode_.clamps_nan)) return value;
    return value > 0 ? std::min(value, T{1}) : T{0};
  }

  uint64_t finish_float(uint64_t bits) const {
    if (row_.result == Type::F32) {
      bits = std::bit_cast<uint32_t>(apply_modifiers(std::bit_cast<float>(static_cast<uint32_t>(bits))));
    } else {
      const double value = apply_modifiers(std::bit_cast<double>(bits));
      bits = row_.result == Type::F64 ? std::bit_cast<uint64_t>(value)
                                      : sim::narrow_to_half(std::bit_cast<uint64_t>(sim::round_to_half(value)));
    }
    return mode_.flushes_results ? flush(bits, row_.result) : bits;
  }

  void write(unsigned lane, uint64_t result) const {
    uint32_t* words = context_.v + op_.destination + lane;
    if (bytes_of(row_.result) == 8) words[context_.size] = static_cast<uint32_t>(result >> 32);
    unsigned bits = bytes_of(row_.result) == 2 && row_.kind != Kind::packed ? 16 : 32;
    unsigned shift = (instruction_.op_sel & 8) != 0 || instruction_.opcode == Opcode::v_fma_mixhi_f16 ? 16 : 0;
    result &= low_bits(bits);
    uint32_t old = words[0];
    if (instruction_.encoding == Encoding::sdwa) {
      const Sdwa& sdwa = instruction_.sdwa;
      bits = sdwa.destination == Sdwa::dword ? 32 : sdwa.destination >= Sdwa::word0 ? 16 : 8;
      shift = sdwa.destination % 4 * bits % 32;
      if (sdwa.unused != Sdwa::preserve) {
        old = sdwa.unused == Sdwa::pad ? 0 : static_cast<uint32_t>(sign_extend(result, bits) << shift);
      }
    }
    const auto mask = static_cast<uint32_t>(low_bits(bits) << shift);
    words[0] = (old & ~mask) | (static_cast<uint32_t>(result << shift) & mask);
  }

  Context& context_;
  const Op& op_;
  const Instruction& instruction_;
  const OpcodeInfo& row_;
  const Meaning meaning_;
  const FloatMode mode_;
  std::array<bool, 3> flushes_{};
};

}  // namespace

const Op* run_vector(Context& context, const Op* op) {
  VectorRun(context, *op).run();
  return op + 1;
}

}  // namespace tachylite::amd
