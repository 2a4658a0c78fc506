#include "icd/errors.h"

#include <new>
#include <system_error>

#include "base/log.h"
#include "icd/command_buffer.h"
#include "icd/device.h"
#include "icd/queue.h"

namespace tachylite::icd {

VkResult report_exception(Instance* instance, const char* command, VkResult fallback) noexcept {
  const auto report = [&](const char* message) {
    if (*message == '\0') return;
    log_message("{}: {}", command, message);
    if (instance != nullptr) instance->messengers().report_error(command, message);
  };
  try {
    throw;
  } catch (const VulkanError& error) {
    report(error.what());
    return error.result();
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::system_error& error) {
    // A thread could not be started.
    report(error.what());
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    report(error.what());
  } catch (...) {
    report("one of the application's callbacks threw an exception");
  }
  return fallback;
}

VkResult report_exception(std::nullptr_t, const char* command, VkResult fallback) noexcept {
  return report_exception(static_cast<Instance*>(nullptr), command, fallback);
}

VkResult report_exception(PhysicalDevice* physical_device, const char* command, VkResult fallback) noexcept {
  return report_exception(&physical_device->instance(), command, fallback);
}

VkResult report_exception(Device* device, const char* command, VkResult fallback) noexcept {
  return report_exception(&device->physical_device(), command, fallback);
}

VkResult report_exception(Queue* queue, const char* command, VkResult fallback) noexcept {
  return report_exception(&queue->device(), command, fallback);
}

VkResult report_exception(CommandBuffer* commands, const char* command, VkResult fallback) noexcept {
  const VkResult result = report_exception(&commands->device(), command, fallback);
  commands->record_failure(result);
  return result;
}

}  // namespace tachylite::icd
