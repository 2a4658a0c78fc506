// The code that takes values from where they are to where they are wanted, and the slots in memory that it uses.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/backends/machine/function.h"
#include "compiler/backends/machine/liveness.h"
#include "compiler/backends/machine/places.h"

namespace tachylite::machine {

struct Resident {
  Reg reg = Reg::none;
  Place place = kNowhere;
  /// Its slot is out of date. A live value that is in no place is always in its slot.
  bool is_dirty = false;
};

/// The values that are in registers at one point of the code, sorted by `reg`.
using Residents = std::vector<Resident>;

/// Null if it is not there.
const Resident* find_resident(const Residents& residents, Reg reg);

struct Move {
  Reg reg;
  Place to;
  Place from;
  uint32_t count;
};

/// Appends moves that are meant to happen at once, and then the reloads.
void move_at_once(const Function& function, const Places& places, std::vector<Move> moves,
                  std::vector<Instruction> reloads, std::vector<Instruction>& code);

/// Adds code to each edge that turns the state in which one block ends into that in which the next starts.
void reconcile_edges(Function& function, const Liveness& liveness, const Places& places,
                     const std::vector<Residents>& entries, const std::vector<Residents>& exits);

/// Registers that are never live together share a slot.
void assign_spill_slots(Function& function, const Liveness& liveness);

}  // namespace tachylite::machine
