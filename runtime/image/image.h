// Where an image's texels lie in memory.
//
// Depth and stencil are separate planes, as are those of a Y'CbCr format. A plane is a run of layers; a layer holds its
// levels, largest first, or else its samples, each a whole picture; a level is slices of plain rows.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "hw/abi/format.h"
#include "hw/abi/image_descriptor.h"

namespace tachylite::runtime {

inline constexpr uint32_t kImageAlignmentBytes = 64;
inline constexpr VkSampleCountFlags kSampleCounts =
    VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_4_BIT | VK_SAMPLE_COUNT_8_BIT;

/// One aspect of one level, with some of its layers (or, of a 3D image, its slices).
struct Surface {
  uint64_t address = 0;
  /// Never one with both depth and stencil.
  VkFormat format = VK_FORMAT_UNDEFINED;
  /// In texels.
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t layer_count = 1;
  uint32_t sample_count = 1;
  uint32_t row_pitch_bytes = 0;
  uint64_t layer_pitch_bytes = 0;
  uint64_t sample_pitch_bytes = 0;

  /// The address of the block that holds a texel.
  uint64_t address_at(uint32_t x, uint32_t y, uint32_t layer = 0, uint32_t sample = 0) const;
  /// `count` may be VK_REMAINING_ARRAY_LAYERS.
  Surface layers(uint32_t first, uint32_t count) const;
};

/// An image's shape, and its address once it has memory. It is a plain value.
class Image {
 public:
  Image() = default;
  /// Reads the type, format, extent, counts, tiling and flags. The caller must refuse an image whose `size_bytes` is
  /// over abi::kMaxImageBytes.
  explicit Image(const VkImageCreateInfo& info);

  /// With an aspect, binds one plane of a disjoint image.
  void bind(uint64_t address, VkImageAspectFlags aspect = 0);

  /// Zero until it has memory.
  uint64_t address() const { return planes_[0].memory_address; }
  /// With an aspect, of one plane of a disjoint image.
  uint64_t size_bytes(VkImageAspectFlags aspect = 0) const;
  VkImageType type() const { return type_; }
  VkFormat format() const { return format_; }
  VkExtent3D extent(uint32_t level = 0, VkImageAspectFlags aspect = 0) const;
  uint32_t level_count() const { return level_count_; }
  uint32_t layer_count() const { return layer_count_; }

  /// The range with its VK_REMAINING_* counts replaced by numbers.
  VkImageSubresourceRange resolve(VkImageSubresourceRange range) const;
  VkSubresourceLayout subresource_layout(const VkImageSubresource& subresource) const;

  /// With all of the level's layers or slices.
  Surface surface(VkImageAspectFlags aspect, uint32_t level) const;
  /// One aspect of a view's first level, in the view's format: an attachment. Its layers may be a 3D image's slices.
  Surface view_surface(VkFormat view_format, const VkImageSubresourceRange& range, VkImageAspectFlags aspect) const;

 private:
  struct Plane {
    uint64_t memory_address = 0;
    uint64_t offset_bytes = 0;
    uint64_t layer_pitch_bytes = 0;
    std::array<abi::ImageLevel, abi::kMaxImageLevels> levels{};
  };

  size_t plane_index(VkImageAspectFlags aspect) const;
  const Plane& plane(VkImageAspectFlags aspect) const { return planes_[plane_index(aspect)]; }
  Plane lay_out_plane(VkImageAspectFlags aspect, VkImageTiling tiling) const;

  uint64_t size_bytes_ = 0;
  VkImageType type_ = VK_IMAGE_TYPE_2D;
  VkFormat format_ = VK_FORMAT_UNDEFINED;
  VkExtent3D extent_{};
  uint32_t level_count_ = 0;
  uint32_t layer_count_ = 0;
  uint32_t sample_count_ = 1;
  VkImageAspectFlags plane_aspects_ = 0;
  /// In the order of their aspects.
  std::array<Plane, 3> planes_{};
};

}  // namespace tachylite::runtime
