// The allocator's dealings with memory: the code that moves values, the edges that need it, and the slots that it uses.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/backends/machine/function.h"
#include "compiler/backends/machine/liveness.h"

namespace tachylite::machine {

/// The places of all classes are numbered in one sequence.
using Place = uint32_t;

struct Occupant {
  Reg reg = Reg::none;
  /// Its slot is out of date. A live value that is in no place is always in its slot.
  bool is_dirty = false;
};

/// What each place holds at one point of the code.
using PlaceState = std::vector<Occupant>;

class Places {
 public:
  struct Range {
    Place first;
    Place end;

    uint32_t size() const { return end - first; }
  };

  explicit Places(const Function& function);

  /// The spares are not counted.
  uint32_t count() const { return count_; }
  std::optional<Place> spare(uint8_t register_class) const { return spares_[register_class]; }
  Range of_class(uint8_t register_class, bool special) const { return ranges_[register_class * 2 + (special ? 1 : 0)]; }
  uint16_t number(Place place) const { return numbers_[place]; }

  Instruction spill(Reg reg, Place from) const;
  Instruction reload(Reg reg, Place to) const;
  Instruction copy(Reg reg, Place to, Place from) const;

 private:
  Operand placed(Operand operand, Place place) const;

  std::vector<uint16_t> numbers_;
  std::vector<Range> ranges_;
  std::vector<std::optional<Place>> spares_;
  uint32_t count_ = 0;
};

/// Adds code to each edge that turns the state in which one block ends into that in which the next starts.
void reconcile_edges(Function& function, const Liveness& liveness, const Places& places,
                     const std::vector<PlaceState>& entries, const std::vector<PlaceState>& exits);

/// Registers that are never live together share a slot.
void assign_spill_slots(Function& function, const Liveness& liveness);

}  // namespace tachylite::machine
