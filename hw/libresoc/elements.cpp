// SVP64's loop over elements in every mode. An unprefixed instruction is a loop of one.
#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <utility>

#include "hw/libresoc/decoded.h"

namespace tachylite::libresoc {
namespace {

using namespace meanings;

/// One side's place in the loop.
struct Cursor {
  unsigned step = 0;
  unsigned substep = 0;
  uint64_t enabled = 1;
  bool zeroes = false;
  /// Pack or unpack: the substeps are the outer loop.
  bool transposed = false;
};

/// Whether an FPR operand holds an integer, whose bits a narrow element keeps as they are.
bool holds_integer(Opcode opcode, bool is_destination) {
  switch (opcode) {
    case Opcode::mtfpr:
    case Opcode::mffpr:
    case Opcode::lfiwax:
    case Opcode::lfiwzx:
    case Opcode::stfiwx: return true;
    default: return info(opcode).name.starts_with(is_destination ? "fcti" : "fcfid");
  }
}

/// The unbounded result of the instructions that can overflow without saying so.
std::optional<Int128> exact_result(Opcode opcode, const Element& e, bool is_signed) {
  const auto value = [&](uint64_t bits, unsigned width) {
    return is_signed ? Int128{as_signed(bits, width)} : Int128{zx(bits, width)};
  };
  // Two unsigned factors can pass even 127 bits, which is far beyond any limit.
  const auto product = [](Int128 x, Int128 y) {
    Int128 result = 0;
    return __builtin_mul_overflow(x, y, &result) ? Int128{1} << 100 : result;
  };
  const Int128 a = value(e.a, e.width), b = value(e.b, e.width), i = static_cast<int64_t>(e.i);
  switch (opcode) {
    case Opcode::add: return a + b;
    case Opcode::addi: return a + i;
    case Opcode::addis: return a + i * 65536;
    case Opcode::subf: return b - a;
    case Opcode::subfic: return i - a;
    case Opcode::neg: return -a;
    case Opcode::mulli: return product(a, i);
    case Opcode::mulld: return product(a, b);
    case Opcode::mullw: return value(e.a, e.width / 2) * value(e.b, e.width / 2);
    case Opcode::maddld: return std::min(product(a, b), Int128{1} << 100) + value(e.c, e.width);
    default: return std::nullopt;
  }
}

template <typename T>
bool exchange_if(std::byte* bytes, uint64_t expected, uint64_t value) {
  auto old = static_cast<T>(expected);
  return std::atomic_ref(*reinterpret_cast<T*>(bytes)).compare_exchange_strong(old, static_cast<T>(value));
}

template <typename T>
uint64_t load_atomically(std::byte* bytes) {
  return std::atomic_ref(*reinterpret_cast<T*>(bytes)).load();
}

class Loop {
 public:
  Loop(State& state, const Detail& detail, Context& context)
      : state_(state),
        detail_(detail),
        context_(context),
        instruction_(*detail.instruction),
        prefix_(instruction_.prefix ? *instruction_.prefix : kNoPrefix),
        form_(instruction_.form()),
        kind_(detail.meaning->kind),
        source_bits_(bits_of(prefix_.source_width)),
        destination_bits_(bits_of(prefix_.destination_width)) {}

  void run(unsigned first) {
    const bool steps = instruction_.opcode == Opcode::svstep;
    if (!instruction_.prefix && !steps) {
      run_element();
      return;
    }
    if (instruction_.prefix) --context_.extra_elements;
    length_ = state_.vl();
    if (instruction_.prefix && length_ == 0) return;
    if (length_ > kMaxVectorLength) fault(fmt::format("VL is {}, which is above {}", length_, kMaxVectorLength));
    if ((state_.svstate & kRemapEnables) != 0) fault("REMAP is not implemented");
    start(first);
    if (instruction_.prefix && (state_.svstate & kVerticalFirst) == 0) return run_horizontally();

    const bool inside = is_inside(source_) && is_inside(destination_);
    if (!instruction_.prefix || (inside && is_visited(source_) && is_visited(destination_))) run_element();
    if (steps && detail_.immediates[1] != 0 && !sets_packing()) step_vertically();
  }

 private:
  static constexpr Prefix kNoPrefix{};

  [[noreturn]] void fault(std::string cause, std::optional<uint64_t> stray_address = {}) const {
    throw Fault{&detail_, std::move(cause), stray_address};
  }

  bool is_store() const { return kind_ == Kind::store || kind_ == Kind::conditional; }
  bool is_memory() const { return is_store() || kind_ == Kind::load || kind_ == Kind::reserve; }
  bool has_vector() const {
    return detail_.destination.is_vector || std::ranges::any_of(detail_.sources, &Place::is_vector);
  }

  void start(unsigned first) {
    const uint64_t svstate = state_.svstate;
    const auto cursor = [&](unsigned step_at, unsigned substep_at, Mask mask, bool zeroes, uint64_t order) {
      return Cursor{static_cast<unsigned>(svstate >> step_at & 127) + first,
                    static_cast<unsigned>(svstate >> substep_at & 3), enabled_elements(state_, detail_, context_, mask),
                    zeroes, (svstate & order) != 0};
    };
    // With single predication the two sides go in step, so the source follows the destination's zeroing.
    source_ = cursor(kSourceStepAt, kSourceSubstepAt, prefix_.source_mask.value_or(prefix_.mask),
                     form_.is_twin() ? prefix_.zero_source : prefix_.zero_destination, kPack);
    destination_ = cursor(kDestinationStepAt, kDestinationSubstepAt, prefix_.mask, prefix_.zero_destination, kUnpack);
    // Twin predication has nothing to skip in a move between scalars.
    if (form_.is_twin() && !has_vector() && !is_memory() && !prefix_.reduce && !prefix_.zero_destination &&
        !prefix_.zero_source && instruction_.opcode != Opcode::svstep) {
      source_.enabled = destination_.enabled = kOnes;
    }
  }

  unsigned element_of(const Cursor& cursor) const { return prefix_.reverse ? length_ - 1 - cursor.step : cursor.step; }
  bool is_inside(const Cursor& cursor) const { return cursor.step < length_ && cursor.substep < prefix_.group_size; }
  bool is_enabled(const Cursor& cursor) const {
    return !instruction_.prefix || (cursor.enabled >> element_of(cursor) & 1) != 0;
  }
  bool is_visited(const Cursor& cursor) const { return cursor.zeroes || is_enabled(cursor); }

  void advance(Cursor& cursor) const {
    unsigned& inner = cursor.transposed ? cursor.step : cursor.substep;
    if (++inner < (cursor.transposed ? length_ : prefix_.group_size)) return;
    inner = 0;
    ++(cursor.transposed ? cursor.substep : cursor.step);
  }

  /// Returns false at the end of the loop.
  bool skip_ahead(Cursor& cursor) const {
    while (is_inside(cursor) && !is_visited(cursor)) advance(cursor);
    return is_inside(cursor);
  }

  void run_horizontally() {
    // A store has no destination register, so any vector operand makes it loop.
    const bool loops =
        prefix_.reduce || (is_store() || prefix_.fail_first ? has_vector() : detail_.destination.is_vector);
    while (skip_ahead(source_) && skip_ahead(destination_) && run_element()) {
      if (!loops && destination_.substep + 1 == prefix_.group_size) break;
      advance(source_);
      advance(destination_);
    }
    state_.svstate &= ~kSteps;
  }

  void step_vertically() {
    advance(source_);
    advance(destination_);
    const bool goes_on = skip_ahead(source_) && skip_ahead(destination_);
    state_.svstate &= goes_on ? ~kSteps : ~(kSteps | kVerticalFirst);
    if (goes_on) {
      state_.svstate |= uint64_t{source_.step} << kSourceStepAt | uint64_t{source_.substep} << kSourceSubstepAt |
                        uint64_t{destination_.step} << kDestinationStepAt |
                        uint64_t{destination_.substep} << kDestinationSubstepAt;
    }
    if (instruction_.record) state_.cr[0] = goes_on ? 0 : kSo;
  }

  unsigned item_of(const Cursor& cursor) const {
    return instruction_.prefix ? element_of(cursor) * prefix_.group_size + cursor.substep : 0;
  }
  /// A scalar in a sub-vector instruction is one group.
  unsigned item_of(const Place& place, const Cursor& cursor) const {
    return place.is_vector ? item_of(cursor) : instruction_.prefix ? cursor.substep : 0;
  }

  uint8_t& cr_field(unsigned field) const {
    if (field >= kRegisterCount) fault("a vector runs past the last CR field");
    return state_.cr[field];
  }

  /// The register that holds an item, and the item's distance from its low end.
  std::pair<uint64_t*, unsigned> locate(const Place& place, unsigned item, unsigned bits) const {
    const unsigned number = place.number + item * bits / 64;
    if (number >= kRegisterCount) fault("a vector runs past the last register");
    return {&(place.file == File::gpr ? state_.gpr : state_.fpr)[number], item * bits % 64};
  }

  static bool is_whole_register(const Place& place, unsigned item, unsigned bits) {
    return bits == 64 && (place.file == File::gpr || place.file == File::fpr) && place.number + item < kRegisterCount;
  }

  TL_INLINE uint64_t read(const Place& place, unsigned item, unsigned bits) const {
    if (place.file == File::none) return 0;
    if (!is_whole_register(place, item, bits) || place.number == 0) return read_any(place, item, bits);
    return (place.file == File::gpr ? state_.gpr : state_.fpr)[place.number + item];
  }

  uint64_t read_any(const Place& place, unsigned item, unsigned bits) const {
    if (place.file == File::cr_field) return cr_field(place.number + item);
    if (place.file == File::cr_bit) return cr_field(place.number / 4 + item) >> shift_of_bit(place.number) & 1;
    const auto [holder, shift] = locate(place, item, bits);
    if (place.zero_for_r0 && holder == state_.gpr.data()) return 0;
    const uint64_t value = zx(*holder >> shift, bits);
    if (place.file == File::gpr || bits == 64 || holds_integer(instruction_.opcode, false)) return value;
    return bits == 32 ? widen(value) : widen_half(value);
  }

  TL_INLINE void write(uint64_t value) const {
    const Place& place = detail_.destination;
    const unsigned item = item_of(place, destination_);
    if (!is_whole_register(place, item, destination_bits_)) return write_any(place, item, value);
    (place.file == File::gpr ? state_.gpr : state_.fpr)[place.number + item] = value;
  }

  void write_any(const Place& place, unsigned item, uint64_t value) const {
    if (place.file == File::cr_field) {
      cr_field(place.number + item) = value;
      return;
    }
    if (place.file == File::cr_bit) {
      uint8_t& field = cr_field(place.number / 4 + item);
      field = insert(field, value << shift_of_bit(place.number), 1u << shift_of_bit(place.number));
      return;
    }
    const unsigned bits = destination_bits_;
    if (place.file == File::fpr && bits < 64 && !holds_integer(instruction_.opcode, true)) {
      if (!is_nan(value)) value = raw(round_to(precision_of(Kind::double_float, bits), real(value)));
      value = bits == 32 ? narrow(value) : narrow_to_half(value);
    }
    const auto [holder, shift] = locate(place, item, bits);
    *holder = insert(*holder, value << shift, low_bits(bits) << shift);
  }

  /// Where Rc=1 puts its field: CR0, or CR1 for floats, and a run of fields for a vector.
  uint8_t& record_field() const {
    const unsigned offset = detail_.destination.file == File::fpr ? 1 : 0;
    if (!detail_.destination.is_vector) return state_.cr[offset];
    return cr_field(context_.program.conventions.cr_result_base + offset + item_of(destination_));
  }

  void cut_length(bool inclusive) const { state_.set_lengths(state_.max_vl(), source_.step + (inclusive ? 1 : 0)); }

  bool fails_test(uint64_t field) const {
    const auto test = static_cast<unsigned>(*prefix_.fail_first) & 7;
    return (field >> shift_of_bit(test / 2) & 1) == (test & 1);
  }

  /// Returns false if the loop ends here.
  bool run_element() {
    if (instruction_.prefix && is_enabled(destination_)) ++context_.extra_elements;
    if (is_memory()) return transfer();
    if (!is_enabled(destination_)) {
      write(0);
      return true;
    }
    if (instruction_.opcode != Opcode::svstep) return compute();
    write(step_value());
    return true;
  }

  bool sets_packing() const { return (detail_.immediates[0] & 12) == 12; }

  uint64_t step_value() const {
    const uint64_t selector = detail_.immediates[0];
    if (sets_packing()) {
      state_.svstate = insert(state_.svstate, selector * kUnpack, kPack | kUnpack);
      return selector & 3;
    }
    switch (selector) {
      case 5: return source_.step;
      case 6: return destination_.step;
      case 7: return source_.substep;
      case 8: return destination_.substep;
      default: return 0;
    }
  }

  TL_INLINE Element inputs() const {
    const File file = detail_.destination.file;
    Element e{
        .i = detail_.immediates[0], .j = detail_.immediates[1], .k = detail_.immediates[2], .carry = state_.carry};
    // A CR field has no width of its own.
    e.width = file == File::gpr || file == File::fpr ? std::max(source_bits_, destination_bits_) : source_bits_;
    if (!is_enabled(source_)) return e;
    const auto source = [&](const Place& place) __attribute__((always_inline)) {
      const uint64_t value = read(place, item_of(place, source_), source_bits_);
      const bool extends = prefix_.saturation == Saturation::is_signed && place.file == File::gpr;
      return extends ? zx(sx(value, source_bits_), e.width) : value;
    };
    e.a = source(detail_.sources[0]);
    e.b = source(detail_.sources[1]);
    e.c = source(detail_.sources[2]);
    return e;
  }

  uint64_t saturate(const Element& e, uint64_t result) const {
    const bool is_signed = prefix_.saturation == Saturation::is_signed;
    if (detail_.destination.file == File::fpr) {
      const Precision precision = precision_of(kind_, destination_bits_);
      const double greatest = precision == Precision::full     ? std::numeric_limits<double>::max()
                              : precision == Precision::single ? std::numeric_limits<float>::max()
                                                               : kLargestHalf;
      const bool keeps = is_nan(result) || holds_integer(instruction_.opcode, true);
      return keeps ? result : raw(std::clamp(real(result), is_signed ? -greatest : 0, greatest));
    }
    const Int128 plain = is_signed ? Int128{as_signed(result, e.width)} : Int128{result};
    const Int128 greatest = low_bits(destination_bits_ - (is_signed ? 1 : 0));
    const Int128 exact = exact_result(instruction_.opcode, e, is_signed).value_or(plain);
    return zx(static_cast<uint64_t>(std::clamp(exact, is_signed ? -greatest - 1 : 0, greatest)), e.width);
  }

  bool was_saturated(const Element& e, uint64_t plain, uint64_t result) const {
    const bool is_signed = prefix_.saturation == Saturation::is_signed;
    const std::optional<Int128> exact = exact_result(instruction_.opcode, e, is_signed);
    return exact ? *exact != (is_signed ? Int128{as_signed(result, e.width)} : Int128{result}) : plain != result;
  }

  void note_overflow(const Element& e, uint64_t result) const {
    const std::optional<Int128> exact = exact_result(instruction_.opcode, e, true);
    const unsigned bits = instruction_.opcode == Opcode::mullw ? 32 : 64;
    state_.overflow = exact ? *exact != as_signed(result, bits) : e.overflow;
    state_.summary_overflow |= state_.overflow;
  }

  /// The CR field that describes a result.
  uint64_t condition_of(const Element& e, uint64_t result) const {
    switch (detail_.destination.file) {
      case File::cr_field: return result;
      case File::cr_bit: return (result & 1) * kEq;
      case File::fpr: return instruction_.record ? state_.fpscr >> 28 & 15 : order_float(result, 0);
      default:
        if (instruction_.opcode == Opcode::minmax)
          return order_unsigned(rank(e.a, e.i, e.width), rank(e.b, e.i, e.width));
        return order_signed(result, 0, e.width);
    }
  }

  bool compute() {
    Element e = inputs();
    const File file = detail_.destination.file;
    uint64_t result = detail_.meaning->apply(e);
    if (file == File::gpr) result = zx(result, e.width);
    // SVP64 neither sets nor reads XER's overflow bits.
    bool summary = false;
    if (!instruction_.prefix) {
      if (instruction_.overflow) note_overflow(e, result);
      summary = state_.summary_overflow && file != File::fpr;
      if (file == File::cr_field && form_.mode_class == ModeClass::condition && summary) result |= kSo;
    } else if (prefix_.saturation != Saturation::none && (file == File::gpr || file == File::fpr)) {
      const uint64_t plain = std::exchange(result, saturate(e, result));
      summary = was_saturated(e, plain, result);
    }

    const bool records = instruction_.records() || prefix_.record_only;
    bool fails = false;
    if (records || prefix_.fail_first) {
      const uint64_t condition = condition_of(e, result) | (summary ? kSo : 0);
      if (records) record_field() = condition;
      fails = prefix_.fail_first && fails_test(condition);
    }
    if ((!fails || prefix_.inclusive || file == File::cr_field) && !prefix_.record_only) {
      write(result);
      state_.carry = e.carry;
    }
    if (fails) cut_length(prefix_.inclusive);
    return !fails;
  }

  /// Memory is the source side of a load, and the destination side of a store.
  uint64_t offset_from_base(const Cursor& side) const {
    const auto& [base, index, unused] = detail_.sources;
    const uint64_t item = item_of(side);
    const bool strides = prefix_.element_stride && !base.is_vector && !index.is_vector;
    if (form_.mode_class == ModeClass::displaced) {
      const uint64_t displacement = detail_.immediates[0];
      if (base.is_vector || prefix_.post_increment) return displacement;
      return strides ? item * displacement : displacement + item * detail_.meaning->size_bytes;
    }
    uint64_t offset = read(index, index.is_vector ? item : 0, source_bits_);
    if (prefix_.signed_offset) offset = sx(offset, source_bits_);
    return strides ? item * offset : offset;
  }

  bool transfer() {
    const bool stores = is_store();
    const bool enabled = is_enabled(source_) && is_enabled(destination_);
    if (!enabled && !stores) {
      write(0);
      return true;
    }
    const Cursor& side = stores ? destination_ : source_;
    const Place& base = detail_.sources[0];
    const unsigned base_item = base.is_vector ? item_of(side) : 0;
    const uint64_t start = read(base, base_item, 64), sum = start + offset_from_base(side);
    const uint64_t address = prefix_.post_increment ? start : sum;

    Element e;
    if (stores && enabled) e.a = read(detail_.destination, item_of(detail_.destination, source_), source_bits_);
    if (!stores && !access(address, e.a)) return give_up(address);
    uint64_t value = detail_.meaning->apply(e);
    const bool fails = prefix_.fail_first && fails_test(order_signed(stores ? e.a : value, 0));
    if (!fails || prefix_.inclusive) {
      if (stores && !access(address, value)) return give_up(address);
      if (!stores) write(value);
      if (form_.operands[form_.mode_class == ModeClass::displaced ? 2 : 1].is_written()) {
        *locate(base, base_item, 64).first = sum;
      }
    }
    if (fails) cut_length(prefix_.inclusive);
    has_accessed_ = true;
    return !fails;
  }

  bool give_up(uint64_t address) const {
    if (!prefix_.fault_first || !has_accessed_) {
      const bool is_read_only = is_store() && !context_.memory.find(address).value_or(Region{}).writable;
      fault(fmt::format("a {}-byte {} {:#x}, which is {}", detail_.meaning->size_bytes,
                        is_store() ? "store to" : "load from", address, is_read_only ? "read-only" : "outside memory"),
            address);
    }
    cut_length(false);
    return false;
  }

  bool access(uint64_t address, uint64_t& value) {
    const uint8_t size = detail_.meaning->size_bytes;
    const bool stores = is_store();
    std::byte* bytes = context_.reach(detail_, address, size, stores);
    if (kind_ == Kind::reserve || kind_ == Kind::conditional) {
      if (bytes == nullptr) return false;
      if ((address | address_of(bytes)) % size != 0)
        fault(fmt::format("a reservation at {:#x} is not aligned", address));
      if (!access_atomically(bytes, address, value)) return true;
    } else if (bytes != nullptr) {
      stores ? std::memcpy(bytes, &value, size) : std::memcpy(&value, bytes, size);
    } else if (!(stores ? context_.memory.write(address, &value, size) : context_.memory.read(address, &value, size))) {
      return false;
    }
    if (context_.transfers != nullptr) context_.transfers->push_back({address, zx(value, size * 8), size, stores});
    return true;
  }

  /// A reservation holds while memory keeps the value that was read. Returns false if a store did not happen.
  bool access_atomically(std::byte* bytes, uint64_t address, uint64_t& value) {
    constexpr std::array kLoads = {load_atomically<uint8_t>, load_atomically<uint16_t>, load_atomically<uint32_t>,
                                   load_atomically<uint64_t>};
    constexpr std::array kExchanges = {exchange_if<uint8_t>, exchange_if<uint16_t>, exchange_if<uint32_t>,
                                       exchange_if<uint64_t>};
    const uint8_t size = detail_.meaning->size_bytes;
    if (kind_ == Kind::reserve) {
      value = kLoads[std::countr_zero(size)](bytes);
      context_.reservation = {address, value, size};
      return true;
    }
    const std::optional<Context::Reservation> held = std::exchange(context_.reservation, std::nullopt);
    const bool stored = held && held->address == address && held->size_bytes == size &&
                        kExchanges[std::countr_zero(size)](bytes, held->value, value);
    record_field() = (stored ? kEq : 0) | (state_.summary_overflow && !instruction_.prefix ? kSo : 0);
    return stored;
  }

  State& state_;
  const Detail& detail_;
  Context& context_;
  const Instruction& instruction_;
  const Prefix& prefix_;
  const Form& form_;
  const Kind kind_;
  const unsigned source_bits_;
  const unsigned destination_bits_;
  unsigned length_ = 1;
  Cursor source_;
  Cursor destination_;
  bool has_accessed_ = false;
};

}  // namespace

uint64_t enabled_elements(const State& state, const Detail& detail, const Context& context, Mask mask) {
  const auto code = static_cast<unsigned>(mask);
  const uint64_t inversion = (code & 1) != 0 ? kOnes : 0;
  const uint64_t lanes = low_bits(state.vl());
  if (mask == Mask::none) return lanes;
  if (mask == Mask::bit_r3) return state.gpr[3] < 64 ? lanes & uint64_t{1} << state.gpr[3] : 0;
  if (mask < Mask::lt) return lanes & (state.gpr[mask_register(mask)] ^ inversion);

  const unsigned base = context.program.conventions.cr_mask_base;
  if (base + state.vl() > kRegisterCount) throw Fault{&detail, "a mask runs past the last CR field"};
  uint64_t bits = 0;
  for (unsigned n = 0; n < std::min(state.vl(), kMaxVectorLength); ++n) {
    bits |= uint64_t{state.cr[base + n] >> shift_of_bit(code / 2) & 1u} << n;
  }
  return lanes & (bits ^ inversion);
}

void execute_elements(State& state, const Detail& detail, Context& context, unsigned first) {
  Loop(state, detail, context).run(first);
}

}  // namespace tachylite::libresoc
