#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "icd/handles.h"
#include "icd/structures.h"

namespace tachylite::runtime {
class Program;
}

namespace tachylite::icd {

using Programs = std::vector<std::shared_ptr<runtime::Program>>;

/// Turns one pipeline's stages into programs.
class StageCompiler {
 public:
  using ParallelFor = std::function<void(uint32_t count, const std::function<void(uint32_t index)>& task)>;

  /// `cache` may be null.
  template <typename CreateInfo>
  StageCompiler(Device& device, PipelineCache* cache, const CreateInfo& info)
      : StageCompiler(device, cache, from_handle(info.layout), info.flags, info.pNext) {}

  /// Without `parallel_for`, it works on this thread alone.
  Programs compile(std::span<const VkPipelineShaderStageCreateInfo> stages, const ParallelFor& parallel_for = {}) const;

 private:
  struct Compiled {
    std::shared_ptr<runtime::Program> program;
    bool was_cached = false;
  };

  StageCompiler(Device& device, PipelineCache* cache, const PipelineLayout* layout, VkPipelineCreateFlags flags,
                const void* chain);

  Compiled find_or_prepare(const VkPipelineShaderStageCreateInfo& stage) const;

  Device& device_;
  PipelineCache* cache_;
  /// A library without shaders needs none.
  const PipelineLayout* layout_;
  bool may_compile_;
  bool view_is_device_;
  const VkPipelineCreationFeedbackCreateInfo* feedback_;
  const void* chain_;
  uint64_t serial_;
};

}  // namespace tachylite::icd
