// The loops over a plan's items, each with its meaning inlined.
#include <type_traits>

#include "hw/libresoc/plan.h"

namespace tachylite::libresoc {
namespace {

using Item = Plan::Item;
using meanings::Int128;

const Item* cut(State& state, Context& context, const Item* item, bool inclusive) {
  state.set_lengths(state.max_vl(), item->from.element + (inclusive ? 1 : 0));
  context.refresh(state);
  return item + 1;
}

TL_INLINE uint64_t read_operand(const State& state, File file, unsigned place, uint64_t mask, unsigned float_bits) {
  if (file == File::none) return 0;
  const uint64_t value = read_place(state, place, mask);
  return file == File::fpr && float_bits != 0 ? from_narrow_float(value, float_bits) : value;
}

TL_INLINE void write_result(State& state, const Plan& plan, File file, const Item& item, uint64_t value) {
  if (file == File::fpr && plan.destination_float_bits != 0)
    value = to_narrow_float(value, plan.destination_float_bits);
  write_place(state, item.to.places[0], plan.destination_mask, value);
}

/// An instruction that is known as its loop is compiled. The slow and the rare share the loops of AnyOperation.
template <typename M>
struct KnownOperation {
  TL_INLINE explicit KnownOperation(const Detail&) {}
  static constexpr Opcode opcode() { return M::kOpcode; }
  static constexpr File destination() { return M::kShape.destination; }
  static constexpr File source(size_t n) { return M::kShape.sources[n]; }
  static constexpr bool may_carry() { return M::kKind == Kind::carry || M::kKind == Kind::chain; }
  TL_INLINE uint64_t operator()(Element& e) const { return M::apply(e); }
};

/// `Exact` is void, or for saturation a type that holds the unbounded result.
template <typename Operation, typename Exact>
TL_HANDLER const Item* compute(State& state, Context& context, const Op* op, const Plan& plan, const Item* item,
                               const Item* end) {
  const Detail& detail = context.program.detail(op);
  const Operation operation{detail};
  const File file = operation.destination();
  Element e = plan.element;
  for (; item != end; ++item) {
    const auto source = [&](size_t n) __attribute__((always_inline)) {
      return read_operand(state, operation.source(n), item->from.places[n], plan.source_masks[n],
                          plan.source_float_bits);
    };
    e.a = source(0);
    e.b = source(1);
    e.c = source(2);
    if (operation.may_carry()) e.carry = state.carry;
    uint64_t result = 0;
    if constexpr (std::is_void_v<Exact>) {
      result = operation(e);
    } else {
      result = plan.saturator.apply<Exact>(operation, e);
    }
    bool fails = false;
    if (plan.tests) {
      const uint64_t condition =
          condition_of(operation, detail, state, e, result) | (!std::is_void_v<Exact> && e.overflow ? kSo : 0);
      if (plan.records) state.cr[item->to.places[1]] = condition;
      fails = (plan.failing_fields >> condition & 1) != 0;
      if (!keeps_result(file, plan.prefix, fails)) [[unlikely]] {
        if (fails) return cut(state, context, item, plan.prefix.inclusive);
        continue;
      }
    }
    write_result(state, plan, file, *item, result);
    if (operation.may_carry()) state.carry = e.carry;
    if (fails) [[unlikely]]
      return cut(state, context, item, plan.prefix.inclusive);
  }
  return nullptr;
}

/// Gives nothing if fault-first ends the vector here.
std::optional<uint64_t> move_slowly(Context& context, const Op* op, uint64_t address, uint64_t value, bool is_first) {
  const Detail& detail = context.program.detail(op);
  if (move_element(detail, context, address, value)) return value;
  if (is_first || !detail.plan->prefix.fault_first) fail_access(detail, context, address);
  return std::nullopt;
}

template <typename M>
TL_HANDLER const Item* transfer(State& state, Context& context, const Op* op, const Plan& plan, const Item* item,
                                const Item* end) {
  using Bits = Unsigned<M::kSize>;
  constexpr bool kStores = M::kKind == Kind::store;
  constexpr File kFile = M::kForm.operands[0].file;
  const Item* const first = item;
  const Region& region = hinted_region(op, context);
  const uint64_t region_address = region.address;
  std::byte* const bytes = region.bytes;
  const uint64_t room =
      region.size_bytes < M::kSize || (kStores && !region.writable) ? 0 : region.size_bytes - M::kSize + 1;
  const uint64_t index_sign = plan.prefix.signed_offset ? plan.source_masks[1] / 2 + 1 : 0;
  for (; item != end; ++item) {
    const Plan::Side& side = kStores ? item->to : item->from;
    const uint64_t base = read_place(state, side.places[0] / 64 * 64, meanings::kOnes);
    uint64_t offset = 0;
    if constexpr (M::kForm.mode_class == ModeClass::displaced) {
      offset = plan.address.displacement + side.number * plan.address_step.displacement;
    } else {
      const uint64_t index = (read_place(state, side.places[1], plan.source_masks[1]) ^ index_sign) - index_sign;
      offset = index * (plan.address.scale + side.number * plan.address_step.scale);
    }
    const uint64_t address = plan.prefix.post_increment ? base : base + offset;
    const bool is_near = address - region_address < room;

    Element e;
    if constexpr (kStores) {
      e.a = read_operand(state, kFile, item->from.places[0], plan.destination_mask, plan.destination_float_bits);
    } else if (is_near) [[likely]] {
      e.a = load<Bits>(bytes + (address - region_address));
    } else if (const std::optional<uint64_t> loaded = move_slowly(context, op, address, 0, item == first)) {
      e.a = *loaded;
    } else {
      return cut(state, context, item, false);
    }
    const uint64_t value = M::apply(e);
    const bool fails = plan.tests && (plan.failing_fields >> meanings::order_signed(kStores ? e.a : value, 0) & 1) != 0;
    if (fails && !plan.prefix.inclusive) [[unlikely]]
      return cut(state, context, item, false);
    if constexpr (!kStores) {
      write_result(state, plan, kFile, *item, value);
    } else if (is_near) [[likely]] {
      store(bytes + (address - region_address), static_cast<Bits>(value));
    } else if (!move_slowly(context, op, address, value, item == first)) {
      return cut(state, context, item, false);
    }
    if constexpr (updates_base(M::kForm)) write_place(state, side.places[0] / 64 * 64, meanings::kOnes, base + offset);
    if (fails) [[unlikely]]
      return cut(state, context, item, true);
  }
  return nullptr;
}

template <typename M>
Plan::Loop loop_of(bool saturates, unsigned width) {
  constexpr bool kIsInteger =
      (M::kPipe == Pipe::integer || M::kPipe == Pipe::multiply) && M::kShape.destination == File::gpr;
  if constexpr (M::kKind == Kind::load || M::kKind == Kind::store) {
    return transfer<M>;
  } else if constexpr (M::kKind > Kind::double_float) {
    return nullptr;
  } else {
    if constexpr (has_exact_result(M::kOpcode)) {
      if (saturates && width == 64) return compute<KnownOperation<M>, Int128>;
    }
    if constexpr (kIsInteger && M::kKind != Kind::chain) {
      if (saturates) return compute<KnownOperation<M>, int64_t>;
    }
    if (saturates) return compute<AnyOperation, Int128>;
    if constexpr (M::kPipe == Pipe::function || M::kPipe == Pipe::divide || M::kPipe == Pipe::root) {
      return compute<AnyOperation, void>;
    } else {
      return compute<KnownOperation<M>, void>;
    }
  }
}

}  // namespace

Plan::Loop planned_loop(const Detail& detail) {
  static constexpr Plan::Loop (*kChoices[])(bool, unsigned) = {
#define TL_POWER(name, bits, form, pipe, meaning) loop_of<meanings::Of<Opcode::name>>,
#include "hw/libresoc/instructions.inc"
#undef TL_POWER
  };
  const Prefix& prefix = *detail.instruction->prefix;
  const auto choose = kChoices[static_cast<size_t>(detail.instruction->opcode)];
  return choose(prefix.saturation != Saturation::none, operation_width(detail, prefix));
}

}  // namespace tachylite::libresoc
