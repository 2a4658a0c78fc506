#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/blob_store.h"
#include "base/hash.h"
#include "icd/object.h"

namespace tachylite::runtime {
class Program;
}

namespace tachylite::icd {

/// Lets pipelines share a stage's program, and with it all the kernels made of it. Thread-safe. Its data is the machine
/// code of those kernels, which exists once draws or dispatches have needed it.
class PipelineCache : public Object {
 public:
  PipelineCache(const Device& device, const VkPipelineCacheCreateInfo& info);

  const std::shared_ptr<BlobStore>& code() const { return code_; }

  /// Null if there is none.
  std::shared_ptr<runtime::Program> find(const Hash128& key);
  void insert(const Hash128& key, std::shared_ptr<runtime::Program> program);
  void merge(PipelineCache& other);

 private:
  const std::shared_ptr<BlobStore> code_ = std::make_shared<BlobStore>();
  std::mutex mutex_;
  std::unordered_map<Hash128, std::shared_ptr<runtime::Program>, BytewiseHash> programs_;
};

}  // namespace tachylite::icd
