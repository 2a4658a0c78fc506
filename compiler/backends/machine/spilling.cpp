#include "compiler/backends/machine/spilling.h"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <utility>

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::machine {
namespace {

using Kind = Instruction::Kind;

bool overwrites(const Move& writer, const Move& reader) {
  return writer.to < reader.from + reader.count && reader.from < writer.to + writer.count;
}

std::vector<Instruction> edge_code(const Function& function, const Places& places, const Residents& from,
                                   const Residents& to, const std::function<bool(Reg)>& is_live) {
  std::vector<Instruction> code;
  for (const Resident& before : from) {
    if (!before.is_dirty) continue;
    const Resident* after = find_resident(to, before.reg);
    if (after != nullptr ? !after->is_dirty : is_live(before.reg))
      code.push_back(places.spill(before.reg, before.place));
  }
  std::vector<Instruction> reloads;
  std::vector<Move> moves;
  for (const Resident& after : to) {
    if (const Resident* before = find_resident(from, after.reg)) {
      moves.push_back({after.reg, after.place, before->place, places.size(after.reg)});
    } else {
      reloads.push_back(places.reload(after.reg, after.place));
    }
  }
  move_at_once(function, places, std::move(moves), std::move(reloads), code);
  return code;
}

}  // namespace

const Resident* find_resident(const Residents& residents, Reg reg) {
  const auto found = std::ranges::lower_bound(residents, reg, {}, &Resident::reg);
  return found != residents.end() && found->reg == reg ? &*found : nullptr;
}

// When no move is free to go, runs are taken apart. What is then left is cycles, each broken by putting a value aside.
void move_at_once(const Function& function, const Places& places, std::vector<Move> moves,
                  std::vector<Instruction> reloads, std::vector<Instruction>& code) {
  std::erase_if(moves, [](const Move& move) { return move.to == move.from; });
  while (!moves.empty()) {
    const auto next = std::ranges::find_if(moves, [&](const Move& move) {
      return std::ranges::none_of(moves, [&](const Move& other) { return overwrites(move, other); });
    });
    const auto run = std::ranges::find_if(moves, [](const Move& move) { return move.count > 1; });
    Move& first = moves.front();
    if (next != moves.end()) {
      code.push_back(places.move(next->reg, next->to, next->from, next->count));
      moves.erase(next);
    } else if (run != moves.end()) {
      const Move whole = *run;
      run->count = 1;
      for (uint32_t part = 1; part < whole.count; ++part)
        moves.push_back({whole.reg, whole.to + part, whole.from + part, 1});
    } else if (const std::optional<Place> spare = places.spare(first.reg)) {
      // The whole of this cycle is then free to go, before any other needs the spare.
      code.push_back(places.move(first.reg, *spare, std::exchange(first.from, *spare), 1));
    } else {
      if (places.size(first.reg) > 1) fail("a register file with runs has no spare register");
      if (!function[first.reg].constant) code.push_back(places.spill(first.reg, first.from));
      reloads.push_back(places.reload(first.reg, first.to));
      moves.erase(moves.begin());
    }
  }
  code.insert(code.end(), reloads.begin(), reloads.end());
}

void reconcile_edges(Function& function, const Liveness& liveness, const Places& places,
                     const std::vector<Residents>& entries, const std::vector<Residents>& exits) {
  for (const BlockId block : std::exchange(function.order, {})) {
    function.order.push_back(block);
    const std::vector<BlockId>& successors = liveness[block].successors;
    for (size_t side = 0; side < successors.size(); ++side) {
      const BlockId target = successors[side];
      const std::vector<Instruction> code = edge_code(function, places, exits[block], entries[target],
                                                      [&](Reg reg) { return liveness.is_live_in(reg, target); });
      if (code.empty()) continue;
      BlockId home = block;
      if (successors.size() > 1) {
        if (liveness.flow() == Flow::lane) fail("lanes part on an edge that needs code");
        home = function.blocks[block].successors[side] = function.add_block();
        // A taken branch jumps anyway, so its block need not come between this one and the next.
        const bool is_apart = side == 0 || function.blocks[block].is_cold || function.blocks[target].is_cold;
        function.blocks[home] = {.successors = {target}, .is_cold = is_apart};
        function.order.push_back(home);
      }
      std::vector<Instruction>& instructions = function.blocks[home].instructions;
      const bool branches = function.blocks[home].successors.size() > 1;
      instructions.insert(instructions.end() - (branches ? 1 : 0), code.begin(), code.end());
    }
  }
}

void assign_spill_slots(Function& function, const Liveness& liveness) {
  std::vector<std::pair<Position, Reg>> spilled;
  for (const BlockId block : function.order) {
    for (const Instruction& instruction : function.blocks[block].instructions) {
      if (instruction.kind != Kind::spill && instruction.kind != Kind::reload) continue;
      const Reg reg = instruction.operands()[0].reg;
      if (liveness.tracks(reg) && !function[reg].constant) spilled.emplace_back(liveness.extent(reg).first, reg);
    }
  }
  std::ranges::sort(spilled);
  spilled.erase(std::unique(spilled.begin(), spilled.end()), spilled.end());

  uint32_t& area_bytes = liveness.flow() == Flow::lane ? function.lane_spill_bytes : function.spill_bytes;
  // For each size, the slots by when they come free.
  using Slot = std::pair<Position, uint32_t>;
  std::map<uint32_t, std::priority_queue<Slot, std::vector<Slot>, std::greater<>>> slots;
  for (const auto& [start, reg] : spilled) {
    VirtualRegister& info = function.registers[index_of(reg)];
    const uint32_t register_bytes = function.file_of(reg).spill_bytes;
    const uint32_t bytes = register_bytes * function.class_of(reg).size;
    auto& of_size = slots[bytes];
    if (!of_size.empty() && of_size.top().first < start) {
      info.spill_offset = of_size.top().second;
      of_size.pop();
    } else {
      info.spill_offset = align_up(area_bytes, register_bytes);
      area_bytes = info.spill_offset + bytes;
    }
    of_size.emplace(liveness.extent(reg).last, info.spill_offset);
  }
}

}  // namespace tachylite::machine
