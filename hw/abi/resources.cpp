#include "hw/abi/resources.h"

#include <algorithm>

namespace tachylite::abi {

const BindingLayout* ResourceLayout::find(uint32_t set, uint32_t binding) const {
  if (set >= sets.size()) return nullptr;
  const auto found = std::ranges::find(sets[set], binding, &BindingLayout::binding);
  return found == sets[set].end() ? nullptr : &*found;
}

}  // namespace tachylite::abi
