// Makes the plan of a vector instruction, and chooses the items that its masks let run.
#include <cstddef>
#include <memory>

#include "hw/libresoc/plan.h"

namespace tachylite::libresoc {
namespace {

using Item = Plan::Item;

constexpr unsigned kLargestGroup = 4;
constexpr uint16_t kZeroPlace = offsetof(State, gpr) * 8 + size_t{kZeroRegister} * 64;
static_assert(sizeof(State) * 8 <= UINT16_MAX && offsetof(State, cr) % 8 == 0);

/// Returns false if VL was cut.
TL_INLINE bool run_items(State& state, const Op* op, Context& context, const Plan& plan, const Item* first,
                         const Item* end) {
  const Item* const stop = plan.loop(state, context, op, plan, first, end);
  context.extra_elements += (stop != nullptr ? stop : end) - first;
  return stop == nullptr;
}

const Op* run_all(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  const Plan& plan = *context.program.detail(op).plan;
  const Item* const items = plan.items.data();
  --context.extra_elements;
  run_items(state, op, context, plan, items, items + size_t{context.quick_length} * plan.prefix.group_size);
  return run_next(state, op, context);
}

/// One of the loop's two counters.
class Counter {
 public:
  TL_INLINE Counter(const State& state, const Detail& detail, const Context& context, Mask mask, bool zeroes)
      : enabled_(mask == Mask::none ? context.lanes : enabled_elements(state, detail, context, mask)),
        left_(zeroes ? context.lanes : enabled_) {}

  TL_INLINE bool has_more() const { return left_ != 0; }
  TL_INLINE unsigned take(bool reverse) {
    const unsigned element = reverse ? 63 - std::countl_zero(left_) : std::countr_zero(left_);
    left_ ^= uint64_t{1} << element;
    return element;
  }
  TL_INLINE bool is_enabled(unsigned element) const { return (enabled_ >> element & 1) != 0; }

 private:
  uint64_t enabled_;
  uint64_t left_;
};

/// `kIsSimple` is for single items, forwards, with no zeroing.
template <bool kIsSimple>
TL_HANDLER void run_chosen_items(State& state, const Op* op, Context& context) {
  const Detail& detail = context.program.detail(op);
  const Plan& plan = *detail.plan;
  const Item* const items = plan.items.data();
  const size_t group = kIsSimple ? 1 : plan.prefix.group_size;
  const bool reverse = !kIsSimple && plan.prefix.reverse;
  Counter from(state, detail, context, plan.source_mask, plan.zeroes_source);
  Counter to(state, detail, context, plan.prefix.mask, plan.prefix.zero_destination);
  std::array<Item, size_t{kMaxVectorLength} * kLargestGroup> chosen;
  Item* end = chosen.data();
  --context.extra_elements;
  for (bool goes_on = true; goes_on && from.has_more() && to.has_more(); goes_on = plan.loops) {
    const unsigned source = from.take(reverse), destination = to.take(reverse);
    Item* const first = end;
    for (size_t part = 0; part < group; ++part) {
      *end++ = {items[source * group + part].from, items[destination * group + part].to};
    }
    if (kIsSimple || (from.is_enabled(source) && to.is_enabled(destination))) continue;

    // A zeroed source is read as zero, and a store takes zero to memory. Any other zeroing leaves the operation out.
    const Kind kind = detail.meaning->kind;
    if (kind == Kind::store || (kind != Kind::load && to.is_enabled(destination))) {
      for (Item& item : std::span(first, end)) item.from.places.fill(kZeroPlace);
      if (!to.is_enabled(destination)) context.extra_elements -= group;
      continue;
    }
    if (first != chosen.data() && !run_items(state, op, context, plan, chosen.data(), first)) return;
    for (const Item& item : std::span(first, end)) write_place(state, item.to.places[0], plan.destination_mask, 0);
    if (to.is_enabled(destination)) context.extra_elements += group;
    end = chosen.data();
  }
  run_items(state, op, context, plan, chosen.data(), end);
}

template <bool kIsSimple>
const Op* run_chosen(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  run_chosen_items<kIsSimple>(state, op, context);
  return run_next(state, op, context);
}

uint64_t mask_of_bits(const Place& place, unsigned bits) {
  return place.file == File::cr_bit ? 1 : place.file == File::cr_field ? 0xff : low_bits(bits);
}

class Planner {
 public:
  Planner(const Detail& detail, const Conventions& conventions)
      : detail_(detail),
        instruction_(*detail.instruction),
        prefix_(*instruction_.prefix),
        conventions_(conventions),
        stores_(is_store(detail.meaning->kind)),
        source_bits_(bits_of(prefix_.source_width)),
        destination_bits_(stores_ ? source_bits_ : bits_of(prefix_.destination_width)) {}

  void describe(Plan& plan) const {
    plan.prefix = prefix_;
    plan.source_mask = prefix_.source_mask.value_or(prefix_.mask);
    plan.zeroes_source = zeroes_source(instruction_.form(), prefix_);
    plan.loops = loops(detail_);

    const auto [i, j, k] = detail_.immediates;
    plan.element = {.i = i, .j = j, .k = k, .width = operation_width(detail_, prefix_)};
    for (size_t n = 0; n < plan.source_masks.size(); ++n)
      plan.source_masks[n] = mask_of_bits(detail_.sources[n], source_bits_);
    plan.destination_mask = mask_of_bits(detail_.destination, destination_bits_);
    if (is_narrow_float(instruction_.opcode, File::fpr, source_bits_, false)) plan.source_float_bits = source_bits_;
    if (is_narrow_float(instruction_.opcode, File::fpr, destination_bits_, !stores_))
      plan.destination_float_bits = destination_bits_;

    plan.saturator = Saturator(detail_);
    plan.records = instruction_.records() || prefix_.record_only;
    plan.failing_fields = failing_fields(prefix_);
    plan.tests = plan.records || prefix_.fail_first;
    if (!is_memory(detail_.meaning->kind)) return;
    plan.address = address_terms(detail_, 0);
    const AddressTerms next = address_terms(detail_, 1);
    plan.address_step = {next.displacement - plan.address.displacement, next.scale - plan.address.scale};
  }

  /// Gives the longest VL that stays inside the register files.
  unsigned list_items(Plan& plan) {
    plan.items.reserve(size_t{kMaxVectorLength} * prefix_.group_size);
    for (unsigned element = 0; element < kMaxVectorLength; ++element) {
      for (unsigned part = 0; part < prefix_.group_size; ++part)
        plan.items.push_back(item(element, part, plan.records));
      if (!fits_) return element;
    }
    return kMaxVectorLength;
  }

 private:
  Item item(unsigned element, unsigned part, bool records) {
    const unsigned number = element * prefix_.group_size + part;
    const auto side = [&](std::array<uint16_t, 3> places) {
      return Plan::Side{places, static_cast<uint8_t>(element), static_cast<uint8_t>(number)};
    };
    // A scalar is one group, except in an address.
    const auto place = [&](const Place& operand, unsigned bits, unsigned scalar_part) {
      return place_of(operand, operand.is_vector ? number : scalar_part, bits);
    };
    const auto& [a, b, c] = detail_.sources;
    const auto record = static_cast<uint16_t>(record_field(detail_, conventions_, number));
    fits_ &= !records || record < kRegisterCount;
    const Plan::Side data = side({place(detail_.destination, destination_bits_, part), record});
    if (!is_memory(detail_.meaning->kind)) {
      return {side({place(a, source_bits_, part), place(b, source_bits_, part), place(c, source_bits_, part)}), data};
    }
    const Plan::Side address = side({place(a, 64, 0), place(b, source_bits_, 0)});
    return stores_ ? Item{data, address} : Item{address, data};
  }

  uint16_t place_of(const Place& operand, unsigned item, unsigned bits) {
    if (operand.file == File::none) return kZeroPlace;
    if (is_cr(operand.file)) {
      const bool is_bit = operand.file == File::cr_bit;
      const unsigned field = (is_bit ? operand.number / 4 : operand.number) + item;
      fits_ &= field < kRegisterCount;
      return (offsetof(State, cr) + field) * 8 + (is_bit ? shift_of_bit(operand.number) : 0);
    }
    const unsigned bit = operand.number * 64 + item * bits;
    fits_ &= bit < kRegisterCount * 64;
    if (operand.zero_for_r0 && bit < 64) return kZeroPlace;
    return (operand.file == File::gpr ? offsetof(State, gpr) : offsetof(State, fpr)) * 8 + bit;
  }

  const Detail& detail_;
  const Instruction& instruction_;
  const Prefix& prefix_;
  const Conventions& conventions_;
  const bool stores_;
  const unsigned source_bits_;
  const unsigned destination_bits_;
  bool fits_ = true;
};

}  // namespace

Handler planned_handler(Detail& detail, Op& op, const Conventions& conventions) {
  const Prefix& prefix = *detail.instruction->prefix;
  const bool zeroes = prefix.zero_source || prefix.zero_destination;
  const Plan::Loop loop = planned_loop(detail);
  // Zeroing splits the items into several runs, and fault-first must know the first access of all.
  if (loop == nullptr || !host_runs_handlers() || (zeroes && prefix.fault_first)) return nullptr;
  const auto plan = std::make_shared<Plan>();
  plan->loop = loop;
  Planner planner(detail, conventions);
  planner.describe(*plan);
  op.longest = planner.list_items(*plan);
  detail.plan = plan;
  if (plan->loops && !prefix.reverse && prefix.mask == Mask::none && plan->source_mask == Mask::none) return run_all;
  return prefix.group_size == 1 && !prefix.reverse && !zeroes ? run_chosen<true> : run_chosen<false>;
}

}  // namespace tachylite::libresoc
