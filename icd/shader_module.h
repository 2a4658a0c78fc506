#pragma once

#include <span>
#include <vector>

#include "base/hash.h"
#include "icd/object.h"

namespace tachylite::icd {

class ShaderModule : public Object {
 public:
  /// Throws an Error for a module that is cut short or otherwise not whole.
  explicit ShaderModule(const VkShaderModuleCreateInfo& info);

  std::span<const uint32_t> words() const { return words_; }
  const Hash128& hash() const { return hash_; }

 private:
  std::vector<uint32_t> words_;
  Hash128 hash_;
};

}  // namespace tachylite::icd
