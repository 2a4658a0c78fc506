#pragma once

#include <array>
#include <atomic>

#include "icd/capabilities.h"
#include "icd/instance.h"

namespace tachylite::runtime {
struct Target;
}

namespace tachylite::icd {

inline constexpr uint32_t kApiVersion = VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION);

/// What each queue family can do.
inline constexpr std::array<VkQueueFlags, 3> kQueueFamilies = {
    VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
    VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
    VK_QUEUE_TRANSFER_BIT,
};
inline constexpr uint32_t kQueuesPerFamily = 2;

/// There is one memory type, and it has every useful property.
inline constexpr uint32_t kMemoryTypeBits = 1;

class PhysicalDevice : public Object {
 public:
  PhysicalDevice(Instance& instance, const runtime::Target& target);

  Instance& instance() const { return instance_; }
  const runtime::Target& target() const { return target_; }
  const Features& features() const { return features_; }
  const Properties& properties() const { return properties_; }
  uint64_t heap_bytes() const { return heap_bytes_; }
  /// By the VkDeviceMemory of all its devices.
  std::atomic<uint64_t>& used_bytes() { return used_bytes_; }

 private:
  Instance& instance_;
  const runtime::Target& target_;
  uint64_t heap_bytes_;
  std::atomic<uint64_t> used_bytes_ = 0;
  Features features_;
  Properties properties_;
};

}  // namespace tachylite::icd
