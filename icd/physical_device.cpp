#include "icd/physical_device.h"

#include "icd/entry_points.h"
#include "icd/features.h"
#include "icd/limits.h"
#include "icd/structures.h"
#include "runtime/heap.h"

namespace tachylite::icd {
namespace {

template <typename Capabilities>
void fill_chain(const Capabilities& capabilities, void* chain) {
  for (auto* item = static_cast<VkBaseOutStructure*>(chain); item != nullptr; item = item->pNext) {
    fill(capabilities, *item);
  }
}

/// VkPhysicalDeviceVertexAttributeDivisorPropertiesKHR, which is newer than the headers.
struct DivisorProperties {
  static constexpr auto kType = static_cast<VkStructureType>(1000525000);

  VkBaseOutStructure header;
  uint32_t max_divisor;
  VkBool32 supports_first_instance;
};

void fill_divisor_properties(const Properties& properties, void* chain) {
  for (auto* item = static_cast<VkBaseOutStructure*>(chain); item != nullptr; item = item->pNext) {
    if (item->sType != DivisorProperties::kType) continue;
    *reinterpret_cast<DivisorProperties*>(item) = {*item, properties.maxVertexAttribDivisor, VK_TRUE};
  }
}

VkQueueFamilyProperties describe_queue_family(VkQueueFlags flags) {
  return {.queueFlags = flags,
          .queueCount = kQueuesPerFamily,
          .timestampValidBits = 64,
          .minImageTransferGranularity = {1, 1, 1}};
}

}  // namespace

PhysicalDevice::PhysicalDevice(Instance& instance, const runtime::Target& target)
    : instance_(instance),
      target_(target),
      heap_bytes_(runtime::Heap::default_size_bytes()),
      features_(supported_features()),
      properties_(device_properties(target, instance.settings(), heap_bytes_)) {}

void api::GetPhysicalDeviceFeatures(PhysicalDevice& device, VkPhysicalDeviceFeatures* out) { *out = device.features(); }

void api::GetPhysicalDeviceFeatures2(PhysicalDevice& device, VkPhysicalDeviceFeatures2* out) {
  out->features = device.features();
  fill_chain(device.features(), out->pNext);
}

void api::GetPhysicalDeviceProperties(PhysicalDevice& device, VkPhysicalDeviceProperties* out) {
  *out = device.properties();
}

void api::GetPhysicalDeviceProperties2(PhysicalDevice& device, VkPhysicalDeviceProperties2* out) {
  out->properties = device.properties();
  fill_chain(device.properties(), out->pNext);
  fill_divisor_properties(device.properties(), out->pNext);
}

void api::GetPhysicalDeviceQueueFamilyProperties(PhysicalDevice&, uint32_t* count, VkQueueFamilyProperties* out) {
  enumerate(kQueueFamilies, count, out,
            [](VkQueueFamilyProperties& family, VkQueueFlags flags) { family = describe_queue_family(flags); });
}

void api::GetPhysicalDeviceQueueFamilyProperties2(PhysicalDevice&, uint32_t* count, VkQueueFamilyProperties2* out) {
  enumerate(kQueueFamilies, count, out, [](VkQueueFamilyProperties2& family, VkQueueFlags flags) {
    family.queueFamilyProperties = describe_queue_family(flags);
  });
}

void api::GetPhysicalDeviceMemoryProperties(PhysicalDevice& device, VkPhysicalDeviceMemoryProperties* out) {
  constexpr VkMemoryPropertyFlags kFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  *out = {.memoryTypeCount = 1,
          .memoryTypes = {{kFlags, 0}},
          .memoryHeapCount = 1,
          .memoryHeaps = {{device.heap_bytes(), VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

void api::GetPhysicalDeviceMemoryProperties2(PhysicalDevice& device, VkPhysicalDeviceMemoryProperties2* out) {
  GetPhysicalDeviceMemoryProperties(device, &out->memoryProperties);
  if (auto* budget = find_in_chain<VkPhysicalDeviceMemoryBudgetPropertiesEXT>(out->pNext)) {
    const uint64_t used_bytes = device.used_bytes();
    const uint64_t room_bytes =
        std::clamp<uint64_t>(used_bytes + runtime::Heap::available_bytes(), 1, device.heap_bytes());
    *budget = {budget->sType, budget->pNext, {room_bytes}, {used_bytes}};
  }
}

VkResult api::GetPhysicalDeviceToolProperties(PhysicalDevice&, uint32_t* count, VkPhysicalDeviceToolProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

}  // namespace tachylite::icd
