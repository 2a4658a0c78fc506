#pragma once

#include <array>
#include <memory>

#include "base/hash.h"
#include "icd/descriptor_set_layout.h"

namespace tachylite::icd {

/// Where a set's descriptors lie depends on no other set, so the layouts of pipeline libraries need no joining.
class PipelineLayout : public Object {
 public:
  PipelineLayout(Device& device, const VkPipelineLayoutCreateInfo& info);

  /// Throws an Error if the layout has no such set.
  const SetLayout& set(uint32_t index) const {
    if (index >= sets_.size() || !sets_[index]) fail_missing_set(index);
    return *sets_[index];
  }
  const abi::ResourceLayout& resources() const { return resources_; }
  /// Of `resources`.
  const Hash128& hash() const { return hash_; }

 private:
  [[noreturn]] static void fail_missing_set(uint32_t index);

  std::array<std::shared_ptr<const SetLayout>, abi::kMaxDescriptorSets> sets_;
  abi::ResourceLayout resources_;
  Hash128 hash_;
};

}  // namespace tachylite::icd
