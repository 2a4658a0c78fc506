#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "base/bits.h"
#include "runtime/device.h"
#include "runtime/image/transfer.h"

namespace tachylite::runtime {

inline constexpr VkImageSubresourceLayers kFirstLayer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

struct ImageCounts {
  uint32_t levels = 1;
  uint32_t layers = 1;
  uint32_t samples = 1;
};

/// A device, and zeroed images that live as long as the test.
class ImageFixture : public testing::Test {
 protected:
  Image make_image(VkFormat format, VkExtent3D extent, ImageCounts counts = {}) {
    Image image({.imageType = extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                 .format = format,
                 .extent = extent,
                 .mipLevels = counts.levels,
                 .arrayLayers = counts.layers,
                 .samples = static_cast<VkSampleCountFlagBits>(counts.samples)});
    image.bind(address_of(memory_.emplace_back(image.size_bytes() + abi::kReadSlackBytes).data()));
    return image;
  }

  /// Writes all layers of a level.
  template <typename T>
  void write(const Image& image, const std::vector<T>& texels, uint32_t level = 0) {
    copy_buffer_to_image(engine, address_of(texels.data()), image, whole(image, level, VK_IMAGE_ASPECT_COLOR_BIT));
  }

  template <typename T>
  std::vector<T> read(const Image& image, uint32_t level = 0, VkImageAspectFlags aspect = VK_IMAGE_ASPECT_COLOR_BIT) {
    const Surface surface = image.surface(aspect, level);
    const size_t texel_count = size_t{surface.width} * surface.height * surface.layer_count;
    std::vector<T> texels(texel_count * abi::format_of(surface.format).block_bytes / sizeof(T));
    copy_image_to_buffer(engine, image, address_of(texels.data()), whole(image, level, aspect));
    return texels;
  }

  Device device{find_target("host"), read_settings()};
  Engine engine{device};

 private:
  static VkBufferImageCopy2 whole(const Image& image, uint32_t level, VkImageAspectFlags aspect) {
    return {.imageSubresource = {aspect, level, 0, image.layer_count()}, .imageExtent = image.extent(level)};
  }

  std::deque<std::vector<std::byte>> memory_;
};

}  // namespace tachylite::runtime
