#include "samples/support/device.h"

#include <mutex>
#include <optional>
#include <utility>

namespace tachylite::support {
namespace {

std::string result_name(VkResult result) {
#define TL_NAME(name) \
  case name: return #name
  switch (result) {
    TL_NAME(VK_NOT_READY);
    TL_NAME(VK_TIMEOUT);
    TL_NAME(VK_INCOMPLETE);
    TL_NAME(VK_ERROR_OUT_OF_HOST_MEMORY);
    TL_NAME(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    TL_NAME(VK_ERROR_INITIALIZATION_FAILED);
    TL_NAME(VK_ERROR_DEVICE_LOST);
    TL_NAME(VK_ERROR_MEMORY_MAP_FAILED);
    TL_NAME(VK_ERROR_LAYER_NOT_PRESENT);
    TL_NAME(VK_ERROR_EXTENSION_NOT_PRESENT);
    TL_NAME(VK_ERROR_FEATURE_NOT_PRESENT);
    TL_NAME(VK_ERROR_INCOMPATIBLE_DRIVER);
    TL_NAME(VK_ERROR_FORMAT_NOT_SUPPORTED);
    TL_NAME(VK_ERROR_OUT_OF_POOL_MEMORY);
    TL_NAME(VK_ERROR_UNKNOWN);
    default: return "VkResult " + std::to_string(result);
  }
#undef TL_NAME
}

/// Links the structures of `features` in front of `rest`, and returns the first.
void* link(Features& features, void* rest) {
  features.v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
  features.v11.pNext = &features.v12;
  features.v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
  features.v12.pNext = &features.v13;
  features.v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
  features.v13.pNext = rest;
  return &features.v11;
}

Features enabled_features(const DeviceOptions& options, const Features& supported) {
  Features enabled = options.all_features ? supported : options.features;
  enabled.v10.robustBufferAccess = options.features.v10.robustBufferAccess;
  enabled.v13.robustImageAccess = options.features.v13.robustImageAccess;
  enabled.v13.dynamicRendering = VK_TRUE;
  enabled.v13.synchronization2 = VK_TRUE;
  enabled.v13.maintenance4 = VK_TRUE;
  if (options.ray_tracing) enabled.v12.bufferDeviceAddress = VK_TRUE;
  return enabled;
}

/// All of the device's features for acceleration structures, ray queries and ray pipelines, in front of a chain.
struct RayFeatures {
  RayFeatures(VkPhysicalDevice physical, void* rest) {
    VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &structures};
    vkGetPhysicalDeviceFeatures2(physical, &all);
    if (!structures.accelerationStructure) throw VulkanError(VK_ERROR_EXTENSION_NOT_PRESENT, "no ray tracing");
    if (queries.rayQuery) extensions.push_back(VK_KHR_RAY_QUERY_EXTENSION_NAME);
    if (pipelines.rayTracingPipeline) extensions.push_back(VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME);
    pipelines.pNext = rest;
  }

  VkPhysicalDeviceRayTracingPipelineFeaturesKHR pipelines{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR};
  VkPhysicalDeviceRayQueryFeaturesKHR queries{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, &pipelines};
  VkPhysicalDeviceAccelerationStructureFeaturesKHR structures{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, &queries};
  std::vector<const char*> extensions{VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                                      VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME};
};

// The validation layer is not built with the sanitizers, which report its leaks and cannot see all its locking.
#ifdef TACHYLITE_SANITIZED
constexpr bool kMayValidate = false;
#else
constexpr bool kMayValidate = true;
#endif

}  // namespace

VulkanError::VulkanError(VkResult result, const std::string& what)
    : std::runtime_error(what + ": " + result_name(result)), result_(result) {}

void check(VkResult result, const char* call) {
  if (result != VK_SUCCESS) throw VulkanError(result, call);
}

struct Device::State {
  ~State() {
    if (device) {
      vkDeviceWaitIdle(device);
      vkDestroyDevice(device, nullptr);
    }
    if (messenger) destroy_messenger(instance, messenger, nullptr);
    if (instance) vkDestroyInstance(instance, nullptr);
  }

  static VkBool32 collect(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                          const VkDebugUtilsMessengerCallbackDataEXT* data, void* self) {
    State& state = *static_cast<State*>(self);
    const std::scoped_lock lock(state.mutex);
    state.messages.emplace_back(data->pMessage);
    return VK_FALSE;
  }

  void create_instance(const DeviceOptions& options) {
    check(volkInitialize(), "cannot open the Vulkan loader, libvulkan.so.1");
    std::vector<const char*> extensions = options.instance_extensions;
    if (options.validate) extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    const char* const layer = "VK_LAYER_KHRONOS_validation";
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = options.validate && kMayValidate ? 1u : 0u,
                                    .ppEnabledLayerNames = &layer,
                                    .enabledExtensionCount = uint32_t(extensions.size()),
                                    .ppEnabledExtensionNames = extensions.data()};
    const VkResult result = vkCreateInstance(&info, nullptr, &instance);
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
      throw VulkanError(result, "the Khronos validation layer is not installed");
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
      throw VulkanError(result,
                        "no Vulkan driver could be loaded or would start (VK_DRIVER_FILES names a driver's manifest)");
    }
    check(result, "vkCreateInstance");
    volkLoadInstance(instance);
    if (!options.validate) return;

    const VkDebugUtilsMessengerCreateInfoEXT messenger_info{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = collect,
        .pUserData = this};
    check(vkCreateDebugUtilsMessengerEXT(instance, &messenger_info, nullptr, &messenger),
          "vkCreateDebugUtilsMessengerEXT");
    destroy_messenger = vkDestroyDebugUtilsMessengerEXT;
  }

  void choose_physical_device() {
    uint32_t count = 1;
    const VkResult result = vkEnumeratePhysicalDevices(instance, &count, &physical);
    if (result < 0 || count == 0) throw VulkanError(VK_ERROR_INITIALIZATION_FAILED, "there is no Vulkan device");
    vkGetPhysicalDeviceProperties(physical, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_3) {
      throw VulkanError(VK_ERROR_INCOMPATIBLE_DRIVER, std::string(properties.deviceName) + " lacks Vulkan 1.3");
    }
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, link(supported, nullptr)};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    supported.v10 = features.features;
  }

  void create_device(const DeviceOptions& options) {
    uint32_t count = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    const float priority = 1;
    std::vector<VkDeviceQueueCreateInfo> queue_infos(count);
    for (uint32_t family = 0; family < count; ++family) {
      queue_infos[family] = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    }

    Features enabled = enabled_features(options, supported);
    std::vector<const char*> extensions = options.extensions;
    std::optional<RayFeatures> rays;
    if (options.ray_tracing) {
      rays.emplace(physical, options.extension_features);
      extensions.insert(extensions.end(), rays->extensions.begin(), rays->extensions.end());
    }
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = link(enabled, rays ? &rays->structures : options.extension_features),
                                  .queueCreateInfoCount = count,
                                  .pQueueCreateInfos = queue_infos.data(),
                                  .enabledExtensionCount = uint32_t(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data(),
                                  .pEnabledFeatures = &enabled.v10};
    check(vkCreateDevice(physical, &info, nullptr, &device), "vkCreateDevice");
    queues.resize(count);
    for (uint32_t family = 0; family < count; ++family) {
      queues[family] = {.family = family, .flags = families[family].queueFlags};
      vkGetDeviceQueue(device, family, 0, &queues[family].handle);
    }
  }

  VkInstance instance = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  // Kept because a later instance without the extension clears volk's pointer.
  PFN_vkDestroyDebugUtilsMessengerEXT destroy_messenger = nullptr;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  Features supported;
  std::vector<Queue> queues;
  std::mutex mutex;
  std::vector<std::string> messages;
};

Device::Device(const DeviceOptions& options) : state_(std::make_unique<State>()) {
  state_->create_instance(options);
  state_->choose_physical_device();
  state_->create_device(options);
}

Device::~Device() = default;

Device::operator VkDevice() const { return state_->device; }
VkInstance Device::instance() const { return state_->instance; }
VkPhysicalDevice Device::physical() const { return state_->physical; }
const VkPhysicalDeviceProperties& Device::properties() const { return state_->properties; }
const Features& Device::supported() const { return state_->supported; }
const std::vector<Queue>& Device::queues() const { return state_->queues; }

std::string Device::description() const {
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
  vkGetPhysicalDeviceProperties2(physical(), &all);
  const std::string name = driver.driverName;
  const std::string version = driver.driverInfo;
  const std::string both = version.starts_with(name) ? version : version.empty() ? name : name + " " + version;
  return std::string(properties().deviceName) + ", " + both;
}

const Queue& Device::queue() const {
  constexpr VkQueueFlags kWanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  for (const Queue& queue : queues()) {
    if ((queue.flags & kWanted) == kWanted) return queue;
  }
  throw VulkanError(VK_ERROR_FEATURE_NOT_PRESENT, "no queue does both graphics and compute");
}

std::vector<std::string> Device::take_messages() const {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->messages, {});
}

Owned<VkDeviceMemory> Device::allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags properties,
                                       VkMemoryAllocateFlags flags) const {
  for (uint32_t type = 0; type < state_->memory.memoryTypeCount; ++type) {
    if (!(requirements.memoryTypeBits >> type & 1)) continue;
    if ((state_->memory.memoryTypes[type].propertyFlags & properties) != properties) continue;
    const VkMemoryAllocateFlagsInfo flags_info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr, flags};
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, flags ? &flags_info : nullptr,
                                    requirements.size, type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    check(vkAllocateMemory(*this, &info, nullptr, &memory), "vkAllocateMemory");
    return {*this, memory, vkFreeMemory};
  }
  throw VulkanError(VK_ERROR_FEATURE_NOT_PRESENT, "no memory type suits the resource");
}

}  // namespace tachylite::support
