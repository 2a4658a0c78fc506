#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hw/abi/image_descriptor.h"
#include "hw/abi/resources.h"
#include "icd/object.h"

namespace tachylite::icd {

/// Sets, and the bindings in them, start at multiples of this.
inline constexpr uint32_t kDescriptorAlignmentBytes = 16;

/// An inline uniform block's descriptors are its bytes. Throws an Error for a type that is not supported.
uint32_t descriptor_bytes(VkDescriptorType type);

/// Where a set's descriptors lie. Sets and pipeline layouts share it, as they may outlive the VkDescriptorSetLayout.
class SetLayout {
 public:
  struct Binding : abi::BindingLayout {
    /// The combined images and samplers in each element: several where any has a Y'CbCr conversion.
    uint32_t part_count = 1;
    /// One for each part of each element.
    std::vector<abi::SamplerDescriptor> immutable_samplers;
  };

  explicit SetLayout(const VkDescriptorSetLayoutCreateInfo& info);

  /// Sorted by number.
  std::span<const Binding> bindings() const { return bindings_; }
  /// The binding with this number and all after it. Empty if there is none.
  std::span<const Binding> bindings_from(uint32_t number) const;
  /// Where each dynamic buffer lies, in the order of its offset in vkCmdBindDescriptorSets.
  std::span<const uint32_t> dynamic_buffers() const { return dynamic_buffers_; }
  std::span<const abi::YcbcrBinding> conversions() const { return conversions_; }

  /// The count matters only where the last binding has a variable one.
  uint32_t size_bytes(uint32_t variable_count = UINT32_MAX) const;
  /// Writes what no update does: the immutable samplers, and where a variable count ends.
  void initialize(std::span<std::byte> set) const;

 private:
  std::vector<Binding> bindings_;
  std::vector<uint32_t> dynamic_buffers_;
  std::vector<abi::YcbcrBinding> conversions_;
  bool has_variable_count_ = false;
};

class DescriptorSetLayout : public Object {
 public:
  explicit DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo& info)
      : layout_(std::make_shared<SetLayout>(info)) {}

  const std::shared_ptr<const SetLayout>& layout() const { return layout_; }

 private:
  std::shared_ptr<const SetLayout> layout_;
};

}  // namespace tachylite::icd
