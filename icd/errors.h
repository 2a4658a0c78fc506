// How exceptions become Vulkan results. The generated thunk of every entry point catches them all.
#pragma once

#include <cstddef>

#include "base/error.h"
#include "icd/handles.h"

namespace tachylite::icd {

/// An Error for which Vulkan has a result of its own. An empty message is not reported.
class VulkanError : public Error {
 public:
  explicit VulkanError(VkResult result, const std::string& message = {}) : Error(message), result_(result) {}
  VkResult result() const { return result_; }

 private:
  VkResult result_;
};

/// Tells the user of the exception that is being handled, and gives its result: `fallback` for a plain Error.
VkResult report_exception(std::nullptr_t, const char* command, VkResult fallback) noexcept;
VkResult report_exception(Instance* instance, const char* command, VkResult fallback) noexcept;
VkResult report_exception(PhysicalDevice* physical_device, const char* command, VkResult fallback) noexcept;
VkResult report_exception(Device* device, const char* command, VkResult fallback) noexcept;
VkResult report_exception(Queue* queue, const char* command, VkResult fallback) noexcept;
/// Also keeps the result for vkEndCommandBuffer, since recording commands return nothing.
VkResult report_exception(CommandBuffer* commands, const char* command, VkResult fallback) noexcept;

}  // namespace tachylite::icd
