#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "runtime/queue/bound_state.h"

namespace tachylite::icd {

/// The bytes of a DrawState that binding a pipeline leaves alone.
class DynamicState {
 public:
  DynamicState() = default;
  /// Accepts null.
  explicit DynamicState(const VkPipelineDynamicStateCreateInfo* info);

  /// Members are named as those of kInitialState.
  template <typename T>
  bool has(const T& member) const {
    return bytes_[runtime::range_of(member).offset_bytes];
  }
  template <typename... T>
  void mark(const T&... members) {
    (std::fill_n(&bytes_[runtime::range_of(members).offset_bytes], sizeof members, true), ...);
  }
  void copy_from(const DynamicState& other, runtime::StateRange range) {
    std::copy_n(&other.bytes_[range.offset_bytes], range.size_bytes, &bytes_[range.offset_bytes]);
  }

  std::vector<runtime::StateRange> complement() const;

 private:
  void add(VkDynamicState state);

  std::array<bool, sizeof(runtime::DrawState)> bytes_{};
};

/// A graphics pipeline's fixed function, or the parts of it that a library has.
struct GraphicsState {
  VkGraphicsPipelineLibraryFlagsEXT parts = 0;
  runtime::DrawState draw;
  DynamicState dynamic;

  /// Copies some of another's parts, with their programs.
  void take_parts(const GraphicsState& other, VkGraphicsPipelineLibraryFlagsEXT wanted);
  /// Adds the parts that are described, but for their programs. Follows no pointer that Vulkan says is ignored, since
  /// it may be anything.
  void read(const VkGraphicsPipelineCreateInfo& info);
  /// What binding it sets.
  std::vector<runtime::StateRange> static_ranges() const;
};

/// Empty where the description has no part with shaders.
std::span<const VkPipelineShaderStageCreateInfo> stages_of(const VkGraphicsPipelineCreateInfo& info);

/// Each throws an Error for what passes the device's limits.
void set_vertex_binding(runtime::VertexInputState& state, uint32_t binding, const runtime::VertexBinding& description);
void set_vertex_attribute(runtime::VertexInputState& state, uint32_t location,
                          const runtime::VertexAttribute& attribute);

/// A bit for each that is true.
uint32_t mask_of(std::span<const VkBool32> flags);

}  // namespace tachylite::icd
