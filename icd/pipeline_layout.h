#pragma once

#include <array>
#include <memory>

#include "base/hash.h"
#include "icd/descriptor_set_layout.h"

namespace tachylite::icd {

class PipelineLayout : public Object {
 public:
  struct Set {
    std::shared_ptr<const SetLayout> layout;
    /// Its first index in ShaderResources::dynamic_buffers.
    uint32_t first_dynamic_buffer = 0;
  };

  PipelineLayout(Device& device, const VkPipelineLayoutCreateInfo& info);

  /// Throws an Error if the layout has no such set.
  const Set& set(uint32_t index) const {
    if (index >= sets_.size() || !sets_[index].layout) fail_missing_set(index);
    return sets_[index];
  }
  const abi::ResourceLayout& resources() const { return resources_; }
  /// Of `resources`.
  const Hash128& hash() const { return hash_; }

 private:
  [[noreturn]] static void fail_missing_set(uint32_t index);

  std::array<Set, abi::kMaxDescriptorSets> sets_;
  abi::ResourceLayout resources_;
  Hash128 hash_;
};

}  // namespace tachylite::icd
