// All that the shared library exports.
#include "icd/proc_address.h"

#define TL_EXPORT extern "C" __attribute__((visibility("default"))) VKAPI_ATTR

TL_EXPORT VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  return tachylite::icd::negotiate_loader_interface(version);
}

TL_EXPORT PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return tachylite::icd::loader_proc_address(instance, name);
}

TL_EXPORT PFN_vkVoidFunction VKAPI_CALL vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char* name) {
  return tachylite::icd::physical_device_proc_address(instance, name);
}
