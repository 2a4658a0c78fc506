#pragma once

#include <volk.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tachylite::support {

/// A Vulkan call that did not succeed.
class VulkanError : public std::runtime_error {
 public:
  VulkanError(VkResult result, const std::string& what);
  VkResult result() const { return result_; }

 private:
  VkResult result_;
};

/// Throws VulkanError unless the result is VK_SUCCESS.
void check(VkResult result, const char* call);

/// Owns one object of a device, and converts to its handle.
template <class Handle>
class Owned {
 public:
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(VkDevice device, Handle handle, Destroy destroy) : device_(device), handle_(handle), destroy_(destroy) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (handle_) destroy_(device_, handle_, nullptr);
  }

  operator Handle() const { return handle_; }
  const Handle* address() const { return &handle_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Handle handle_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
};

/// The core features. `sType` and `pNext` are filled in where they are needed.
struct Features {
  VkPhysicalDeviceFeatures v10{};
  VkPhysicalDeviceVulkan11Features v11{};
  VkPhysicalDeviceVulkan12Features v12{};
  VkPhysicalDeviceVulkan13Features v13{};
};

struct DeviceOptions {
  bool validate = false;               ///< Turns on the Khronos validation layer; see Device::take_messages.
  bool all_features = false;           ///< Enables every supported core feature but the two for robust access.
  Features features{};                 ///< Dynamic rendering, synchronization2 and maintenance4 are always on.
  void* extension_features = nullptr;  ///< A chain of further feature structures.
  std::vector<const char*> extensions{};
  std::vector<const char*> instance_extensions{};
  bool ray_tracing = false;  ///< Enables acceleration structures, ray queries and ray pipelines.
};

struct Queue {
  VkQueue handle = VK_NULL_HANDLE;
  uint32_t family = 0;
  VkQueueFlags flags = 0;
};

/// A Vulkan 1.3 instance, and its first physical device opened with one queue of each family. Converts to VkDevice.
/// volk's global entry points are the loader's trampolines, so several devices may live at once.
class Device {
 public:
  explicit Device(const DeviceOptions& options = {});
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  operator VkDevice() const;
  VkInstance instance() const;
  VkPhysicalDevice physical() const;
  const VkPhysicalDeviceProperties& properties() const;
  /// The device's name, then the driver's name and version.
  std::string description() const;
  const Features& supported() const;

  /// The first queue that does graphics and compute.
  const Queue& queue() const;
  /// One for each family, indexed by family.
  const std::vector<Queue>& queues() const;

  /// Hands over the warnings and errors that the validation layer has reported since the last call.
  std::vector<std::string> take_messages() const;

  Owned<VkDeviceMemory> allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags properties,
                                 VkMemoryAllocateFlags flags = 0) const;

  /// Makes any object whose vkCreate function has the usual form: `create(vkCreateFence, vkDestroyFence, {...})`.
  template <class Info, class Handle>
  Owned<Handle> create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                       typename Owned<Handle>::Destroy destroy, const Info& info) const {
    Handle handle = VK_NULL_HANDLE;
    check(make(*this, &info, nullptr, &handle), "creating an object");
    return {*this, handle, destroy};
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tachylite::support
