#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "icd/physical_device.h"
#include "runtime/heap.h"
#include "runtime/queue/sync.h"

namespace tachylite::icd {

/// VK_SUCCESS, `not_yet` or VK_ERROR_DEVICE_LOST.
VkResult to_result(runtime::WaitResult result, VkResult not_yet = VK_TIMEOUT);

class Device : public Object {
 public:
  Device(PhysicalDevice& physical_device, const VkDeviceCreateInfo& info, const Allocator& allocator);
  ~Device();

  PhysicalDevice& physical_device() const { return physical_device_; }
  const Allocator& allocator() const { return allocator_; }
  /// The instance's too.
  const ExtensionSet& extensions() const { return extensions_; }
  runtime::Device& runtime() const { return *runtime_; }
  runtime::Synchronizer& synchronizer() { return synchronizer_; }
  const std::vector<std::unique_ptr<Queue>>& queues() const { return queues_; }

  /// Both throw VK_ERROR_OUT_OF_DEVICE_MEMORY.
  runtime::Heap::Block allocate(uint64_t size_bytes);
  runtime::Heap::Block allocate_descriptors(uint64_t size_bytes);

  /// The address of zeros, which stand in for a descriptor set that is not bound.
  uint64_t null_set() const { return null_set_; }
  void grow_null_set(uint64_t size_bytes);

  std::mutex& private_data_mutex() { return private_data_mutex_; }
  uint64_t next_private_data_id() { return ++private_data_ids_; }
  /// Messages number pipelines from 1, in the order of their creation.
  uint64_t next_pipeline_serial() { return ++pipeline_serials_; }

 private:
  PhysicalDevice& physical_device_;
  Allocator allocator_;
  ExtensionSet extensions_;
  std::unique_ptr<runtime::Device> runtime_;
  runtime::Synchronizer synchronizer_;
  /// Shaders trust the addresses in descriptors, so these lie where no physical pointer can overwrite them.
  runtime::Heap descriptor_heap_{runtime::Heap::default_size_bytes() / 4};
  std::mutex null_set_mutex_;
  /// The last is the largest. The others may still be in use by a queue.
  std::vector<runtime::Heap::Block> null_sets_;
  std::atomic<uint64_t> null_set_ = 0;
  std::mutex private_data_mutex_;
  std::atomic<uint64_t> private_data_ids_ = 0;
  std::atomic<uint64_t> pipeline_serials_ = 0;
  std::vector<std::unique_ptr<Queue>> queues_;
};

}  // namespace tachylite::icd
