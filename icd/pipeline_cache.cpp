#include "icd/pipeline_cache.h"

#include <algorithm>
#include <cstring>

#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {
namespace {

/// The identifier is the build's, so data from any other is declared incompatible.
std::string data_header(const Device& device) {
  const Properties& properties = device.physical_device().properties();
  VkPipelineCacheHeaderVersionOne header = {sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE, properties.vendorID,
                                            properties.deviceID};
  std::memcpy(header.pipelineCacheUUID, properties.pipelineCacheUUID, VK_UUID_SIZE);
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

}  // namespace

PipelineCache::PipelineCache(const Device& device, const VkPipelineCacheCreateInfo& info) {
  const std::string header = data_header(device);
  const std::string_view data(static_cast<const char*>(info.pInitialData), info.initialDataSize);
  if (data.starts_with(header)) code_->add_sealed(data.substr(header.size()));
}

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
  code_->add_sealed(other.code_->seal_all(SIZE_MAX).bytes);
}

VkResult api::CreatePipelineCache(Device& device, const VkPipelineCacheCreateInfo* info,
                                  const VkAllocationCallbacks* callbacks, VkPipelineCache* out) {
  return create_object(device, callbacks, out, device, *info);
}

void api::DestroyPipelineCache(Device& device, PipelineCache* cache, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, cache);
}

VkResult api::GetPipelineCacheData(Device& device, PipelineCache* cache, size_t* size_bytes, void* data) {
  const std::string header = data_header(device);
  if (data != nullptr && *size_bytes < header.size()) {
    *size_bytes = 0;
    return VK_INCOMPLETE;
  }
  const BlobStore::Sealed code = cache->code()->seal_all(data != nullptr ? *size_bytes - header.size() : SIZE_MAX);
  *size_bytes = header.size() + code.bytes.size();
  if (data != nullptr) std::ranges::copy(code.bytes, std::ranges::copy(header, static_cast<char*>(data)).out);
  return code.is_whole ? VK_SUCCESS : VK_INCOMPLETE;
}

VkResult api::MergePipelineCaches(Device&, PipelineCache* cache, uint32_t count, const VkPipelineCache* sources) {
  for (VkPipelineCache source : std::span(sources, count)) cache->merge(*from_handle(source));
  return VK_SUCCESS;
}

}  // namespace tachylite::icd
