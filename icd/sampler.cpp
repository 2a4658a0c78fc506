#include "icd/sampler.h"

#include "base/error.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/structures.h"
#include "runtime/image/descriptors.h"

namespace tachylite::icd {

class SamplerYcbcrConversion : public Object {
 public:
  explicit SamplerYcbcrConversion(const VkSamplerYcbcrConversionCreateInfo& info)
      : conversion_(runtime::make_ycbcr_conversion(info)) {
    if ((abi::image_features(info.format) & VK_FORMAT_FEATURE_2_MIDPOINT_CHROMA_SAMPLES_BIT) == 0) {
      fail("VkFormat {} does not support a Y'CbCr conversion", static_cast<int>(info.format));
    }
    if (abi::format_of(info.format).chroma >= abi::Chroma::half_width) chroma_filter_ = info.chromaFilter;
  }

  const abi::YcbcrConversion& conversion() const { return conversion_; }
  /// Nothing where chroma has the resolution of luma, and so needs no reconstruction.
  std::optional<VkFilter> chroma_filter() const { return chroma_filter_; }

 private:
  abi::YcbcrConversion conversion_;
  std::optional<VkFilter> chroma_filter_;
};

namespace {

abi::SamplerDescriptor describe(const VkSamplerCreateInfo& info) {
  const auto* reduction = find_in_chain<VkSamplerReductionModeCreateInfo>(info.pNext);
  const auto* border = find_in_chain<VkSamplerCustomBorderColorCreateInfoEXT>(info.pNext);
  return runtime::make_sampler_descriptor(
      info, reduction != nullptr ? reduction->reductionMode : VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE,
      border != nullptr ? border->customBorderColor : VkClearColorValue{});
}

}  // namespace

Sampler::Sampler(const VkSamplerCreateInfo& info) : descriptor_(describe(info)), chroma_(descriptor_) {
  const auto* named = find_in_chain<VkSamplerYcbcrConversionInfo>(info.pNext);
  const SamplerYcbcrConversion* ycbcr = named != nullptr ? from_handle(named->conversion) : nullptr;
  if (ycbcr == nullptr) return;
  conversion_ = ycbcr->conversion();
  if (const std::optional<VkFilter> filter = ycbcr->chroma_filter()) {
    VkSamplerCreateInfo chroma = info;
    chroma.magFilter = chroma.minFilter = *filter;
    chroma_ = describe(chroma);
  }
}

VkResult api::CreateSamplerYcbcrConversion(Device& device, const VkSamplerYcbcrConversionCreateInfo* info,
                                           const VkAllocationCallbacks* callbacks, VkSamplerYcbcrConversion* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroySamplerYcbcrConversion(Device& device, SamplerYcbcrConversion* conversion,
                                        const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, conversion);
}

VkResult api::CreateSampler(Device& device, const VkSamplerCreateInfo* info, const VkAllocationCallbacks* callbacks,
                            VkSampler* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroySampler(Device& device, Sampler* sampler, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, sampler);
}

}  // namespace tachylite::icd
