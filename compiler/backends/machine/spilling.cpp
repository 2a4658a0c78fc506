#include "compiler/backends/machine/spilling.h"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <utility>

#include "base/bits.h"

namespace tachylite::machine {
namespace {

using Kind = Instruction::Kind;

struct Move {
  Reg reg;
  Place to;
  Place from;
};

/// Orders moves that are meant to happen at once. A cycle is broken by putting one of its values aside.
void sequence(std::vector<Move> moves, const Function& function, const Places& places, std::vector<Instruction>& code,
              std::vector<Instruction>& reloads) {
  while (!moves.empty()) {
    auto next = std::ranges::find_if(
        moves, [&](const Move& move) { return std::ranges::find(moves, move.to, &Move::from) == moves.end(); });
    if (next != moves.end()) {
      code.push_back(places.copy(next->reg, next->to, next->from));
    } else if (const std::optional<Place> spare = places.spare(function[moves.front().reg].register_class)) {
      // The whole of this cycle is then free to go, before any other needs the spare.
      Move& move = moves.front();
      code.push_back(places.copy(move.reg, *spare, std::exchange(move.from, *spare)));
      continue;
    } else {
      next = moves.begin();
      if (!function[next->reg].constant) code.push_back(places.spill(next->reg, next->from));
      reloads.push_back(places.reload(next->reg, next->to));
    }
    moves.erase(next);
  }
}

std::vector<Instruction> edge_code(const Function& function, const Places& places, const PlaceState& from,
                                   const PlaceState& to, const std::function<bool(Reg)>& is_live) {
  std::vector<Instruction> code;
  std::vector<Instruction> reloads;
  std::vector<Move> moves;
  for (Place place = 0; place < places.count(); ++place) {
    if (const Reg reg = from[place].reg; from[place].is_dirty && is_live(reg)) {
      const auto kept = to[place].reg == reg ? to.begin() + place : std::ranges::find(to, reg, &Occupant::reg);
      if (kept == to.end() || !kept->is_dirty) code.push_back(places.spill(reg, place));
    }
    const Reg reg = to[place].reg;
    if (reg == Reg::none || reg == from[place].reg) continue;
    const auto source = std::ranges::find(from, reg, &Occupant::reg);
    if (source == from.end()) {
      reloads.push_back(places.reload(reg, place));
    } else {
      moves.push_back({reg, place, static_cast<Place>(source - from.begin())});
    }
  }
  sequence(std::move(moves), function, places, code, reloads);
  code.insert(code.end(), reloads.begin(), reloads.end());
  return code;
}

}  // namespace

Places::Places(const Function& function) {
  for (const RegisterClass& each : function.classes) {
    const Place first = count();
    numbers_.insert(numbers_.end(), each.places.begin(), each.places.end());
    count_ = static_cast<uint32_t>(numbers_.size());
    ranges_.push_back({first, count_});
    ranges_.push_back({count_ - each.special_count, count_});
  }
  for (const RegisterClass& each : function.classes) {
    spares_.push_back(each.spare ? std::optional(static_cast<Place>(numbers_.size())) : std::nullopt);
    if (each.spare) numbers_.push_back(*each.spare);
  }
}

Operand Places::placed(Operand operand, Place place) const {
  operand.number = number(place);
  return operand;
}

Instruction Places::spill(Reg reg, Place from) const {
  return Instruction{.kind = Kind::spill}.add(placed(use(reg), from));
}

Instruction Places::reload(Reg reg, Place to) const {
  return Instruction{.kind = Kind::reload}.add(placed(definition(reg), to));
}

Instruction Places::copy(Reg reg, Place to, Place from) const {
  return Instruction{.kind = Kind::copy}.add(placed(definition(reg), to)).add(placed(use(reg), from));
}

void reconcile_edges(Function& function, const Liveness& liveness, const Places& places,
                     const std::vector<PlaceState>& entries, const std::vector<PlaceState>& exits) {
  for (const BlockId block : std::exchange(function.order, {})) {
    function.order.push_back(block);
    const std::vector<BlockId> successors = function.blocks[block].successors;
    for (size_t side = 0; side < successors.size(); ++side) {
      const BlockId target = successors[side];
      const std::vector<Instruction> code = edge_code(function, places, exits[block], entries[target],
                                                      [&](Reg reg) { return liveness.is_live_in(reg, target); });
      if (code.empty()) continue;
      BlockId home = block;
      if (successors.size() > 1) {
        home = function.blocks[block].successors[side] = function.add_block();
        // A taken branch jumps anyway, so its block need not come between this one and the next.
        const bool is_apart = side == 0 || function.blocks[block].is_cold || function.blocks[target].is_cold;
        function.blocks[home] = {.successors = {target}, .is_cold = is_apart};
        function.order.push_back(home);
      }
      std::vector<Instruction>& instructions = function.blocks[home].instructions;
      instructions.insert(instructions.end(), code.begin(), code.end());
    }
  }
}

void assign_spill_slots(Function& function, const Liveness& liveness) {
  std::vector<std::pair<Position, Reg>> spilled;
  for (const BlockId block : function.order) {
    for (const Instruction& instruction : function.blocks[block].instructions) {
      if (instruction.kind != Kind::spill && instruction.kind != Kind::reload) continue;
      const Reg reg = instruction.operands()[0].reg;
      if (!function[reg].constant) spilled.emplace_back(liveness.extent(reg).first, reg);
    }
  }
  std::ranges::sort(spilled);
  spilled.erase(std::unique(spilled.begin(), spilled.end()), spilled.end());

  // For each size, the slots by when they come free.
  using Slot = std::pair<Position, uint32_t>;
  std::map<uint32_t, std::priority_queue<Slot, std::vector<Slot>, std::greater<>>> slots;
  for (const auto& [start, reg] : spilled) {
    VirtualRegister& info = function.registers[index_of(reg)];
    const uint32_t bytes = function.classes[info.register_class].spill_bytes;
    auto& of_size = slots[bytes];
    if (!of_size.empty() && of_size.top().first < start) {
      info.spill_offset = of_size.top().second;
      of_size.pop();
    } else {
      info.spill_offset = align_up(function.spill_bytes, bytes);
      function.spill_bytes = info.spill_offset + bytes;
    }
    of_size.emplace(liveness.extent(reg).last, info.spill_offset);
  }
}

}  // namespace tachylite::machine
