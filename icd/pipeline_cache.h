#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/hash.h"
#include "icd/object.h"

namespace tachylite::runtime {
class Program;
}

namespace tachylite::icd {

/// Lets pipelines share a stage's program, and with it all the kernels made of it. Thread-safe. It lives in memory
/// only: its data is the header that Vulkan defines, and data given to it is not read.
class PipelineCache : public Object {
 public:
  /// Null if there is none.
  std::shared_ptr<runtime::Program> find(const Hash128& key);
  void insert(const Hash128& key, std::shared_ptr<runtime::Program> program);
  void merge(PipelineCache& other);

 private:
  std::mutex mutex_;
  std::unordered_map<Hash128, std::shared_ptr<runtime::Program>, BytewiseHash> programs_;
};

}  // namespace tachylite::icd
