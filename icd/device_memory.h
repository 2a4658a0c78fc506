#pragma once

#include "icd/object.h"
#include "runtime/heap.h"

namespace tachylite::icd {

class DeviceMemory : public Object {
 public:
  explicit DeviceMemory(runtime::Heap::Block block) : block_(std::move(block)) {}

  uint64_t address() const { return block_.address(); }
  /// The address for a resource that is bound here. Throws an Error if the resource does not fit.
  uint64_t place(uint64_t offset_bytes, uint64_t size_bytes) const;

 private:
  runtime::Heap::Block block_;
};

/// The answer to any of the vkGet*MemoryRequirements2 commands.
void fill_requirements(uint64_t size_bytes, uint64_t alignment_bytes, VkMemoryRequirements2& out);

}  // namespace tachylite::icd
