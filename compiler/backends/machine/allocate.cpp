// One walk through the blocks in order. A value keeps its place until the place is wanted, and the one that gives way
// is the one needed latest. Where paths meet, the usual path decides what is where, and the others adapt on their
// edges.
#include "compiler/backends/machine/allocate.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "compiler/backends/machine/coalesce.h"
#include "compiler/backends/machine/liveness.h"
#include "compiler/backends/machine/preferences.h"
#include "compiler/backends/machine/spilling.h"
#include "compiler/backends/machine/validate.h"

namespace tachylite::machine {
namespace {

using Kind = Instruction::Kind;

bool has_bit(unsigned bits, size_t index) { return (bits >> index & 1) != 0; }

class Allocator {
 public:
  Allocator(Function& function, Flow flow)
      : function_(function),
        liveness_(function, flow),
        places_(function),
        preferences_(function, liveness_, places_),
        owners_(places_.count()),
        locked_at_(places_.count(), UINT32_MAX),
        where_(function.registers.size(), kNowhere),
        dirty_(function.registers.size()),
        entries_(function.blocks.size()),
        exits_(function.blocks.size()) {}

  void run() {
    for (const BlockId block : function_.order) allocate_block(block);
    reconcile_edges(function_, liveness_, places_, entries_, exits_);
    assign_spill_slots(function_, liveness_);
  }

 private:
  /// What a place is wanted for.
  struct Request {
    Reg reg;
    bool special = false;
    /// It is written before the current instruction has read its sources.
    bool early = true;
  };

  Place where(Reg reg) const { return where_[index_of(reg)]; }

  void occupy(Place place, Reg reg, bool is_dirty) {
    std::fill_n(owners_.begin() + place, places_.size(reg), reg);
    where_[index_of(reg)] = place;
    dirty_[index_of(reg)] = is_dirty;
  }

  void release(Reg reg) {
    const Place place = std::exchange(where_[index_of(reg)], kNowhere);
    if (place != kNowhere) std::fill_n(owners_.begin() + place, places_.size(reg), Reg::none);
  }

  void retire(Reg reg) {
    if (where(reg) != kNowhere) preferences_.keep_for_next_write(reg, where(reg), position_);
    release(reg);
  }

  void lock(Reg reg, Place place) { std::fill_n(locked_at_.begin() + place, places_.size(reg), position_); }

  void evict(Reg reg) {
    if (dirty_[index_of(reg)]) output_.push_back(places_.spill(reg, where(reg)));
    release(reg);
  }

  void relocate(Reg reg, Place to) {
    output_.push_back(places_.move(reg, to, where(reg), places_.size(reg)));
    release(reg);
    occupy(to, reg, dirty_[index_of(reg)]);
  }

  Residents residents() const {
    Residents list;
    for (Place place = 0; place < places_.count(); ++place) {
      const Reg reg = owners_[place];
      if (reg != Reg::none && where(reg) == place) list.push_back({reg, place, dirty_[index_of(reg)]});
    }
    std::ranges::sort(list, {}, &Resident::reg);
    return list;
  }

  bool is_free(const Request& request, Place place) const {
    if (place == kNowhere || !places_.allows(request.reg, place, request.special)) return false;
    for (Place each = place, end = place + places_.size(request.reg); each < end; ++each) {
      if (owners_[each] != Reg::none || (request.early && locked_at_[each] == position_)) return false;
    }
    return true;
  }

  std::optional<Place> first_free(const Request& request) const {
    std::optional<Place> fallback;
    for (const Place place : places_.of(request.reg, request.special)) {
      if (owners_[place] != Reg::none || !is_free(request, place)) continue;
      if (!preferences_.is_in_the_way(request.reg, place, position_)) return place;
      if (!fallback) fallback = place;
    }
    return fallback;
  }

  std::optional<Place> free_place(const Request& request) {
    if (const Place hint = preferences_.hint(request.reg); is_free(request, hint)) return hint;
    if (const Place part = preferences_.place_in_whole(request.reg, owners_, position_); is_free(request, part)) {
      return part;
    }
    const std::optional<Place> wanted =
        preferences_.wants_special(request.reg) ? first_free({request.reg, true, request.early}) : std::nullopt;
    return wanted ? wanted : first_free(request);
  }

  /// How cheap it is to clear the place: 0 if that cannot be done.
  uint64_t ease_of_clearing(const Request& request, Place place) const {
    uint64_t ease = UINT64_MAX;
    uint32_t taken = 0;
    for (Place each = place; each < place + places_.size(request.reg); ++each) {
      const Reg owner = owners_[each];
      if (locked_at_[each] == position_ && (owner != Reg::none || request.early)) return 0;
      if (owner == Reg::none) continue;
      // What memory already holds is half as dear to give up.
      ease = std::min(ease, (liveness_.distance(owner, block_, position_) + 1) * (dirty_[index_of(owner)] ? 1 : 2));
      ++taken;
    }
    return ease / std::max(taken, 1u) + 1;
  }

  Place make_room(const Request& request) {
    if (const std::optional<Place> place = free_place(request)) return *place;
    Place chosen = kNowhere;
    uint64_t best = 0;
    for (const Place place : places_.of(request.reg, request.special)) {
      const uint64_t ease = ease_of_clearing(request, place);
      if (ease > best) chosen = place;
      best = std::max(best, ease);
    }
    if (chosen == kNowhere) fail("an instruction needs more registers of one class than there are");
    lock(request.reg, chosen);
    for (Place each = chosen; each < chosen + places_.size(request.reg); ++each) {
      const Reg owner = owners_[each];
      if (owner == Reg::none) continue;
      const std::optional<Place> other = function_[owner].constant ? std::nullopt : first_free({owner});
      other ? relocate(owner, *other) : evict(owner);
    }
    return chosen;
  }

  Place fetch(Reg reg, bool special) {
    if (where(reg) != kNowhere && places_.allows(reg, where(reg), special)) return where(reg);
    const Place place = make_room({reg, special});
    if (where(reg) != kNowhere) {
      relocate(reg, place);
    } else {
      output_.push_back(places_.reload(reg, place));
      occupy(place, reg, false);
    }
    return place;
  }

  void define_in(Reg reg, Place place) {
    occupy(place, reg, true);
    lock(reg, place);
    if (preferences_.hint(reg) == kNowhere) preferences_.set_hint(reg, place);
  }

  /// The free place for a renaming's result that leaves most of its pieces where they are.
  Place place_over_sources(Reg reg, size_t operand, std::span<const Piece> pieces, std::span<const Place> sources) {
    const auto start_for = [&](const Piece& piece) {
      const Place source = sources[piece.from_operand];
      return piece.to_operand == operand && source != kNowhere ? source + piece.from_part - piece.to_part : kNowhere;
    };
    Place best = kNowhere;
    std::ptrdiff_t most = 0;
    for (const Piece& piece : pieces) {
      const Place start = start_for(piece);
      if (!is_free({reg, false, false}, start)) continue;
      const std::ptrdiff_t count = std::ranges::count(pieces, start, start_for);
      if (count > most) best = start;
      most = std::max(most, count);
    }
    return best;
  }

  void allocate_renaming(const Instruction& instruction, unsigned dying) {
    const std::span<const Operand> operands = instruction.operands();
    std::vector<Piece> pieces = pieces_of(function_, instruction);
    std::erase_if(pieces, [&](const Piece& piece) { return has_bit(dying, piece.to_operand); });

    // A whole value that is in memory is loaded straight into its new place.
    std::array<Place, kMaxOperands> sources{};
    for (const Piece& piece : pieces) {
      const Reg from = operands[piece.from_operand].reg;
      const Place source = piece.count == places_.size(from) ? where(from) : fetch(from, false);
      sources[piece.from_operand] = source;
      if (source != kNowhere) lock(from, source);
    }
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].writes() || has_bit(dying, index)) retire(operands[index].reg);
    }
    for (const bool stays : {true, false}) {
      for (const Piece& piece : pieces) {
        const Reg to = operands[piece.to_operand].reg;
        if (where(to) != kNowhere) continue;
        const Place place =
            stays ? place_over_sources(to, piece.to_operand, pieces, sources) : make_room({to, false, false});
        if (place != kNowhere) define_in(to, place);
      }
    }

    std::vector<Move> moves;
    std::vector<Instruction> reloads;
    for (const Piece& piece : pieces) {
      const Reg from = operands[piece.from_operand].reg;
      const Place to = where(operands[piece.to_operand].reg) + piece.to_part;
      if (sources[piece.from_operand] == kNowhere) {
        reloads.push_back(places_.reload(from, to));
      } else {
        moves.push_back({from, to, sources[piece.from_operand] + piece.from_part, piece.count});
      }
    }
    move_at_once(function_, places_, std::move(moves), std::move(reloads), output_);
  }

  void allocate_operands(std::span<Operand> operands, unsigned dying, bool is_call) {
    for (const bool special : {true, false}) {
      for (Operand& operand : operands) {
        if (!operand.reads() || operand.special != special || !liveness_.tracks(operand.reg)) continue;
        const Place place = fetch(operand.reg, special);
        lock(operand.reg, place);
        operand = places_.placed(operand, place);
        if (operand.writes()) dirty_[index_of(operand.reg)] = true;
      }
    }
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].role == Operand::Role::use && has_bit(dying, index)) retire(operands[index].reg);
    }
    if (is_call) {
      for (const Resident& resident : residents()) evict(resident.reg);
    }
    for (Operand& operand : operands) {
      if (operand.role != Operand::Role::definition || !liveness_.tracks(operand.reg)) continue;
      const Request request{operand.reg, operand.special, operand.early};
      const Place before = where(operand.reg);
      release(operand.reg);
      define_in(operand.reg, is_free(request, before) ? before : make_room(request));
      operand = places_.placed(operand, where(operand.reg));
    }
  }

  void allocate_instruction(Instruction instruction, unsigned dying) {
    const std::span<Operand> operands = instruction.operands();
    if (!instruction.is_renaming() || !liveness_.tracks(operands[0].reg)) {
      allocate_operands(operands, dying, instruction.kind == Kind::call);
    } else if (instruction.kind == Kind::undefined) {
      // Whatever its slot holds will do as well, so it is never worth a spill.
      release(operands[0].reg);
      if (const std::optional<Place> place = free_place({operands[0].reg})) occupy(*place, operands[0].reg, false);
    } else {
      allocate_renaming(instruction, dying);
    }
    output_.push_back(instruction);
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].writes() && has_bit(dying, index)) retire(operands[index].reg);
    }
  }

  /// Starts from the last predecessor that is not cold, less what is dead here.
  void inherit_state() {
    const Residents* model = nullptr;
    std::vector<const Residents*> usual;
    for (const BlockId predecessor : liveness_[block_].predecessors) {
      if (liveness_[predecessor].span.first >= position_) continue;
      model = &exits_[predecessor];
      if (!function_.blocks[predecessor].is_cold) usual.push_back(model);
    }
    if (!usual.empty()) model = usual.back();
    std::ranges::fill(owners_, Reg::none);
    for (const Resident& resident : exits_[previous_]) where_[index_of(resident.reg)] = kNowhere;

    for (const Resident& resident : model != nullptr ? std::span(*model) : std::span<const Resident>()) {
      bool is_dirty = resident.is_dirty;
      bool all_agree = true;
      for (const Residents* state : usual) {
        const Resident* there = find_resident(*state, resident.reg);
        is_dirty |= there != nullptr && there->is_dirty;
        all_agree &= there != nullptr && there->place == resident.place;
      }
      if (function_[resident.reg].constant ? all_agree : liveness_.is_live_in(resident.reg, block_)) {
        occupy(resident.place, resident.reg, is_dirty);
      }
    }
  }

  /// Keeps what only passes through a loop out of the special places.
  void vacate_special_places(Interval loop) {
    for (const Resident& resident : residents()) {
      if (!places_.allows(resident.reg, resident.place, true) || liveness_.is_mentioned(resident.reg, loop)) continue;
      const std::optional<Place> other = first_free({resident.reg});
      if (!other || places_.allows(resident.reg, *other, true)) continue;
      release(resident.reg);
      occupy(*other, resident.reg, resident.is_dirty);
    }
  }

  /// Makes the room that a loop needs before it starts, and loads as much of what it reads as can stay.
  void prepare_loop(size_t file, Interval loop) {
    const Liveness::BlockFacts& facts = liveness_[block_];
    std::vector<Reg> wanted;
    // The registers that the loop's own temporaries leave.
    int64_t room = int64_t{places_.capacity(file)} - facts.pressure[file];
    int64_t wanted_size = 0;
    for (const std::vector<Reg>* candidates : {&facts.live_in, &preferences_.constants()}) {
      for (const Reg reg : *candidates) {
        if (function_.class_of(reg).file != file) continue;
        if (!function_[reg].constant) room += places_.size(reg);
        if (!liveness_.is_mentioned(reg, loop)) continue;
        wanted.push_back(reg);
        wanted_size += places_.size(reg);
      }
    }

    int64_t spare = room - wanted_size;
    const bool fits = spare >= 0;
    for (const auto& [reg, place, is_dirty] : residents()) {
      if (function_.class_of(reg).file != file) continue;
      if (!liveness_.is_mentioned(reg, loop)) {
        if (!function_[reg].constant) spare -= places_.size(reg);
        if (function_[reg].constant || spare < 0) {
          release(reg);
          continue;
        }
      }
      room -= places_.size(reg);
      // If it may have to give way, storing it before the loop is better than storing it in each round.
      dirty_[index_of(reg)] = liveness_.is_written(reg, loop) || (fits && is_dirty);
    }
    vacate_special_places(loop);
    for (const Reg reg : wanted) {
      if (room < places_.size(reg) || where(reg) != kNowhere) continue;
      room -= places_.size(reg);
      if (const std::optional<Place> place = free_place({reg})) occupy(*place, reg, liveness_.is_written(reg, loop));
    }
  }

  void allocate_block(BlockId block) {
    const Liveness::BlockFacts& facts = liveness_[block];
    previous_ = std::exchange(block_, block);
    position_ = facts.span.first;
    inherit_state();
    if (facts.loop_end) {
      for (size_t file = 0; file < function_.files.size(); ++file) {
        if (function_.files[file].flow == liveness_.flow()) prepare_loop(file, {position_, *facts.loop_end});
      }
      for (const Resident& resident : residents()) preferences_.set_hint(resident.reg, resident.place);
    }
    // The other side of a branch may have given a variable the place that this side should give it too.
    for (const Resident& resident : exits_[previous_]) {
      if (where(resident.reg) == kNowhere) preferences_.keep_for_next_write(resident.reg, resident.place, position_);
    }
    entries_[block] = residents();
    std::vector<Instruction>& instructions = function_.blocks[block].instructions;
    for (size_t index = 0; index < instructions.size(); ++index, ++position_) {
      allocate_instruction(instructions[index], facts.dying[index]);
    }
    exits_[block] = instructions.empty() ? entries_[block] : residents();
    instructions = std::exchange(output_, {});
  }

  Function& function_;
  const Liveness liveness_;
  const Places places_;
  Preferences preferences_;
  /// By place: its value, and the last instruction that had an operand there.
  std::vector<Reg> owners_;
  std::vector<Position> locked_at_;
  /// By value.
  std::vector<Place> where_;
  std::vector<bool> dirty_;
  std::vector<Residents> entries_;
  std::vector<Residents> exits_;
  std::vector<Instruction> output_;
  BlockId block_ = 0;
  BlockId previous_ = 0;
  Position position_ = 0;
};

}  // namespace

void allocate_registers(Function& function, Flow flow, bool validates) {
  coalesce_copies(function, flow);
  Allocator(function, flow).run();
  if (validates) validate_allocation(function, flow);
  for (const BlockId block : function.order) {
    std::erase_if(function.blocks[block].instructions, [&](const Instruction& instruction) {
      return instruction.is_renaming() && function.follows(instruction.operands()[0].reg, flow);
    });
  }
}

}  // namespace tachylite::machine
