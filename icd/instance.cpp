#include "icd/instance.h"

#include "base/log.h"
#include "icd/entry_points.h"
#include "icd/physical_device.h"
#include "icd/structures.h"
#include "runtime/device.h"

namespace tachylite::icd {

Instance::Instance(const VkInstanceCreateInfo& info, const Allocator& allocator)
    : allocator_(allocator), settings_(read_settings()) {
  if (info.pApplicationInfo != nullptr) {
    const uint32_t wanted = info.pApplicationInfo->apiVersion;
    api_version_ =
        std::max(api_version_, VK_MAKE_API_VERSION(0, VK_API_VERSION_MAJOR(wanted), VK_API_VERSION_MINOR(wanted), 0));
  }
  extensions_.enable({info.ppEnabledExtensionNames, info.enabledExtensionCount}, true);
  if (settings_.debug.help) write_to_log(describe_settings());
  for (const std::string& name : settings_.targets) {
    physical_devices_.push_back(std::make_unique<PhysicalDevice>(*this, runtime::find_target(name)));
  }
}

Instance::~Instance() = default;

VkResult api::EnumerateInstanceVersion(uint32_t* version) {
  *version = kApiVersion;
  return VK_SUCCESS;
}

VkResult api::CreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                             VkInstance* out) {
  const Allocator allocator = Allocator().overridden_by(callbacks);
  *out = to_handle(allocator.create<Instance>(VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE, *info, allocator));
  return VK_SUCCESS;
}

void api::DestroyInstance(Instance* instance, const VkAllocationCallbacks* callbacks) {
  if (instance != nullptr) destroy_object(*instance, callbacks, instance);
}

VkResult api::EnumeratePhysicalDevices(Instance& instance, uint32_t* count, VkPhysicalDevice* out) {
  return enumerate(instance.physical_devices(), count, out,
                   [](VkPhysicalDevice& handle, const auto& device) { handle = to_handle(device.get()); });
}

VkResult api::EnumeratePhysicalDeviceGroups(Instance& instance, uint32_t* count, VkPhysicalDeviceGroupProperties* out) {
  return enumerate(instance.physical_devices(), count, out,
                   [](VkPhysicalDeviceGroupProperties& group, const auto& device) {
                     group = {group.sType, group.pNext, 1, {to_handle(device.get())}, VK_FALSE};
                   });
}

}  // namespace tachylite::icd
