#pragma once

#include <mutex>
#include <vector>

#include "icd/object.h"

namespace tachylite::icd {

class DebugUtilsMessenger : public Object {
 public:
  explicit DebugUtilsMessenger(const VkDebugUtilsMessengerCreateInfoEXT& info) : info_(info) {}

  void send(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
            const VkDebugUtilsMessengerCallbackDataEXT& data) const;

 private:
  VkDebugUtilsMessengerCreateInfoEXT info_;
};

/// An instance's messengers. Thread-safe, but for the application's threads only, as it calls the application.
class Messengers {
 public:
  void add(const DebugUtilsMessenger* messenger);
  void remove(const DebugUtilsMessenger* messenger);

  void send(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
            const VkDebugUtilsMessengerCallbackDataEXT& data);
  void report_error(const char* command, const char* message) noexcept;

 private:
  std::mutex mutex_;
  std::vector<const DebugUtilsMessenger*> messengers_;
};

}  // namespace tachylite::icd
