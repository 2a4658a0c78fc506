// What the entry points tell the inspector, and what they pass on from it. The generated thunks call most of these.
#pragma once

#include <cstdint>

#include "icd/command_buffer.h"
#include "runtime/inspect/inspector.h"

namespace tachylite::compiler {
struct ShaderSource;
}

namespace tachylite::icd {

void record_mark(CommandBuffer& commands, const char* command);

/// Records that what follows is the work of this Vulkan command.
inline void mark(CommandBuffer& commands, const char* command) {
  if (commands.is_inspected()) record_mark(commands, command);
}

/// As it ends, sends what shaders have reported to the debug messengers. They may only be called from the application's
/// threads, so the commands that wait for the device hold one of these.
class Delivery {
 public:
  explicit Delivery(Device* device) : device_(device) {}
  explicit Delivery(Queue* queue);
  ~Delivery();
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;

 private:
  Device* device_;
};

const runtime::inspect::Inspector& inspector_of(const Device& device);

/// Tells the checker which accesses the application has asked to be defined.
void note_robustness(Device& device, const VkDeviceCreateInfo& info);
/// The same for one stage of a pipeline, from the chains of both.
void read_robustness(const void* stage_chain, const void* pipeline_chain, compiler::ShaderSource& source);
void note_binding(Device& device, const Object* resource, uint64_t address, uint64_t size_bytes, bool is_image);
/// Also for an object that is new, if its kind goes unannounced with its pool.
void note_destruction(Device& device, const Object* object);
void note_freed_memory(Device& device, uint64_t address, uint64_t size_bytes);

}  // namespace tachylite::icd
