#include "icd/debug_utils.h"

#include "base/log.h"
#include "icd/entry_points.h"
#include "icd/instance.h"

namespace tachylite::icd {

void DebugUtilsMessenger::send(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                               const VkDebugUtilsMessengerCallbackDataEXT& data) const {
  if ((info_.messageSeverity & severity) == 0 || (info_.messageType & types) == 0) return;
  info_.pfnUserCallback(severity, types, &data, info_.pUserData);
}

void Messengers::add(const DebugUtilsMessenger* messenger) {
  const std::lock_guard lock(mutex_);
  messengers_.push_back(messenger);
}

void Messengers::remove(const DebugUtilsMessenger* messenger) {
  const std::lock_guard lock(mutex_);
  std::erase(messengers_, messenger);
}

void Messengers::send(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                      const VkDebugUtilsMessengerCallbackDataEXT& data) {
  const std::lock_guard lock(mutex_);
  for (const DebugUtilsMessenger* messenger : messengers_) messenger->send(severity, types, data);
}

void Messengers::report_error(const char* command, const char* message) noexcept {
  try {
    send(VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT, VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
         {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
          .pMessageIdName = command,
          .pMessage = message});
  } catch (...) {
    log_message("{}: a debug messenger's callback threw an exception", command);
  }
}

VkResult api::CreateDebugUtilsMessengerEXT(Instance& instance, const VkDebugUtilsMessengerCreateInfoEXT* info,
                                           const VkAllocationCallbacks* callbacks, VkDebugUtilsMessengerEXT* out) {
  create_object(instance, callbacks, out, *info);
  try {
    instance.messengers().add(from_handle(*out));
  } catch (...) {
    destroy_object(instance, callbacks, from_handle(*out));
    throw;
  }
  return VK_SUCCESS;
}

void api::DestroyDebugUtilsMessengerEXT(Instance& instance, DebugUtilsMessenger* messenger,
                                        const VkAllocationCallbacks* callbacks) {
  instance.messengers().remove(messenger);
  destroy_object(instance, callbacks, messenger);
}

void api::SubmitDebugUtilsMessageEXT(Instance& instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                     VkDebugUtilsMessageTypeFlagsEXT types,
                                     const VkDebugUtilsMessengerCallbackDataEXT* data) {
  instance.messengers().send(severity, types, *data);
}

// inspection.cpp keeps names and labels. The rest are for the layers and tools above the driver.

VkResult api::SetDebugUtilsObjectTagEXT(Device&, const VkDebugUtilsObjectTagInfoEXT*) { return VK_SUCCESS; }
void api::QueueBeginDebugUtilsLabelEXT(Queue&, const VkDebugUtilsLabelEXT*) {}
void api::QueueEndDebugUtilsLabelEXT(Queue&) {}
void api::QueueInsertDebugUtilsLabelEXT(Queue&, const VkDebugUtilsLabelEXT*) {}
void api::CmdInsertDebugUtilsLabelEXT(CommandBuffer&, const VkDebugUtilsLabelEXT*) {}

}  // namespace tachylite::icd
