#pragma once

#include "hw/abi/image_descriptor.h"
#include "icd/object.h"

namespace tachylite::icd {

class Sampler : public Object {
 public:
  explicit Sampler(const VkSamplerCreateInfo& info);

  const abi::SamplerDescriptor& descriptor() const { return descriptor_; }

 private:
  abi::SamplerDescriptor descriptor_;
};

}  // namespace tachylite::icd
