#pragma once

#include <array>
#include <span>
#include <string_view>

#include "icd/extensions.h"

namespace tachylite::icd {

/// What an entry point's first parameter is, or belongs to.
enum class Level : uint8_t { global, instance, physical_device, device };

/// One way of enabling an entry point: this version together with these extensions.
struct EntryPoint {
  std::string_view name;
  PFN_vkVoidFunction function;
  Level level;
  uint32_t version;
  uint8_t extension_count;
  std::array<Extension, 3> extensions;
};

/// Generated, and sorted by name.
std::span<const EntryPoint> entry_points();

VKAPI_ATTR VkResult VKAPI_CALL negotiate_loader_interface(uint32_t* version) noexcept;
/// vkGetInstanceProcAddr, which for the loader also finds the two functions beside it here.
PFN_vkVoidFunction loader_proc_address(VkInstance instance, const char* name) noexcept;
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL physical_device_proc_address(VkInstance instance, const char* name) noexcept;

}  // namespace tachylite::icd
