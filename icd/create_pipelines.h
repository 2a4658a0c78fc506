#pragma once

#include <algorithm>
#include <span>

#include "icd/device.h"
#include "icd/errors.h"
#include "icd/pipeline.h"

namespace tachylite::icd {

/// A pipeline that fails is left null, and the others are still made.
template <typename CreateInfo, typename... More>
VkResult create_pipelines(const char* command, Device& device, PipelineCache* cache, std::span<const CreateInfo> infos,
                          const VkAllocationCallbacks* callbacks, VkPipeline* out, const More&... more) {
  std::fill_n(out, infos.size(), VkPipeline{});
  VkResult result = VK_SUCCESS;
  for (size_t index = 0; index < infos.size(); ++index) {
    try {
      create_object(device, callbacks, &out[index], device, cache, infos[index], more...);
    } catch (...) {
      const VkResult failure = report_exception(&device, command, VK_ERROR_UNKNOWN);
      // An error outranks VK_PIPELINE_COMPILE_REQUIRED.
      if (result >= VK_SUCCESS) result = failure;
      if ((infos[index].flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0) break;
    }
  }
  return result;
}

}  // namespace tachylite::icd
