#include "icd/device.h"

#include <bit>

#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/inspection.h"
#include "icd/queue.h"
#include "runtime/device.h"

namespace tachylite::icd {
namespace {

void check_features(const Features& supported, const VkDeviceCreateInfo& info) {
  const char* missing = info.pEnabledFeatures == nullptr ? nullptr : find_missing(supported, *info.pEnabledFeatures);
  for (const auto* item = static_cast<const VkBaseInStructure*>(info.pNext); item != nullptr && missing == nullptr;
       item = item->pNext) {
    missing = find_missing(supported, *item);
  }
  if (missing != nullptr) {
    throw VulkanError(VK_ERROR_FEATURE_NOT_PRESENT, fmt::format("the feature {} is not supported", missing));
  }
}

ExtensionSet enabled_extensions(const Instance& instance, const VkDeviceCreateInfo& info) {
  ExtensionSet extensions = instance.extensions();
  extensions.enable({info.ppEnabledExtensionNames, info.enabledExtensionCount}, false);
  return extensions;
}

runtime::Heap::Block allocate_in(runtime::Heap& heap, uint64_t size_bytes) {
  runtime::Heap::Block block = heap.allocate(size_bytes);
  if (!block) throw VulkanError(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  return block;
}

}  // namespace

VkResult to_result(runtime::WaitResult result, VkResult not_yet) {
  if (result == runtime::WaitResult::device_lost) return VK_ERROR_DEVICE_LOST;
  return result == runtime::WaitResult::reached ? VK_SUCCESS : not_yet;
}

Device::Device(PhysicalDevice& physical_device, const VkDeviceCreateInfo& info, const Allocator& allocator)
    : physical_device_(physical_device),
      allocator_(allocator),
      extensions_(enabled_extensions(physical_device.instance(), info)),
      runtime_(std::make_unique<runtime::Device>(physical_device.target(), physical_device.instance().settings())),
      synchronizer_(*runtime_) {
  for (const VkDeviceQueueCreateInfo& queues : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (queues.queueFamilyIndex >= kQueueFamilies.size() || queues.queueCount > kQueuesPerFamily) {
      fail("{} queues of family {} were asked for, but there are {} families of {} queues", queues.queueCount,
           queues.queueFamilyIndex, kQueueFamilies.size(), kQueuesPerFamily);
    }
    for (uint32_t index = 0; index < queues.queueCount; ++index) {
      queues_.push_back(std::make_unique<Queue>(*this, queues.queueFamilyIndex, index));
    }
  }
  grow_null_set(1);
  note_robustness(*this, info);
}

Device::~Device() = default;

runtime::Heap::Block Device::allocate(uint64_t size_bytes) { return allocate_in(runtime_->heap(), size_bytes); }

runtime::Heap::Block Device::allocate_descriptors(uint64_t size_bytes) {
  return allocate_in(descriptor_heap_, size_bytes);
}

void Device::grow_null_set(uint64_t size_bytes) {
  const std::lock_guard lock(null_set_mutex_);
  if (!null_sets_.empty() && null_sets_.back().size_bytes() >= size_bytes) return;
  runtime::Heap::Block block = allocate_descriptors(std::bit_ceil(size_bytes));
  block.zero();
  null_set_ = null_sets_.emplace_back(std::move(block)).address();
}

VkResult api::CreateDevice(PhysicalDevice& physical_device, const VkDeviceCreateInfo* info,
                           const VkAllocationCallbacks* callbacks, VkDevice* out) {
  check_features(physical_device.features(), *info);
  const Allocator allocator = physical_device.instance().allocator().overridden_by(callbacks);
  *out = to_handle(allocator.create<Device>(VK_SYSTEM_ALLOCATION_SCOPE_DEVICE, physical_device, *info, allocator));
  return VK_SUCCESS;
}

void api::DestroyDevice(Device* device, const VkAllocationCallbacks* callbacks) {
  if (device != nullptr) destroy_object(*device, callbacks, device);
}

void api::GetDeviceQueue2(Device& device, const VkDeviceQueueInfo2* info, VkQueue* out) {
  *out = VK_NULL_HANDLE;
  if (info->flags != 0) return;
  for (const auto& queue : device.queues()) {
    if (queue->family() == info->queueFamilyIndex && queue->index() == info->queueIndex) *out = to_handle(queue.get());
  }
}

void api::GetDeviceQueue(Device& device, uint32_t family, uint32_t index, VkQueue* out) {
  const VkDeviceQueueInfo2 info = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, nullptr, 0, family, index};
  GetDeviceQueue2(device, &info, out);
}

VkResult api::DeviceWaitIdle(Device& device) {
  for (const auto& queue : device.queues()) {
    if (const VkResult result = QueueWaitIdle(*queue); result != VK_SUCCESS) return result;
  }
  return VK_SUCCESS;
}

void api::GetDeviceGroupPeerMemoryFeatures(Device&, uint32_t, uint32_t, uint32_t, VkPeerMemoryFeatureFlags* out) {
  *out = VK_PEER_MEMORY_FEATURE_COPY_SRC_BIT | VK_PEER_MEMORY_FEATURE_COPY_DST_BIT |
         VK_PEER_MEMORY_FEATURE_GENERIC_SRC_BIT | VK_PEER_MEMORY_FEATURE_GENERIC_DST_BIT;
}

}  // namespace tachylite::icd
