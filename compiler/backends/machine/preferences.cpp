#include "compiler/backends/machine/preferences.h"

#include <algorithm>
#include <numeric>

namespace tachylite::machine {

using Kind = Instruction::Kind;

Preferences::Preferences(const Function& function, const Liveness& liveness, const Places& places)
    : function_(function),
      liveness_(liveness),
      places_(places),
      families_(function.registers.size()),
      hints_(function.registers.size(), kNowhere),
      wants_special_(function.registers.size()),
      memberships_(function.registers.size()),
      wanted_at_(places.count()) {
  std::iota(families_.begin(), families_.end(), 0);
  // Backwards, so that a copy's source learns what its result is a part of.
  for (auto block = function.order.rbegin(); block != function.order.rend(); ++block) {
    const Liveness::BlockFacts& facts = liveness[*block];
    const std::vector<Instruction>& instructions = function.blocks[*block].instructions;
    for (auto index = static_cast<Position>(instructions.size()); index-- > 0;) {
      visit(instructions[index], facts.dying[index], facts.span.first + index);
    }
  }
  std::ranges::sort(constants_);
  constants_.erase(std::unique(constants_.begin(), constants_.end()), constants_.end());
}

size_t Preferences::family_of(Reg reg) {
  size_t index = index_of(reg);
  while (families_[index] != index) index = families_[index] = families_[families_[index]];
  return index;
}

void Preferences::visit(const Instruction& instruction, unsigned dying, Position position) {
  const std::span<const Operand> operands = instruction.operands();
  for (const Operand& operand : operands) {
    if (operand.special) wants_special_[index_of(operand.reg)] = true;
    if (liveness_.tracks(operand.reg) && function_[operand.reg].constant) constants_.push_back(operand.reg);
  }
  if (!instruction.is_renaming() || !liveness_.tracks(operands[0].reg)) return;
  const Reg to = operands[0].reg;
  if (instruction.kind == Kind::copy) {
    const Reg from = operands[1].reg;
    if (function_[from].constant || places_.size(from) != places_.size(to)) return;
    families_[family_of(to)] = family_of(from);
    if ((dying & 2) != 0) memberships_[index_of(from)] = memberships_[index_of(to)];
  } else if (instruction.kind == Kind::collect) {
    std::vector<Position>& due = due_[to];
    due.assign(places_.size(to), position);
    for (const Piece& piece : pieces_of(function_, instruction)) {
      // A part that lives on has to be copied wherever it is.
      const Reg part = operands[piece.from_operand].reg;
      if ((dying >> piece.from_operand & 1) == 0 || liveness_.writes(part).empty()) continue;
      memberships_[index_of(part)] = {to, piece.to_part};
      std::fill_n(due.begin() + piece.to_part, piece.count, liveness_.writes(part).front());
    }
  }
}

bool Preferences::will_be_free(Place start, const std::vector<Position>& due, const std::vector<Reg>& owners,
                               Position now) const {
  for (size_t part = 0; part < due.size(); ++part) {
    const Reg owner = owners[start + part];
    if (wanted_at_[start + part] > now) return false;
    if (owner != Reg::none && (due[part] <= now || liveness_.extent(owner).last > due[part])) return false;
  }
  return true;
}

Place Preferences::place_in_whole(Reg reg, const std::vector<Reg>& owners, Position now) {
  const auto [whole, part] = memberships_[index_of(reg)];
  if (whole == Reg::none) return kNowhere;
  if (hint(whole) == kNowhere) {
    const std::vector<Position>& due = due_[whole];
    const std::span<const Place> starts = places_.of(whole);
    const auto start = std::ranges::find_if(starts, [&](Place each) { return will_be_free(each, due, owners, now); });
    if (start == starts.end()) return kNowhere;
    set_hint(whole, *start);
    std::ranges::copy(due, wanted_at_.begin() + *start);
  }
  return hint(whole) + part;
}

void Preferences::keep_for_next_write(Reg reg, Place place, Position now) {
  const std::vector<Position>& writes = liveness_.writes(reg);
  const auto next = std::ranges::upper_bound(writes, now);
  if (next != writes.end() && hint(reg) == place) std::fill_n(wanted_at_.begin() + place, places_.size(reg), *next);
}

bool Preferences::is_in_the_way(Reg reg, Place place, Position now) const {
  const Position last = liveness_.extent(reg).last;
  return std::ranges::any_of(std::span(wanted_at_).subspan(place, places_.size(reg)),
                             [&](Position wanted) { return wanted > now && wanted < last; });
}

}  // namespace tachylite::machine
