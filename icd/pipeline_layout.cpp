#include "icd/pipeline_layout.h"

#include "base/error.h"
#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {

PipelineLayout::PipelineLayout(Device& device, const VkPipelineLayoutCreateInfo& info) {
  if (info.setLayoutCount > sets_.size()) {
    fail("a pipeline layout has {} sets, and the limit is {}", info.setLayoutCount, sets_.size());
  }
  uint32_t dynamic_count = 0;
  for (uint32_t index = 0; index < info.setLayoutCount; ++index) {
    std::vector<abi::BindingLayout>& bindings = resources_.sets[index];
    if (const DescriptorSetLayout* set = from_handle(info.pSetLayouts[index])) {
      sets_[index] = {set->layout(), dynamic_count};
      for (const abi::BindingLayout& binding : set->layout()->bindings()) {
        bindings.emplace_back(binding).dynamic_index += dynamic_count;
      }
      dynamic_count += set->layout()->dynamic_buffers().size();
      device.grow_null_set(set->layout()->size_bytes());
    }
    static_assert(std::has_unique_object_representations_v<abi::BindingLayout>);
    hash_ = hash_bytes_128(bindings.data(), std::span(bindings).size_bytes(), hash_);
  }
  if (dynamic_count > abi::kMaxDynamicBuffers) {
    fail("a pipeline layout has {} dynamic buffers, and the limit is {}", dynamic_count, abi::kMaxDynamicBuffers);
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
