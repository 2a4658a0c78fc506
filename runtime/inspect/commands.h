// The commands that are recorded only while a device is inspected.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tachylite::runtime {

class CommandProcessor;

namespace command {

/// What follows is the work of this Vulkan command.
struct Mark {
  const char* name;
  /// As inspect::Names knows it.
  uint64_t command_buffer;
  void run(CommandProcessor& processor) const;
};

struct PushLabel {
  std::span<const std::byte> text;
  void run(CommandProcessor& processor) const;
};

struct PopLabel {
  void run(CommandProcessor& processor) const;
};

}  // namespace command
}  // namespace tachylite::runtime
