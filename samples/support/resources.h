#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "samples/support/device.h"

namespace tachylite::support {

/// A buffer in mapped, coherent memory. It can always be a transfer's source and destination. Converts to VkBuffer.
class Buffer {
 public:
  /// Starts as `size_bytes` bytes from `contents`, or as zeros.
  Buffer(const Device& device, VkDeviceSize size_bytes, VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
         const void* contents = nullptr);
  template <class T>
  Buffer(const Device& device, const std::vector<T>& contents,
         VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
      : Buffer(device, contents.size() * sizeof(T), usage, contents.data()) {}

  operator VkBuffer() const { return buffer_; }
  VkDeviceSize size_bytes() const { return size_bytes_; }
  /// 0 unless the buffer has the usage for it.
  VkDeviceAddress address() const { return address_; }

  /// The memory itself.
  template <class T>
  std::span<T> view() const {
    return {static_cast<T*>(mapped_), size_bytes_ / sizeof(T)};
  }
  /// A copy of the memory.
  template <class T>
  std::vector<T> read() const {
    return {view<T>().begin(), view<T>().end()};
  }

 private:
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  VkDeviceSize size_bytes_;
  VkDeviceAddress address_ = 0;
  void* mapped_ = nullptr;
};

struct ImageInfo {
  VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
  uint32_t width = 1;
  uint32_t height = 1;
  VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT;  ///< Both transfer usages are added.
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  uint32_t levels = 1;
  uint32_t layers = 1;
  uint32_t depth = 1;
  VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D;
  VkImageCreateFlags flags = 0;
};

/// One level of an image, with all its layers. An aspect of 0 means colour or depth, whichever the image has.
struct Subresource {
  uint32_t level = 0;
  VkImageAspectFlags aspect = 0;
};

/// An optimally tiled image with a view of all of it, kept in VK_IMAGE_LAYOUT_GENERAL. Converts to VkImage.
/// The constructor and the methods that touch texels use the device's main queue, and wait for it.
class Image {
 public:
  Image(const Device& device, const ImageInfo& info);

  operator VkImage() const { return image_; }
  /// Null if the image is for transfers only.
  VkImageView view() const { return view_; }
  const ImageInfo& info() const { return info_; }
  VkImageSubresourceRange range() const;
  VkExtent3D extent(uint32_t level = 0) const;

  /// Takes tightly packed texels.
  void write_bytes(std::span<const std::byte> texels, Subresource where = {}) const;
  template <class T>
  void write(const std::vector<T>& texels, Subresource where = {}) const {
    write_bytes(std::as_bytes(std::span(texels)), where);
  }

  /// Gives tightly packed texels. T must have the size of one texel.
  template <class T = uint32_t>
  std::vector<T> read(Subresource where = {}) const {
    return read_to_buffer(sizeof(T), where).template read<T>();
  }

  /// Fills each level after the first by a linear blit from the one before.
  void generate_mipmaps() const;

 private:
  VkBufferImageCopy copy_region(Subresource where) const;
  Buffer read_to_buffer(size_t texel_bytes, Subresource where) const;

  const Device* device_;
  ImageInfo info_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkImage> image_;
  Owned<VkImageView> view_;
};

/// The length of a full mipmap chain.
uint32_t level_count(uint32_t width, uint32_t height);

struct SamplerInfo {
  VkFilter filter = VK_FILTER_LINEAR;
  VkSamplerMipmapMode mipmap = VK_SAMPLER_MIPMAP_MODE_LINEAR;
  VkSamplerAddressMode address = VK_SAMPLER_ADDRESS_MODE_REPEAT;
  VkCompareOp compare = VK_COMPARE_OP_NEVER;  ///< Any other makes a depth-comparing sampler.
  VkBorderColor border = VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK;
};

Owned<VkSampler> make_sampler(const Device& device, const SamplerInfo& info = {});

}  // namespace tachylite::support
