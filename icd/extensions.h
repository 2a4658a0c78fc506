#pragma once

#include <vulkan/vulkan_core.h>

#include <bitset>
#include <iterator>
#include <span>

#include "icd/extension_table.h"

namespace tachylite::icd {

/// The extensions that an instance or a device has enabled.
class ExtensionSet {
 public:
  bool has(Extension extension) const { return bits_[static_cast<size_t>(extension)]; }
  /// Throws VK_ERROR_EXTENSION_NOT_PRESENT for a name that is not one of the instance's, or the device's, extensions.
  void enable(std::span<const char* const> names, bool for_instance);

 private:
  std::bitset<std::size(kExtensions)> bits_;
};

}  // namespace tachylite::icd
