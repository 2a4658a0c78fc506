#include "icd/sampler.h"

#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/structures.h"
#include "runtime/image/descriptors.h"

namespace tachylite::icd {

Sampler::Sampler(const VkSamplerCreateInfo& info) {
  const auto* reduction = find_in_chain<VkSamplerReductionModeCreateInfo>(info.pNext);
  descriptor_ = runtime::make_sampler_descriptor(
      info, reduction != nullptr ? reduction->reductionMode : VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE);
}

VkResult api::CreateSampler(Device& device, const VkSamplerCreateInfo* info, const VkAllocationCallbacks* callbacks,
                            VkSampler* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroySampler(Device& device, Sampler* sampler, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, sampler);
}

}  // namespace tachylite::icd
