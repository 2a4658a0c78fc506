#include "icd/pipeline_layout.h"

#include "base/error.h"
#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {

PipelineLayout::PipelineLayout(Device& device, const VkPipelineLayoutCreateInfo& info) {
  if (info.setLayoutCount > sets_.size()) {
    fail("a pipeline layout has {} sets, and the limit is {}", info.setLayoutCount, sets_.size());
  }
  const auto add_to_hash = [&]<typename T>(const std::vector<T>& items) {
    static_assert(std::has_unique_object_representations_v<T>);
    hash_ = hash_bytes_128(items.data(), std::span(items).size_bytes(), hash_);
  };
  for (uint32_t index = 0; index < info.setLayoutCount; ++index) {
    if (const DescriptorSetLayout* given = from_handle(info.pSetLayouts[index])) {
      sets_[index] = given->layout();
      const SetLayout& set = *sets_[index];
      resources_.sets[index].assign(set.bindings().begin(), set.bindings().end());
      resources_.conversions[index].assign(set.conversions().begin(), set.conversions().end());
      device.grow_null_set(set.size_bytes());
    }
    add_to_hash(resources_.sets[index]);
    add_to_hash(resources_.conversions[index]);
  }
}

void PipelineLayout::fail_missing_set(uint32_t index) { fail("the pipeline layout has no set {}", index); }

VkResult api::CreatePipelineLayout(Device& device, const VkPipelineLayoutCreateInfo* info,
                                   const VkAllocationCallbacks* callbacks, VkPipelineLayout* out) {
  return create_object(device, callbacks, out, device, *info);
}

void api::DestroyPipelineLayout(Device& device, PipelineLayout* layout, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, layout);
}

}  // namespace tachylite::icd
