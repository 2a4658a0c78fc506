// Vulkan's conventions for passing data: pNext chains, counted arrays and two-call enumeration.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>

#include "icd/structure_types.h"

namespace tachylite::icd {

/// The structure of type T in a pNext chain, or null.
template <typename T>
const T* find_in_chain(const void* chain) {
  for (const auto* item = static_cast<const VkBaseInStructure*>(chain); item != nullptr; item = item->pNext) {
    if (item->sType == StructureType<T>::kValue) return reinterpret_cast<const T*>(item);
  }
  return nullptr;
}

template <typename T>
T* find_in_chain(void* chain) {
  return const_cast<T*>(find_in_chain<T>(static_cast<const void*>(chain)));
}

/// Answers a query that is called once for the count and again for the items. `assign(out, item)` writes one.
template <typename Items, typename Out, typename Assign>
VkResult enumerate(const Items& items, uint32_t* count, Out* out, Assign assign) {
  const auto available = static_cast<uint32_t>(std::size(items));
  *count = out == nullptr ? available : std::min(*count, available);
  if (out == nullptr) return VK_SUCCESS;
  for (uint32_t index = 0; index < *count; ++index) assign(out[index], std::begin(items)[index]);
  return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

template <typename Items, typename Out>
VkResult enumerate(const Items& items, uint32_t* count, Out* out) {
  return enumerate(items, count, out, [](Out& target, const Out& item) { target = item; });
}

template <size_t kSize>
void copy_text(char (&target)[kSize], std::string_view text) {
  target[text.copy(target, kSize - 1)] = '\0';
}

}  // namespace tachylite::icd
