// What SVP64's modes do to one element. The general code and the planned loops share it.
#pragma once

#include <algorithm>
#include <type_traits>

#include "hw/libresoc/decoded.h"

namespace tachylite::libresoc {

inline bool is_store(Kind kind) { return kind == Kind::store || kind == Kind::conditional; }
inline bool is_memory(Kind kind) { return is_store(kind) || kind == Kind::load || kind == Kind::reserve; }

inline constexpr Prefix kNoPrefix{};
inline const Prefix& prefix_of(const Instruction& instruction) {
  return instruction.prefix ? *instruction.prefix : kNoPrefix;
}

inline bool has_vector(const Detail& detail) {
  return detail.destination.is_vector || std::ranges::any_of(detail.sources, &Place::is_vector);
}

/// Whether a prefixed instruction goes on after its first group.
bool loops(const Detail& detail);

/// With single predication the two sides go in step, so the source follows the destination's zeroing.
inline bool zeroes_source(const Form& form, const Prefix& prefix) {
  return form.is_twin() ? prefix.zero_source : prefix.zero_destination;
}

/// The bits that the operation works at.
inline unsigned operation_width(const Detail& detail, const Prefix& prefix) {
  // A CR field has no width of its own.
  const bool is_register = detail.destination.file == File::gpr || detail.destination.file == File::fpr;
  return std::max(bits_of(prefix.source_width), is_register ? bits_of(prefix.destination_width) : 0);
}

/// Whether an operand's elements of this width are floats in another format than a register's.
bool is_narrow_float(Opcode opcode, File file, unsigned bits, bool is_destination);

TL_INLINE uint64_t from_narrow_float(uint64_t value, unsigned bits) {
  return bits == 32 ? meanings::widen(value) : widen_half(value);
}

TL_INLINE uint64_t to_narrow_float(uint64_t value, unsigned bits) {
  using namespace meanings;
  if (!is_nan(value)) value = raw(round_to(precision_of(Kind::double_float, bits), real(value)));
  return bits == 32 ? narrow(value) : narrow_to_half(value);
}

/// An instruction that is known only as it runs. Templates that take one may also be given a type that knows it sooner.
struct AnyOperation {
  Opcode opcode() const { return detail.instruction->opcode; }
  File destination() const { return detail.destination.file; }
  File source(size_t n) const { return detail.sources[n].file; }
  static bool may_carry() { return true; }
  uint64_t operator()(Element& e) const { return detail.meaning->apply(e); }

  const Detail& detail;
};

/// Whether it can overflow without saying so.
constexpr bool has_exact_result(Opcode opcode) {
  using enum Opcode;
  return opcode == add || opcode == addi || opcode == addis || opcode == subf || opcode == subfic || opcode == neg ||
         opcode == mulli || opcode == mulld || opcode == mullw || opcode == maddld;
}

/// The unbounded result of such an instruction, whose sources have this sign bit, or none. `Exact` has twice the bits
/// of the element.
template <typename Exact>
TL_INLINE Exact exact_result(Opcode opcode, const Element& e, uint64_t sign) {
  using Bits = std::conditional_t<sizeof(Exact) == 8, uint64_t, meanings::Uint128>;
  const auto value = [](uint64_t bits, uint64_t top)
                         __attribute__((always_inline)) { return static_cast<Exact>(Bits{bits ^ top} - top); };
  // Two unsigned factors can reach the sign bit, which is far beyond any limit.
  const auto product = [&](Exact x, Exact y) __attribute__((always_inline)) {
    const Bits wrapped = static_cast<Bits>(x) * static_cast<Bits>(y);
    return static_cast<Exact>(sign != 0 ? wrapped : std::min(wrapped, Bits{1} << sizeof(Exact) * 6));
  };
  const Exact a = value(e.a, sign), b = value(e.b, sign), i = static_cast<int64_t>(e.i);
  const auto half = [&](Exact whole) __attribute__((always_inline)) {
    return value(meanings::zx(static_cast<uint64_t>(whole), e.width / 2), uint64_t{sign != 0} << (e.width / 2 - 1));
  };
  switch (opcode) {
    case Opcode::add: return a + b;
    case Opcode::addi: return a + i;
    case Opcode::addis: return a + i * 65536;
    case Opcode::subf: return b - a;
    case Opcode::subfic: return i - a;
    case Opcode::neg: return -a;
    case Opcode::mulli: return a * i;
    case Opcode::mulld: return product(a, b);
    case Opcode::mullw: return half(a) * half(b);
    default: return product(a, b) + value(e.c, sign);
  }
}

/// `/sats` and `/satu`.
class Saturator {
 public:
  Saturator() = default;
  explicit Saturator(const Detail& detail);

  /// Sets the element's `overflow` to whether the result was clamped.
  template <typename Exact, typename Operation>
  TL_INLINE uint64_t apply(const Operation& operation, Element& e) const {
    if (has_exact_result(operation.opcode())) {
      const auto exact = exact_result<Exact>(operation.opcode(), e, source_sign_);
      const Exact clamped = std::min(std::max(exact, static_cast<Exact>(least_)), static_cast<Exact>(greatest_));
      e.overflow = clamped != exact;
      return static_cast<uint64_t>(clamped);
    }
    if (operation.source(0) == File::gpr) e.a = extend(e.a);
    if (operation.source(1) == File::gpr) e.b = extend(e.b);
    if (operation.source(2) == File::gpr) e.c = extend(e.c);
    const uint64_t plain = operation(e);
    if (operation.destination() != File::gpr) return clamp_real(e, plain);
    // With its sign flipped, a signed number is ordered as an unsigned one.
    const uint64_t biased = (plain & mask_) ^ sign_;
    const uint64_t clamped = std::min(std::max(biased, least_ + sign_), greatest_ + sign_);
    e.overflow = clamped != biased;
    return clamped - sign_;
  }

 private:
  TL_INLINE uint64_t extend(uint64_t source) const { return ((source ^ source_sign_) - source_sign_) & mask_; }
  uint64_t clamp_real(Element& e, uint64_t plain) const;

  /// The bits that the operation works on. Its sign bit, and the sources', are 0 if they are unsigned.
  uint64_t mask_ = 0;
  uint64_t sign_ = 0;
  uint64_t source_sign_ = 0;
  /// The destination's range.
  int64_t least_ = 0;
  uint64_t greatest_ = 0;
  /// Zero unless the result is a float.
  double greatest_real_ = 0;
};

/// The CR field that describes a result.
template <typename Operation>
TL_INLINE uint64_t condition_of(const Operation& operation, const Detail& detail, const State& state, const Element& e,
                                uint64_t result) {
  using namespace meanings;
  switch (operation.destination()) {
    case File::cr_field: return result;
    case File::cr_bit: return (result & 1) * kEq;
    case File::fpr: return detail.instruction->record ? state.fpscr >> 28 & 15 : order_float(result, 0);
    default:
      if (operation.opcode() != Opcode::minmax) return order_signed(result, 0, e.width);
      return order_unsigned(rank(e.a, e.i, e.width), rank(e.b, e.i, e.width));
  }
}

/// Where Rc=1 puts an item's field: CR0, or CR1 for floats, and a run of fields for a vector.
inline unsigned record_field(const Detail& detail, const Conventions& conventions, unsigned item) {
  return (detail.destination.file == File::fpr ? 1 : 0) +
         (detail.destination.is_vector ? conventions.cr_result_base + item : 0);
}

/// Bit n is set if fail-first stops at a CR field of n.
uint16_t failing_fields(const Prefix& prefix);

/// Whether the result is written, and the carry with it.
TL_INLINE bool keeps_result(File destination, const Prefix& prefix, bool fails) {
  return (!fails || prefix.inclusive || destination == File::cr_field) && !prefix.record_only;
}

/// An item's address is its base, plus `displacement`, plus its index register times `scale`.
struct AddressTerms {
  int32_t displacement;
  int32_t scale;
};
AddressTerms address_terms(const Detail& detail, unsigned item);

/// Whether a load or store puts that sum in its base register.
constexpr bool updates_base(const Form& form) {
  return form.operands[form.mode_class == ModeClass::displaced ? 2 : 1].is_written();
}

/// Loads or stores one element, wherever its bytes lie. Returns false if any is out of reach.
bool move_element(const Detail& detail, Context& context, uint64_t address, uint64_t& value);
[[noreturn]] void fail_access(const Detail& detail, const Context& context, uint64_t address);

}  // namespace tachylite::libresoc
