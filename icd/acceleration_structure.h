#pragma once

#include <optional>

#include "icd/buffer.h"
#include "runtime/ray/structure.h"

namespace tachylite::icd {

/// A range of a buffer. All that is known of a structure lies there.
class AccelerationStructure : public Object {
 public:
  explicit AccelerationStructure(const VkAccelerationStructureCreateInfoKHR& info);

  /// The buffer may be bound after the structure is created, and must outlive it.
  uint64_t address() const { return buffer_.address(offset_bytes_); }
  runtime::ray::MemoryRange memory() const { return {address(), size_bytes_}; }
  uint64_t descriptor() const { return address(); }

 private:
  const Buffer& buffer_;
  uint64_t offset_bytes_;
  uint64_t size_bytes_;
};

/// What a type of query asks of a structure, if anything.
std::optional<runtime::ray::Property> structure_property(VkQueryType type);
runtime::ray::Property required_structure_property(VkQueryType type);

}  // namespace tachylite::icd
