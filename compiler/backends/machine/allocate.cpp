// One walk through the blocks in order. A value keeps its place until the place is wanted, and the one that gives way
// is the one needed latest. Where paths meet, the usual path decides what is where, and the others adapt on their
// edges.
#include "compiler/backends/machine/allocate.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.h"
#include "compiler/backends/machine/coalesce.h"
#include "compiler/backends/machine/liveness.h"
#include "compiler/backends/machine/spilling.h"

namespace tachylite::machine {
namespace {

using Kind = Instruction::Kind;

constexpr Place kNowhere = UINT32_MAX;

class Allocator {
 public:
  explicit Allocator(Function& function)
      : function_(function),
        liveness_(function),
        places_(function),
        state_(places_.count()),
        locked_at_(places_.count(), UINT32_MAX),
        where_(function.registers.size(), kNowhere),
        hints_(function.registers.size(), kNowhere),
        families_(function.registers.size()),
        wants_special_(function.registers.size()),
        entries_(function.blocks.size()),
        exits_(function.blocks.size()) {}

  void run() {
    gather_preferences();
    for (const BlockId block : function_.order) allocate_block(block);
    reconcile_edges(function_, liveness_, places_, entries_, exits_);
    assign_spill_slots(function_, liveness_);
  }

 private:
  /// Registers joined by copies would like one place, so that the copies vanish.
  size_t family_of(Reg reg) {
    size_t index = index_of(reg);
    while (families_[index] != index) index = families_[index] = families_[families_[index]];
    return index;
  }

  void gather_preferences() {
    std::iota(families_.begin(), families_.end(), 0);
    for (const BlockId block : function_.order) {
      for (const Instruction& instruction : function_.blocks[block].instructions) {
        const std::span<const Operand> operands = instruction.operands();
        for (const Operand& operand : operands) {
          if (operand.special) wants_special_[index_of(operand.reg)] = true;
          if (operand.reads() && function_[operand.reg].constant) constants_.push_back(operand.reg);
        }
        if (instruction.kind == Kind::copy && !function_[operands[1].reg].constant) {
          families_[family_of(operands[0].reg)] = family_of(operands[1].reg);
        }
      }
    }
    std::ranges::sort(constants_);
    constants_.erase(std::unique(constants_.begin(), constants_.end()), constants_.end());
  }

  uint8_t class_of(Reg reg) const { return function_[reg].register_class; }
  uint64_t distance(Reg reg) const { return liveness_.distance(reg, block_, position_); }

  void occupy(Place place, Reg reg, bool is_dirty) {
    state_[place] = {reg, is_dirty};
    where_[index_of(reg)] = place;
  }

  void release(Reg reg) {
    const Place place = std::exchange(where_[index_of(reg)], kNowhere);
    if (place != kNowhere) state_[place] = {};
  }

  void evict(Place place) {
    const Occupant occupant = state_[place];
    if (occupant.is_dirty) output_.push_back(places_.spill(occupant.reg, place));
    if (occupant.reg != Reg::none) release(occupant.reg);
  }

  void relocate(Place from, Place to) {
    const Occupant occupant = std::exchange(state_[from], {});
    output_.push_back(places_.copy(occupant.reg, to, from));
    occupy(to, occupant.reg, occupant.is_dirty);
  }

  std::optional<Place> first_free(Places::Range range) const {
    for (Place place = range.first; place < range.end; ++place) {
      if (state_[place].reg == Reg::none) return place;
    }
    return std::nullopt;
  }

  std::optional<Place> free_place(Reg reg, bool special) {
    const Places::Range range = places_.of_class(class_of(reg), special);
    const Place hint = hints_[family_of(reg)];
    if (hint >= range.first && hint < range.end && state_[hint].reg == Reg::none) return hint;
    const std::optional<Place> wanted =
        wants_special_[index_of(reg)] ? first_free(places_.of_class(class_of(reg), true)) : std::nullopt;
    return wanted ? wanted : first_free(range);
  }

  Place victim_among(Places::Range range) const {
    Place victim = kNowhere;
    uint64_t best = 0;
    for (Place place = range.first; place < range.end; ++place) {
      if (locked_at_[place] == position_) continue;
      // What memory already holds is half as dear to give up.
      const uint64_t score = (distance(state_[place].reg) + 1) * (state_[place].is_dirty ? 1 : 2);
      if (score > best) victim = place;
      best = std::max(best, score);
    }
    if (victim == kNowhere) fail("an instruction needs more registers of one class than there are");
    return victim;
  }

  Place make_room(Reg reg, bool special) {
    if (const std::optional<Place> place = free_place(reg, special)) return *place;
    const Place victim = victim_among(places_.of_class(class_of(reg), special));
    const std::optional<Place> other = first_free(places_.of_class(class_of(reg), false));
    if (other && !function_[state_[victim].reg].constant) {
      relocate(victim, *other);
    } else {
      evict(victim);
    }
    return victim;
  }

  Place fetch(Reg reg, bool special) {
    const Place current = where_[index_of(reg)];
    if (current != kNowhere && current >= places_.of_class(class_of(reg), special).first) return current;
    const Place place = make_room(reg, special);
    if (current != kNowhere) {
      relocate(current, place);
    } else {
      output_.push_back(places_.reload(reg, place));
      occupy(place, reg, false);
    }
    return place;
  }

  Place define(Reg reg) {
    const Place current = where_[index_of(reg)];
    const Place place = current != kNowhere ? current : make_room(reg, false);
    occupy(place, reg, true);
    Place& hint = hints_[family_of(reg)];
    if (hint == kNowhere) hint = place;
    return place;
  }

  void allocate_copy(Reg to, Reg from, bool from_dies) {
    if (to == from) return;
    const Place source = where_[index_of(from)];
    if (source == kNowhere) {
      const Place place = define(to);
      output_.push_back(places_.reload(from, place));
    } else if (from_dies) {
      release(from);
      release(to);
      occupy(source, to, true);
    } else {
      // If the source is what gives way, its place already holds the value.
      const Place place = define(to);
      if (place != source) output_.push_back(places_.copy(to, place, source));
    }
  }

  void allocate_operands(Instruction instruction, unsigned dying) {
    const std::span<Operand> operands = instruction.operands();
    for (const bool special : {true, false}) {
      for (Operand& operand : operands) {
        if (!operand.reads() || operand.special != special) continue;
        const Place place = fetch(operand.reg, special);
        locked_at_[place] = position_;
        operand.number = places_.number(place);
        state_[place].is_dirty |= operand.writes();
      }
    }
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].reads() && (dying >> index & 1) != 0) release(operands[index].reg);
    }
    if (instruction.kind == Kind::call) {
      for (Place place = 0; place < places_.count(); ++place) evict(place);
    }
    for (Operand& operand : operands) {
      if (operand.role == Operand::Role::definition) operand.number = places_.number(define(operand.reg));
    }
    output_.push_back(instruction);
  }

  void allocate_instruction(const Instruction& instruction, unsigned dying) {
    const std::span<const Operand> operands = instruction.operands();
    if (instruction.kind == Kind::copy) {
      allocate_copy(operands[0].reg, operands[1].reg, (dying & 2) != 0);
    } else if (instruction.kind == Kind::undefined) {
      // Whatever its slot holds will do as well, so it is never worth a spill.
      release(operands[0].reg);
      if (const std::optional<Place> place = free_place(operands[0].reg, false)) occupy(*place, operands[0].reg, false);
    } else {
      allocate_operands(instruction, dying);
    }
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].writes() && (dying >> index & 1) != 0) release(operands[index].reg);
    }
  }

  /// Starts from the last predecessor that is not cold, less what is dead here.
  void inherit_state() {
    std::vector<const PlaceState*> earlier;
    std::vector<const PlaceState*> usual;
    for (const BlockId predecessor : liveness_[block_].predecessors) {
      if (exits_[predecessor].empty()) continue;
      earlier.push_back(&exits_[predecessor]);
      if (!function_.blocks[predecessor].is_cold) usual.push_back(earlier.back());
    }
    for (const Occupant& occupant : PlaceState(state_)) release(occupant.reg);
    if (earlier.empty()) return;
    const PlaceState& model = usual.empty() ? *earlier.back() : *usual.back();
    for (Place place = 0; place < places_.count(); ++place) {
      const Reg reg = model[place].reg;
      if (reg == Reg::none) continue;
      const auto has_it_there = [&](const PlaceState* state) { return (*state)[place].reg == reg; };
      if (function_[reg].constant ? std::ranges::all_of(usual, has_it_there) : liveness_.is_live_in(reg, block_)) {
        occupy(place, reg, model[place].is_dirty);
      }
    }
    for (const PlaceState* state : usual) {
      for (const Occupant& occupant : *state) {
        const Place place = where_[index_of(occupant.reg)];
        if (occupant.is_dirty && place != kNowhere) state_[place].is_dirty = true;
      }
    }
  }

  /// Keeps what only passes through a loop out of the special places.
  void vacate_special_places(uint8_t kind, Interval loop) {
    const Places::Range specials = places_.of_class(kind, true);
    for (Place place = specials.first; place < specials.end; ++place) {
      const Occupant occupant = state_[place];
      const std::optional<Place> ordinary = first_free({places_.of_class(kind, false).first, specials.first});
      if (occupant.reg == Reg::none || !ordinary || liveness_.is_mentioned(occupant.reg, loop)) continue;
      release(occupant.reg);
      occupy(*ordinary, occupant.reg, occupant.is_dirty);
    }
  }

  /// Makes the room that a loop needs before it starts, and loads as much of what it reads as can stay.
  void prepare_loop(uint8_t kind) {
    const Liveness::BlockFacts& facts = liveness_[block_];
    const Interval loop{facts.span.first, *facts.loop_end};
    const Places::Range range = places_.of_class(kind, false);
    std::vector<Reg> wanted;
    // The places that the loop's own temporaries leave.
    int64_t room = int64_t{range.size()} - facts.pressure[kind];
    for (const std::vector<Reg>* candidates : {&facts.live_in, &std::as_const(constants_)}) {
      for (const Reg reg : *candidates) {
        if (class_of(reg) != kind) continue;
        if (liveness_.is_mentioned(reg, loop)) wanted.push_back(reg);
        if (!function_[reg].constant) ++room;
      }
    }

    int64_t spare = room - std::ssize(wanted);
    const bool fits = spare >= 0;
    for (Place place = range.first; place < range.end; ++place) {
      const Reg reg = state_[place].reg;
      if (reg == Reg::none) continue;
      if (!liveness_.is_mentioned(reg, loop) && (function_[reg].constant || --spare < 0)) {
        release(reg);
        continue;
      }
      --room;
      // If it may have to give way, storing it before the loop is better than storing it in each round.
      state_[place].is_dirty = liveness_.is_written(reg, loop) || (fits && state_[place].is_dirty);
    }
    vacate_special_places(kind, loop);
    for (const Reg reg : wanted) {
      if (room <= 0 || where_[index_of(reg)] != kNowhere) continue;
      --room;
      if (const std::optional<Place> place = free_place(reg, false))
        occupy(*place, reg, liveness_.is_written(reg, loop));
    }
  }

  void allocate_block(BlockId block) {
    const Liveness::BlockFacts& facts = liveness_[block];
    block_ = block;
    position_ = facts.span.first;
    inherit_state();
    if (facts.loop_end) {
      for (size_t kind = 0; kind < function_.classes.size(); ++kind) prepare_loop(static_cast<uint8_t>(kind));
      for (Place place = 0; place < places_.count(); ++place) hints_[family_of(state_[place].reg)] = place;
    }
    entries_[block] = state_;
    std::vector<Instruction>& instructions = function_.blocks[block].instructions;
    for (size_t index = 0; index < instructions.size(); ++index, ++position_) {
      allocate_instruction(instructions[index], facts.dying[index]);
    }
    instructions = std::exchange(output_, {});
    exits_[block] = state_;
  }

  Function& function_;
  const Liveness liveness_;
  const Places places_;
  PlaceState state_;
  /// The last instruction that had an operand in each place.
  std::vector<Position> locked_at_;
  std::vector<Place> where_;
  std::vector<Place> hints_;
  std::vector<size_t> families_;
  std::vector<bool> wants_special_;
  std::vector<Reg> constants_;
  std::vector<PlaceState> entries_;
  std::vector<PlaceState> exits_;
  std::vector<Instruction> output_;
  BlockId block_ = 0;
  Position position_ = 0;
};

}  // namespace

void allocate_registers(Function& function) {
  coalesce_copies(function);
  Allocator(function).run();
}

}  // namespace tachylite::machine
