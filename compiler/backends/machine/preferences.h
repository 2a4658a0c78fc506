#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/backends/machine/function.h"
#include "compiler/backends/machine/liveness.h"
#include "compiler/backends/machine/places.h"

namespace tachylite::machine {

/// Where values would like to be, so that copies and collections cost nothing. No wish binds the allocator.
class Preferences {
 public:
  Preferences(const Function& function, const Liveness& liveness, const Places& places);

  bool wants_special(Reg reg) const { return wants_special_[index_of(reg)]; }
  /// Sorted.
  const std::vector<Reg>& constants() const { return constants_; }

  /// The place of the values that copies join it to, or kNowhere.
  Place hint(Reg reg) { return hints_[family_of(reg)]; }
  void set_hint(Reg reg, Place place) { hints_[family_of(reg)] = place; }

  /// For a part of a collection: its place within the whole, whose place is chosen now if it has none yet. `owners`
  /// has the value in each register.
  Place place_in_whole(Reg reg, const std::vector<Reg>& owners, Position now);

  /// Asks that a variable's place be left for its next value.
  void keep_for_next_write(Reg reg, Place place, Position now);
  /// Whether the value would still be there when the place is wanted for another.
  bool is_in_the_way(Reg reg, Place place, Position now) const;

 private:
  struct Membership {
    Reg whole = Reg::none;
    uint8_t part = 0;
  };

  size_t family_of(Reg reg);
  void visit(const Instruction& instruction, unsigned dying, Position position);
  bool will_be_free(Place start, const std::vector<Position>& due, const std::vector<Reg>& owners, Position now) const;

  const Function& function_;
  const Liveness& liveness_;
  const Places& places_;
  std::vector<size_t> families_;
  std::vector<Place> hints_;
  std::vector<bool> wants_special_;
  std::vector<Reg> constants_;
  std::vector<Membership> memberships_;
  /// For each register of a collection, when it is written.
  std::unordered_map<Reg, std::vector<Position>> due_;
  /// By place.
  std::vector<Position> wanted_at_;
};

}  // namespace tachylite::machine
