// Where a shader finds what the application bound.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hw/abi/ycbcr.h"

namespace tachylite::abi {

inline constexpr uint32_t kMaxDescriptorSets = 8;
inline constexpr uint32_t kMaxPushConstantBytes = 256;

/// A uniform or storage buffer. Accesses past its size read zero and write nothing, so all zeros is a null buffer.
struct BufferDescriptor {
  uint64_t address = 0;
  uint32_t size_bytes = 0;
  uint32_t unused = 0;
};

struct ShaderResources {
  /// The address of each set's descriptors, which lie where its BindingLayouts say.
  std::array<uint64_t, kMaxDescriptorSets> sets{};
  std::array<std::byte, kMaxPushConstantBytes> push_constants{};
  /// The address of each set's dynamic buffers, which are copied as it is bound, with their offsets applied.
  std::array<uint64_t, kMaxDescriptorSets> dynamic_sets{};

  void bind_null_sets(uint64_t zeros) {
    sets.fill(zeros);
    dynamic_sets.fill(zeros);
  }
};

struct BindingLayout {
  uint32_t binding = 0;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_MAX_ENUM;
  /// Array elements; for an inline uniform block, which lies in the set itself, its bytes.
  uint32_t count = 0;
  uint32_t offset_bytes = 0;
  uint32_t stride_bytes = 0;
  /// In a combined image and sampler, how far the sampler lies after the image.
  uint32_t sampler_offset_bytes = 0;
  /// For dynamic buffers, the first element's index among its set's.
  uint32_t dynamic_index = 0;
};

/// A pipeline layout, as the compiler needs it.
struct ResourceLayout {
  std::array<std::vector<BindingLayout>, kMaxDescriptorSets> sets;
  /// For each set, in order of offset.
  std::array<std::vector<YcbcrBinding>, kMaxDescriptorSets> conversions;

  /// Null where the layout has no such binding.
  const BindingLayout* find(uint32_t set, uint32_t binding) const;
};

}  // namespace tachylite::abi
