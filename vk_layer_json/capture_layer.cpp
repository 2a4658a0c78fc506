// VK_LAYER_TACHYLITE_capture: passes every call on unchanged, and shows a Recorder those that make pipelines.
#include <vulkan/vk_layer.h>

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "base/log.h"
#include "vk_layer_json/recorder.h"

namespace tachylite::capture {
namespace {

struct Instance {
  VkInstance handle;
  PFN_vkGetInstanceProcAddr find;
  /// Once the instance is made, the loader answers `find` with the top of the chain.
  PFN_vkDestroyInstance destroy = nullptr;
};

struct Device {
  VkDevice handle = VK_NULL_HANDLE;
  PFN_vkGetDeviceProcAddr find = nullptr;
  Recorder recorder;
  std::atomic<bool> has_complained = false;

  /// A capture that fails must not fail the program.
  template <typename Record>
  void record(Record record) noexcept {
    try {
      record(recorder);
    } catch (const std::exception& error) {
      if (!has_complained.exchange(true)) log_message("the capture is incomplete: {}", error.what());
    }
  }
};

/// A layer's functions are given only handles, so this is the one thing that it must keep for the process. An object
/// and its children share the loader's dispatch table, whose address is their first word.
template <typename T>
class Registry {
 public:
  static void add(const void* handle, std::unique_ptr<T> object) {
    const std::lock_guard lock(all().mutex_);
    all().objects_[key_of(handle)] = std::move(object);
  }
  static T& find(const void* handle) {
    const std::lock_guard lock(all().mutex_);
    return *all().objects_[key_of(handle)];
  }
  static std::unique_ptr<T> take(const void* handle) {
    const std::lock_guard lock(all().mutex_);
    return std::move(all().objects_.extract(key_of(handle)).mapped());
  }

 private:
  static const void* key_of(const void* handle) { return *static_cast<const void* const*>(handle); }

  // It is never destroyed, as programs destroy devices from their own static destructors.
  static Registry& all() {
    static auto* const registry = new Registry;
    return *registry;
  }

  std::mutex mutex_;
  std::map<const void*, std::unique_ptr<T>> objects_;
};

/// The same function in the next layer or the driver.
#define TL_NEXT(owner, name) reinterpret_cast<PFN_##name>((owner).find((owner).handle, #name))

/// Gives this layer's link, and leaves the next one's for it.
template <typename LayerInfo>
auto take_link(const void* chain, VkStructureType type) {
  const auto* item = static_cast<const VkBaseInStructure*>(chain);
  while (item->sType != type || reinterpret_cast<const LayerInfo*>(item)->function != VK_LAYER_LINK_INFO)
    item = item->pNext;
  auto* info = const_cast<LayerInfo*>(reinterpret_cast<const LayerInfo*>(item));
  auto* link = info->u.pLayerInfo;
  info->u.pLayerInfo = link->pNext;
  return link;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                         VkInstance* out) noexcept try {
  const auto* link = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  auto instance = std::make_unique<Instance>(Instance{VK_NULL_HANDLE, link->pfnNextGetInstanceProcAddr});
  const VkResult result = TL_NEXT(*instance, vkCreateInstance)(info, callbacks, out);
  if (result != VK_SUCCESS) return result;
  instance->handle = *out;
  instance->destroy = TL_NEXT(*instance, vkDestroyInstance);
  Registry<Instance>::add(*out, std::move(instance));
  return result;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_instance(VkInstance instance, const VkAllocationCallbacks* callbacks) noexcept {
  if (instance == VK_NULL_HANDLE) return;
  const std::unique_ptr<Instance> state = Registry<Instance>::take(instance);
  state->destroy(instance, callbacks);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* callbacks, VkDevice* out) noexcept try {
  const auto* link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  auto device = std::make_unique<Device>();
  device->find = link->pfnNextGetDeviceProcAddr;
  const Instance next{Registry<Instance>::find(physical).handle, link->pfnNextGetInstanceProcAddr};
  const VkResult result = TL_NEXT(next, vkCreateDevice)(physical, info, callbacks, out);
  if (result != VK_SUCCESS) return result;
  device->handle = *out;
  Registry<Device>::add(*out, std::move(device));
  return result;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* callbacks) noexcept {
  if (device == VK_NULL_HANDLE) return;
  const std::unique_ptr<Device> state = Registry<Device>::take(device);
  TL_NEXT(*state, vkDestroyDevice)(device, callbacks);
}

/// A function's name, as a template's argument.
template <size_t kSize>
struct Name {
  constexpr Name(const char (&given)[kSize]) {
    for (size_t index = 0; index < kSize; ++index) text[index] = given[index];
  }
  char text[kSize]{};
};

template <Name kName, typename Info, typename Handle>
VkResult create_object(VkDevice handle, const Info* info, const VkAllocationCallbacks* callbacks,
                       Handle* out) noexcept {
  Device& device = Registry<Device>::find(handle);
  const auto next = reinterpret_cast<VkResult (*)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*)>(
      device.find(handle, kName.text));
  const VkResult result = next(handle, info, callbacks, out);
  if (result == VK_SUCCESS) device.record([&](Recorder& recorder) { recorder.add(*info, *out); });
  return result;
}

template <Name kName, typename Info, typename... Handles>
struct Pipelines {
  static VkResult create(VkDevice handle, Handles... handles, uint32_t count, const Info* infos,
                         const VkAllocationCallbacks* callbacks, VkPipeline* out) noexcept {
    Device& device = Registry<Device>::find(handle);
    for (uint32_t index = 0; index < count; ++index)
      device.record([&](Recorder& recorder) { recorder.save(infos[index]); });
    return reinterpret_cast<decltype(&create)>(device.find(handle, kName.text))(handle, handles..., count, infos,
                                                                                callbacks, out);
  }
};

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char* name) noexcept;
PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) noexcept;

/// Null for one that passes through.
PFN_vkVoidFunction find_device_function(std::string_view name) {
#define TL_OWN(api, ...) \
  if (name == #api) return reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##api>(__VA_ARGS__));
#define TL_OBJECT(api) TL_OWN(api, create_object<#api>)
#define TL_PIPELINES(api, ...) TL_OWN(api, Pipelines<#api, __VA_ARGS__>::create)
  TL_OWN(vkGetDeviceProcAddr, find_for_device)
  TL_OWN(vkDestroyDevice, destroy_device)
  TL_OBJECT(vkCreateShaderModule)
  TL_OBJECT(vkCreateDescriptorSetLayout)
  TL_OBJECT(vkCreatePipelineLayout)
  TL_PIPELINES(vkCreateComputePipelines, VkComputePipelineCreateInfo, VkPipelineCache)
  TL_PIPELINES(vkCreateGraphicsPipelines, VkGraphicsPipelineCreateInfo, VkPipelineCache)
  TL_PIPELINES(vkCreateRayTracingPipelinesKHR, VkRayTracingPipelineCreateInfoKHR, VkDeferredOperationKHR,
               VkPipelineCache)
  return nullptr;
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) noexcept {
  const PFN_vkVoidFunction next = Registry<Device>::find(device).find(device, name);
  const PFN_vkVoidFunction own = find_device_function(name);
  return next != nullptr && own != nullptr ? own : next;
}

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char* text) noexcept {
  const std::string_view name = text;
  TL_OWN(vkGetInstanceProcAddr, find_for_instance)
  TL_OWN(vkCreateInstance, create_instance)
  TL_OWN(vkDestroyInstance, destroy_instance)
  TL_OWN(vkCreateDevice, create_device)
  if (instance == VK_NULL_HANDLE) return nullptr;
  const PFN_vkVoidFunction next = Registry<Instance>::find(instance).find(instance, text);
  const PFN_vkVoidFunction own = find_device_function(name);
  return next != nullptr && own != nullptr ? own : next;
}

}  // namespace
}  // namespace tachylite::capture

extern "C" __attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* interface) {
  constexpr uint32_t kInterfaceVersion = 2;
  if (interface->loaderLayerInterfaceVersion < kInterfaceVersion) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = kInterfaceVersion;
  interface->pfnGetInstanceProcAddr = tachylite::capture::find_for_instance;
  interface->pfnGetDeviceProcAddr = tachylite::capture::find_for_device;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
