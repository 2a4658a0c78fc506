// Sets whose last binding has a variable count. Loads are moved out of the branches that guard them, so an index must
// be clamped to what such a set really holds, which is at least one element.
#pragma once

#include "hw/abi/resources.h"

namespace tachylite::abi {

/// The set starts with the u32 index of that binding's last element, and its first binding lies this far in.
inline constexpr uint32_t kVariableCountHeaderBytes = 16;

inline bool has_variable_count(const std::vector<BindingLayout>& set, const BindingLayout& binding) {
  return &binding == &set.back() && set.front().offset_bytes == kVariableCountHeaderBytes;
}

}  // namespace tachylite::abi
