// SVP64's loop over elements in every mode. An unprefixed instruction is a loop of one.
#include <fmt/core.h>

#include <atomic>
#include <utility>

#include "hw/libresoc/modes.h"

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
        prefix_(prefix_of(instruction_)),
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
  [[noreturn]] void fault(std::string cause) const { throw Fault{&detail_, std::move(cause)}; }

  void start(unsigned first) {
    const uint64_t svstate = state_.svstate;
    const auto cursor = [&](unsigned step_at, unsigned substep_at, Mask mask, bool zeroes, uint64_t order) {
      return Cursor{static_cast<unsigned>(svstate >> step_at & 127) + first,
                    static_cast<unsigned>(svstate >> substep_at & 3), enabled_elements(state_, detail_, context_, mask),
                    zeroes, (svstate & order) != 0};
    };
    source_ = cursor(kSourceStepAt, kSourceSubstepAt, prefix_.source_mask.value_or(prefix_.mask),
                     zeroes_source(form_, prefix_), kPack);
    destination_ = cursor(kDestinationStepAt, kDestinationSubstepAt, prefix_.mask, prefix_.zero_destination, kUnpack);
    // Twin predication has nothing to skip in a move between scalars.
    if (form_.is_twin() && !has_vector(detail_) && !is_memory(kind_) && !prefix_.reduce && !prefix_.zero_destination &&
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
    const bool goes_on = loops(detail_);
    while (skip_ahead(source_) && skip_ahead(destination_) && run_element()) {
      if (!goes_on && destination_.substep + 1 == prefix_.group_size) break;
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
    return is_narrow_float(instruction_.opcode, place.file, bits, false) ? from_narrow_float(value, bits) : value;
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
    if (is_narrow_float(instruction_.opcode, place.file, bits, true)) value = to_narrow_float(value, bits);
    const auto [holder, shift] = locate(place, item, bits);
    *holder = insert(*holder, value << shift, low_bits(bits) << shift);
  }

  uint8_t& record() const {
    return cr_field(record_field(detail_, context_.program.conventions, item_of(destination_)));
  }

  void cut_length(bool inclusive) const { state_.set_lengths(state_.max_vl(), source_.step + (inclusive ? 1 : 0)); }

  bool fails_test(uint64_t field) const { return (failing_fields(prefix_) >> field & 1) != 0; }

  /// Returns false if the loop ends here.
  bool run_element() {
    if (instruction_.prefix && is_enabled(destination_)) ++context_.extra_elements;
    if (is_memory(kind_)) return transfer();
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
    const auto [i, j, k] = detail_.immediates;
    Element e{.i = i, .j = j, .k = k, .width = operation_width(detail_, prefix_), .carry = state_.carry};
    if (!is_enabled(source_)) return e;
    const auto source = [&](const Place& place) __attribute__((always_inline)) {
      return read(place, item_of(place, source_), source_bits_);
    };
    e.a = source(detail_.sources[0]);
    e.b = source(detail_.sources[1]);
    e.c = source(detail_.sources[2]);
    return e;
  }

  void note_overflow(const Element& e, uint64_t result) const {
    const Opcode opcode = instruction_.opcode;
    const int64_t kept = as_signed(result, opcode == Opcode::mullw ? 32 : 64);
    state_.overflow = has_exact_result(opcode) ? exact_result<Int128>(opcode, e, kSign) != kept : e.overflow;
    state_.summary_overflow |= state_.overflow;
  }

  bool compute() {
    Element e = inputs();
    const File file = detail_.destination.file;
    const AnyOperation operation{detail_};
    const bool saturates = prefix_.saturation != Saturation::none;
    uint64_t result = saturates ? Saturator(detail_).apply<Int128>(operation, e) : operation(e);
    if (file == File::gpr) result = zx(result, e.width);
    // SVP64 neither sets nor reads XER's overflow bits.
    bool summary = saturates && e.overflow;
    if (!instruction_.prefix) {
      if (instruction_.overflow) note_overflow(e, result);
      summary = state_.summary_overflow && file != File::fpr;
      if (file == File::cr_field && form_.mode_class == ModeClass::condition && summary) result |= kSo;
    }

    const bool records = instruction_.records() || prefix_.record_only;
    bool fails = false;
    if (records || prefix_.fail_first) {
      const uint64_t condition = condition_of(operation, detail_, state_, e, result) | (summary ? kSo : 0);
      if (records) record() = condition;
      fails = fails_test(condition);
    }
    if (keeps_result(file, prefix_, fails)) {
      write(result);
      state_.carry = e.carry;
    }
    if (fails) cut_length(prefix_.inclusive);
    return !fails;
  }

  /// Memory is the source side of a load, and the destination side of a store.
  uint64_t offset_from_base(const Cursor& side) const {
    const Place& index = detail_.sources[1];
    const uint64_t offset = read(index, index.is_vector ? item_of(side) : 0, source_bits_);
    const AddressTerms terms = address_terms(detail_, item_of(side));
    return (prefix_.signed_offset ? sx(offset, source_bits_) : offset) * terms.scale + terms.displacement;
  }

  bool transfer() {
    const bool stores = is_store(kind_);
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
      if (updates_base(form_)) *locate(base, base_item, 64).first = sum;
    }
    if (fails) cut_length(prefix_.inclusive);
    has_accessed_ = true;
    return !fails;
  }

  bool give_up(uint64_t address) const {
    if (!prefix_.fault_first || !has_accessed_) fail_access(detail_, context_, address);
    cut_length(false);
    return false;
  }

  bool access(uint64_t address, uint64_t& value) {
    const uint8_t size = detail_.meaning->size_bytes;
    const bool stores = is_store(kind_);
    if (kind_ == Kind::reserve || kind_ == Kind::conditional) {
      std::byte* bytes = context_.reach(detail_, address, size, stores);
      if (bytes == nullptr) return false;
      if ((address | address_of(bytes)) % size != 0)
        fault(fmt::format("a reservation at {:#x} is not aligned", address));
      if (!access_atomically(bytes, address, value)) return true;
    } else if (!move_element(detail_, context_, address, value)) {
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
    record() = (stored ? kEq : 0) | (state_.summary_overflow && !instruction_.prefix ? kSo : 0);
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
  if (mask == Mask::bit_r3) return lanes & uint64_t{1} << state.gpr[3] % 64;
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
