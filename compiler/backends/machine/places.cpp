#include "compiler/backends/machine/places.h"

#include <algorithm>

namespace tachylite::machine {

using Kind = Instruction::Kind;

Places::Places(const Function& function) : function_(function), starts_{0} {
  for (size_t file = 0; file < function.files.size(); ++file) {
    std::vector<bool> used(function.files[file].spare.value_or(0) + 1);
    for (const RegisterClass& each : function.classes) {
      if (each.file != file) continue;
      for (const uint16_t number : each.places) {
        used.resize(std::max<size_t>(used.size(), number + each.size));
        std::fill_n(used.begin() + number, each.size, true);
      }
    }
    capacities_.push_back(static_cast<uint32_t>(std::count(used.begin(), used.end(), true)));
    starts_.push_back(count() + static_cast<uint32_t>(used.size()));
  }
  for (const RegisterClass& each : function.classes) {
    std::vector<Place>& list = lists_.emplace_back();
    std::vector<Use>& uses = uses_.emplace_back(count());
    for (const uint16_t number : each.places) {
      list.push_back(start_of(each.file) + number);
      uses[list.back()] = list.size() + each.special_count > each.places.size() ? Use::special : Use::ordinary;
    }
  }
}

std::span<const Place> Places::of(Reg reg, bool special) const {
  const std::span<const Place> all = lists_[function_[reg].register_class];
  return special ? all.last(function_.class_of(reg).special_count) : all;
}

bool Places::allows(Reg reg, Place place, bool special) const {
  return place < count() && uses_[function_[reg].register_class][place] >= (special ? Use::special : Use::ordinary);
}

std::optional<Place> Places::spare(Reg reg) const {
  const std::optional<uint16_t> number = function_.file_of(reg).spare;
  return number ? std::optional(start_of(function_.class_of(reg).file) + *number) : std::nullopt;
}

Operand Places::placed(Operand operand, Place place) const {
  operand.number = static_cast<uint16_t>(place - start_of(function_.class_of(operand.reg).file) + operand.part);
  return operand;
}

Instruction Places::spill(Reg reg, Place from) const {
  return Instruction{.kind = Kind::spill}.add(placed(use(reg), from));
}

Instruction Places::reload(Reg reg, Place to) const {
  return Instruction{.kind = Kind::reload}.add(placed(definition(reg), to));
}

Instruction Places::move(Reg reg, Place to, Place from, uint32_t count) const {
  return Instruction{.kind = Kind::move}
      .add(placed(definition(reg), to))
      .add(placed(use(reg), from))
      .add(literal(count));
}

}  // namespace tachylite::machine
