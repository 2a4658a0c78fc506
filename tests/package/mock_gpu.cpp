// A driver that only claims to have an integrated GPU, to see where the loader lists ours beside it.
#define VK_NO_PROTOTYPES
#include <vulkan/vk_icd.h>

#include <string_view>

namespace {

/// The loader keeps a pointer in the first word of each.
uintptr_t instance_object = ICD_LOADER_MAGIC;
uintptr_t gpu_object = ICD_LOADER_MAGIC;

VkResult create_instance(const VkInstanceCreateInfo*, const VkAllocationCallbacks*, VkInstance* out) {
  *out = reinterpret_cast<VkInstance>(&instance_object);
  return VK_SUCCESS;
}

VkResult list_gpus(VkInstance, uint32_t* count, VkPhysicalDevice* out) {
  *count = 1;
  if (out != nullptr) *out = reinterpret_cast<VkPhysicalDevice>(&gpu_object);
  return VK_SUCCESS;
}

VkResult list_instance_extensions(const char*, uint32_t* count, VkExtensionProperties* out) {
  *count = 1;
  if (out != nullptr) *out = {VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME, 1};
  return VK_SUCCESS;
}

VkResult list_device_extensions(VkPhysicalDevice, const char*, uint32_t* count, VkExtensionProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

void get_properties(VkPhysicalDevice, VkPhysicalDeviceProperties* out) {
  *out = {VK_API_VERSION_1_0, 1, 1, 1, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, "Mock GPU"};
}

void do_nothing() {}

template <typename Function>
PFN_vkVoidFunction erased(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance,
                                                                                               const char* command) {
  const std::string_view name = command;
  if (name == "vkCreateInstance") return erased(create_instance);
  if (name == "vkEnumeratePhysicalDevices") return erased(list_gpus);
  if (name == "vkEnumerateInstanceExtensionProperties") return erased(list_instance_extensions);
  if (name == "vkEnumerateDeviceExtensionProperties") return erased(list_device_extensions);
  if (name == "vkGetPhysicalDeviceProperties") return erased(get_properties);
  // The loader insists on all of Vulkan 1.0's commands, and would call these if they were there.
  const bool is_later = name.starts_with("vk_icd") || name.ends_with("Version") || name.ends_with("Groups") ||
                        name.ends_with("KHR") || name.ends_with("EXT") || name.ends_with("2");
  return is_later ? nullptr : do_nothing;
}
