#include "samples/support/resources.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "samples/support/commands.h"

namespace tachylite::support {
namespace {

VkImageAspectFlags aspects_of(VkFormat format) {
  switch (format) {
    case VK_FORMAT_D16_UNORM:
    case VK_FORMAT_X8_D24_UNORM_PACK32:
    case VK_FORMAT_D32_SFLOAT: return VK_IMAGE_ASPECT_DEPTH_BIT;
    case VK_FORMAT_S8_UINT: return VK_IMAGE_ASPECT_STENCIL_BIT;
    case VK_FORMAT_D16_UNORM_S8_UINT:
    case VK_FORMAT_D24_UNORM_S8_UINT:
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
    default: return VK_IMAGE_ASPECT_COLOR_BIT;
  }
}

VkImageType image_type(VkImageViewType type) {
  if (type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY) return VK_IMAGE_TYPE_1D;
  return type == VK_IMAGE_VIEW_TYPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
}

VkOffset3D far_corner(VkExtent3D extent) {
  return {int32_t(extent.width), int32_t(extent.height), int32_t(extent.depth)};
}

/// Concurrent sharing lets any of the device's queues use the resource with no transfer of ownership.
template <class Info>
void share_among_queues(const Device& device, Info& info, std::vector<uint32_t>& families) {
  if (device.queues().size() < 2) return;
  for (const Queue& queue : device.queues()) families.push_back(queue.family);
  info.sharingMode = VK_SHARING_MODE_CONCURRENT;
  info.queueFamilyIndexCount = uint32_t(families.size());
  info.pQueueFamilyIndices = families.data();
}

}  // namespace

Buffer::Buffer(const Device& device, VkDeviceSize size_bytes, VkBufferUsageFlags usage, const void* contents)
    : size_bytes_(size_bytes) {
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = size_bytes,
                          .usage = usage | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  std::vector<uint32_t> families;
  share_among_queues(device, info, families);
  buffer_ = device.create(vkCreateBuffer, vkDestroyBuffer, info);

  VkMemoryRequirements requirements;
  vkGetBufferMemoryRequirements(device, buffer_, &requirements);
  const bool addressed = usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  memory_ = device.allocate(requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                            addressed ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0);
  check(vkBindBufferMemory(device, buffer_, memory_, 0), "vkBindBufferMemory");
  const VkBufferDeviceAddressInfo address_info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer_};
  if (addressed) address_ = vkGetBufferDeviceAddress(device, &address_info);
  check(vkMapMemory(device, memory_, 0, VK_WHOLE_SIZE, 0, &mapped_), "vkMapMemory");
  if (contents) {
    std::memcpy(mapped_, contents, size_bytes);
  } else {
    std::memset(mapped_, 0, size_bytes);
  }
}

Image::Image(const Device& device, const ImageInfo& info) : device_(&device), info_(info) {
  constexpr VkImageUsageFlags kTransfers = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  const bool cube = info.type == VK_IMAGE_VIEW_TYPE_CUBE || info.type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  VkImageCreateInfo image_info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = info.flags | (cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0),
                               .imageType = image_type(info.type),
                               .format = info.format,
                               .extent = extent(),
                               .mipLevels = info.levels,
                               .arrayLayers = info.layers,
                               .samples = info.samples,
                               .usage = info.usage | kTransfers};
  std::vector<uint32_t> families;
  share_among_queues(device, image_info, families);
  image_ = device.create(vkCreateImage, vkDestroyImage, image_info);

  VkMemoryRequirements requirements;
  vkGetImageMemoryRequirements(device, image_, &requirements);
  memory_ = device.allocate(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  check(vkBindImageMemory(device, image_, memory_, 0), "vkBindImageMemory");
  if (info.usage & ~kTransfers) {
    view_ = device.create(vkCreateImageView, vkDestroyImageView,
                          {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                           .image = image_,
                           .viewType = info.type,
                           .format = info.format,
                           .subresourceRange = range()});
  }

  Commands commands(device);
  commands.transition(*this, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  commands.run();
}

VkImageSubresourceRange Image::range() const { return {aspects_of(info_.format), 0, info_.levels, 0, info_.layers}; }

VkExtent3D Image::extent(uint32_t level) const {
  return {std::max(info_.width >> level, 1u), std::max(info_.height >> level, 1u), std::max(info_.depth >> level, 1u)};
}

VkBufferImageCopy Image::copy_region(Subresource where) const {
  const VkImageAspectFlags lowest_aspect = 1u << std::countr_zero(aspects_of(info_.format));
  return {.imageSubresource = {where.aspect ? where.aspect : lowest_aspect, where.level, 0, info_.layers},
          .imageExtent = extent(where.level)};
}

void Image::write_bytes(std::span<const std::byte> texels, Subresource where) const {
  const Buffer staging(*device_, texels.size(), 0, texels.data());
  const VkBufferImageCopy region = copy_region(where);
  Commands commands(*device_);
  vkCmdCopyBufferToImage(commands, staging, image_, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  commands.run();
}

Buffer Image::read_to_buffer(size_t texel_bytes, Subresource where) const {
  const VkBufferImageCopy region = copy_region(where);
  const auto [width, height, depth] = region.imageExtent;
  Buffer staging(*device_, texel_bytes * width * height * depth * info_.layers, 0);
  Commands commands(*device_);
  vkCmdCopyImageToBuffer(commands, image_, VK_IMAGE_LAYOUT_GENERAL, staging, 1, &region);
  commands.run();
  return staging;
}

void Image::generate_mipmaps() const {
  Commands commands(*device_);
  for (uint32_t level = 1; level < info_.levels; ++level) {
    const VkImageBlit blit{.srcSubresource = copy_region({level - 1}).imageSubresource,
                           .srcOffsets = {{}, far_corner(extent(level - 1))},
                           .dstSubresource = copy_region({level}).imageSubresource,
                           .dstOffsets = {{}, far_corner(extent(level))}};
    vkCmdBlitImage(commands, image_, VK_IMAGE_LAYOUT_GENERAL, image_, VK_IMAGE_LAYOUT_GENERAL, 1, &blit,
                   VK_FILTER_LINEAR);
    commands.barrier();
  }
  commands.run();
}

uint32_t level_count(uint32_t width, uint32_t height) { return std::bit_width(std::max(width, height)); }

Owned<VkSampler> make_sampler(const Device& device, const SamplerInfo& info) {
  return device.create(vkCreateSampler, vkDestroySampler,
                       {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                        .magFilter = info.filter,
                        .minFilter = info.filter,
                        .mipmapMode = info.mipmap,
                        .addressModeU = info.address,
                        .addressModeV = info.address,
                        .addressModeW = info.address,
                        .compareEnable = info.compare != VK_COMPARE_OP_NEVER,
                        .compareOp = info.compare,
                        .maxLod = VK_LOD_CLAMP_NONE,
                        .borderColor = info.border});
}

}  // namespace tachylite::support
