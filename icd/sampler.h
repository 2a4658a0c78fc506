#pragma once

#include <optional>

#include "hw/abi/image_descriptor.h"
#include "hw/abi/ycbcr.h"
#include "icd/object.h"

namespace tachylite::icd {

class Sampler : public Object {
 public:
  explicit Sampler(const VkSamplerCreateInfo& info);

  /// Parts after the first are the chroma of an image that has a conversion.
  const abi::SamplerDescriptor& descriptor(uint32_t part = 0) const { return part == 0 ? descriptor_ : chroma_; }
  const std::optional<abi::YcbcrConversion>& conversion() const { return conversion_; }

 private:
  abi::SamplerDescriptor descriptor_;
  abi::SamplerDescriptor chroma_;
  std::optional<abi::YcbcrConversion> conversion_;
};

}  // namespace tachylite::icd
