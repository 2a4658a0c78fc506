#include "icd/proc_address.h"

#include <algorithm>

#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {
namespace {

/// From version 5 on, the loader checks the application's API version itself. Version 3 lets a driver own its surfaces.
constexpr uint32_t kOldestLoaderInterface = 3;
constexpr uint32_t kNewestLoaderInterface = 7;

template <typename Predicate>
PFN_vkVoidFunction find_entry_point(const char* name, Predicate is_available) {
  if (name == nullptr) return nullptr;
  for (const EntryPoint& row :
       std::ranges::equal_range(entry_points(), std::string_view(name), {}, &EntryPoint::name)) {
    if (is_available(row)) return row.function;
  }
  return nullptr;
}

std::span<const Extension> extensions_of(const EntryPoint& row) { return {row.extensions.data(), row.extension_count}; }

/// An instance offers whatever any of its devices could enable.
bool instance_offers(const Instance& instance, const EntryPoint& row) {
  if (row.level != Level::device && row.version > instance.api_version()) return false;
  return std::ranges::all_of(extensions_of(row), [&](Extension extension) {
    return !kExtensions[static_cast<size_t>(extension)].for_instance || instance.extensions().has(extension);
  });
}

}  // namespace

VkResult negotiate_loader_interface(uint32_t* version) noexcept {
  if (*version < kOldestLoaderInterface) return VK_ERROR_INCOMPATIBLE_DRIVER;
  *version = std::min(*version, kNewestLoaderInterface);
  return VK_SUCCESS;
}

PFN_vkVoidFunction loader_proc_address(VkInstance instance, const char* name) noexcept {
  const std::string_view wanted = name == nullptr ? "" : name;
  if (wanted == "vk_icdNegotiateLoaderICDInterfaceVersion") {
    return reinterpret_cast<PFN_vkVoidFunction>(negotiate_loader_interface);
  }
  if (wanted == "vk_icdGetPhysicalDeviceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(physical_device_proc_address);
  }
  return api::GetInstanceProcAddr(from_handle(instance), name);
}

PFN_vkVoidFunction physical_device_proc_address(VkInstance instance, const char* name) noexcept {
  if (instance == VK_NULL_HANDLE) return nullptr;
  return find_entry_point(name, [&](const EntryPoint& row) {
    return row.level == Level::physical_device && instance_offers(*from_handle(instance), row);
  });
}

PFN_vkVoidFunction api::GetInstanceProcAddr(Instance* instance, const char* name) {
  return find_entry_point(name, [&](const EntryPoint& row) {
    if (instance == nullptr) return row.level == Level::global || row.name == "vkGetInstanceProcAddr";
    return row.level != Level::global && instance_offers(*instance, row);
  });
}

PFN_vkVoidFunction api::GetDeviceProcAddr(Device& device, const char* name) {
  return find_entry_point(name, [&](const EntryPoint& row) {
    return row.level == Level::device && row.version <= device.physical_device().instance().api_version() &&
           std::ranges::all_of(extensions_of(row), [&](Extension item) { return device.extensions().has(item); });
  });
}

}  // namespace tachylite::icd
