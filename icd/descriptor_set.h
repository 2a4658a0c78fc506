#pragma once

#include <memory>
#include <span>

#include "icd/descriptor_set_layout.h"

namespace tachylite::icd {

/// The memory of a descriptor set, or of pushed descriptors. An update that passes its end throws an Error.
struct Descriptors {
  const SetLayout& layout;
  std::span<std::byte> memory;

  /// Every update comes to this: `data` holds Vulkan's structures for the entry's type, at its offset and stride.
  void write(const VkDescriptorUpdateTemplateEntry& entry, const void* data) const;
  void write(const VkWriteDescriptorSet& write) const;
  void copy_from(const Descriptors& source, const VkCopyDescriptorSet& copy) const;
};

class DescriptorSet : public Object {
 public:
  /// Fills the memory with null descriptors and the immutable samplers.
  DescriptorSet(std::shared_ptr<const SetLayout> layout, std::span<std::byte> memory);

  Descriptors descriptors() const { return {*layout_, memory_}; }

 private:
  std::shared_ptr<const SetLayout> layout_;
  std::span<std::byte> memory_;
};

class DescriptorUpdateTemplate : public Object {
 public:
  explicit DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info)
      : entries_(info.pDescriptorUpdateEntries, info.pDescriptorUpdateEntries + info.descriptorUpdateEntryCount),
        bind_point_(info.pipelineBindPoint) {}

  /// Meaningful only for pushed descriptors.
  VkPipelineBindPoint bind_point() const { return bind_point_; }
  void apply(const Descriptors& target, const void* data) const {
    for (const VkDescriptorUpdateTemplateEntry& entry : entries_) target.write(entry, data);
  }

 private:
  std::vector<VkDescriptorUpdateTemplateEntry> entries_;
  VkPipelineBindPoint bind_point_;
};

}  // namespace tachylite::icd
