#include "icd/shader_module.h"

#include "base/error.h"
#include "compiler/prepare.h"
#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {

ShaderModule::ShaderModule(const VkShaderModuleCreateInfo& info)
    : words_(info.pCode, info.pCode + info.codeSize / sizeof(uint32_t)),
      hash_(hash_bytes_128(info.pCode, info.codeSize)) {
  compiler::check_module(words_);
  if (info.codeSize % sizeof(uint32_t) != 0)
    fail("the module's {} bytes are not a whole number of words", info.codeSize);
}

VkResult api::CreateShaderModule(Device& device, const VkShaderModuleCreateInfo* info,
                                 const VkAllocationCallbacks* callbacks, VkShaderModule* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyShaderModule(Device& device, ShaderModule* module, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, module);
}

}  // namespace tachylite::icd
