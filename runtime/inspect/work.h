#pragma once

#include <cstdint>
#include <string>

namespace tachylite::runtime::inspect {

/// Where in a command buffer something is. Consecutive commands share one.
struct Context {
  /// Both are empty where the application gave none.
  std::string command_buffer;
  /// The open debug labels, outermost first, with " > " between them.
  std::string labels;
};

/// One run of a command, or of a whole render pass. It lasts until its command buffer ends.
struct Work {
  /// As Vulkan names it.
  const char* command = "";
  /// Among the command buffer's commands that do work, from 1. A pass has that of the command that began it.
  uint32_t ordinal = 0;
  const Context* context = nullptr;
  /// The pass that it is in, or that it is.
  const Work* pass = nullptr;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  /// The profile's own.
  mutable uint32_t row = 0;
};

/// A kernel, to those who watch it run.
struct KernelName {
  std::string text;
  /// Its shader's entry in the catalog, or 0 for one of the driver's own.
  uint32_t entry = 0;
};

}  // namespace tachylite::runtime::inspect
