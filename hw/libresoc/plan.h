// A vector instruction in any mode, with the place of every operand of every item worked out when it is decoded.
#pragma once

#include <array>
#include <vector>

#include "hw/libresoc/handlers.h"
#include "hw/libresoc/modes.h"

namespace tachylite::libresoc {

struct Plan {
  /// What one of the loop's two counters decides.
  struct Side {
    /// Operands, by their first bit in the State. They are the sources; or the destination, and then the number of its
    /// CR field for Rc=1; or a base and an index; or the data of a store.
    std::array<uint16_t, 3> places;
    uint8_t element;
    /// Among the items of all the groups.
    uint8_t number;
  };
  struct Item {
    Side from;
    Side to;
  };
  /// Runs items in order. Gives null, or, if one cuts VL, the item after that.
  using Loop = const Item* (*)(State& state, Context& context, const Op* op, const Plan& plan, const Item* item,
                               const Item* end);

  /// A group for each element, up to the Op's longest VL.
  std::vector<Item> items;
  Loop loop = nullptr;
  Prefix prefix;
  Mask source_mask = Mask::none;
  bool zeroes_source = false;
  bool loops = false;

  /// The inputs that are the same for every element.
  Element element;
  /// Of the bits of each source, and of the destination or the data.
  std::array<uint64_t, 3> source_masks{};
  uint64_t destination_mask = 0;
  /// The width of those that are narrow floats, and otherwise 0.
  uint8_t source_float_bits = 0;
  uint8_t destination_float_bits = 0;

  Saturator saturator;
  /// Whether either of the next two asks for a CR result.
  bool tests = false;
  bool records = false;
  uint16_t failing_fields = 0;

  /// Those of item 0, and what each item adds to them.
  AddressTerms address{};
  AddressTerms address_step{};
};

TL_INLINE uint64_t read_place(const State& state, unsigned place, uint64_t mask) {
  return load<uint64_t>(reinterpret_cast<const uint8_t*>(&state) + size_t{place} / 64 * 8) >> place % 64 & mask;
}

/// It rewrites a whole word, which the host can forward to the next item's read of it.
TL_INLINE void write_place(State& state, unsigned place, uint64_t mask, uint64_t value) {
  uint8_t* const word = reinterpret_cast<uint8_t*>(&state) + size_t{place} / 64 * 8;
  const uint64_t old = load<uint64_t>(word);
  store(word, old ^ ((old >> place % 64 ^ value) & mask) << place % 64);
}

/// Null for an instruction that has none.
Plan::Loop planned_loop(const Detail& detail);

}  // namespace tachylite::libresoc
