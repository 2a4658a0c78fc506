#include "icd/pipeline_cache.h"

#include <cstring>

#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {

std::shared_ptr<runtime::Program> PipelineCache::find(const Hash128& key) {
  const std::lock_guard lock(mutex_);
  const auto found = programs_.find(key);
  return found == programs_.end() ? nullptr : found->second;
}

void PipelineCache::insert(const Hash128& key, std::shared_ptr<runtime::Program> program) {
  const std::lock_guard lock(mutex_);
  programs_.emplace(key, std::move(program));
}

void PipelineCache::merge(PipelineCache& other) {
  if (&other == this) return;
  const std::scoped_lock lock(mutex_, other.mutex_);
  programs_.insert(other.programs_.begin(), other.programs_.end());
}

VkResult api::CreatePipelineCache(Device& device, const VkPipelineCacheCreateInfo*,
                                  const VkAllocationCallbacks* callbacks, VkPipelineCache* out) {
  return create_object(device, callbacks, out);
}

void api::DestroyPipelineCache(Device& device, PipelineCache* cache, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, cache);
}

VkResult api::GetPipelineCacheData(Device& device, PipelineCache*, size_t* size_bytes, void* data) {
  const Properties& properties = device.physical_device().properties();
  VkPipelineCacheHeaderVersionOne header = {sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE, properties.vendorID,
                                            properties.deviceID};
  std::memcpy(header.pipelineCacheUUID, properties.pipelineCacheUUID, VK_UUID_SIZE);
  if (data != nullptr && *size_bytes < sizeof header) {
    *size_bytes = 0;
    return VK_INCOMPLETE;
  }
  if (data != nullptr) std::memcpy(data, &header, sizeof header);
  *size_bytes = sizeof header;
  return VK_SUCCESS;
}

VkResult api::MergePipelineCaches(Device&, PipelineCache* cache, uint32_t count, const VkPipelineCache* sources) {
  for (VkPipelineCache source : std::span(sources, count)) cache->merge(*from_handle(source));
  return VK_SUCCESS;
}

}  // namespace tachylite::icd
