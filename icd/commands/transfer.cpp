// Copies, fills, clears, blits and resolves.
#include <vector>

#include "icd/buffer.h"
#include "icd/command_buffer.h"
#include "icd/entry_points.h"
#include "icd/image.h"

namespace tachylite::icd {
namespace {

template <typename Info>
auto regions_of(const Info* info) {
  return std::span(info->pRegions, info->regionCount);
}

const runtime::Image* image_of(VkImage image) { return &from_handle(image)->bound(); }

void clear_image(CommandBuffer& commands, const Image& image, const VkClearValue& value,
                 std::span<const VkImageSubresourceRange> ranges) {
  for (const VkImageSubresourceRange& range : ranges)
    commands.record(command::ClearImage{&image.bound(), value, range});
}

/// A newer region is an older one with a type and a chain before it.
template <typename Newer, typename Older>
std::vector<Newer> upgrade(const Older* regions, uint32_t count, VkStructureType type) {
  static_assert(sizeof(Newer) == align_up(sizeof(VkBaseInStructure) + sizeof(Older), alignof(Newer)));
  std::vector<Newer> upgraded(count, Newer{type});
  for (uint32_t index = 0; index < count; ++index) {
    std::memcpy(reinterpret_cast<std::byte*>(&upgraded[index]) + sizeof(VkBaseInStructure), &regions[index],
                sizeof(Older));
  }
  return upgraded;
}

}  // namespace

void api::CmdCopyBuffer2(CommandBuffer& commands, const VkCopyBufferInfo2* info) {
  for (const VkBufferCopy2& region : regions_of(info)) {
    commands.record(command::CopyBuffer{from_handle(info->srcBuffer)->address(region.srcOffset),
                                        from_handle(info->dstBuffer)->address(region.dstOffset), region.size});
  }
}

void api::CmdUpdateBuffer(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, VkDeviceSize size,
                          const void* data) {
  commands.record(
      command::CopyBuffer{address_of(commands.stream().copy(data, size).data()), buffer->address(offset), size});
}

void api::CmdFillBuffer(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, VkDeviceSize size,
                        uint32_t word) {
  commands.record(command::FillBuffer{buffer->address(offset), buffer->size_bytes(offset, size), word});
}

void api::CmdCopyBufferToImage2(CommandBuffer& commands, const VkCopyBufferToImageInfo2* info) {
  for (const VkBufferImageCopy2& region : regions_of(info)) {
    commands.record(
        command::CopyBufferToImage{from_handle(info->srcBuffer)->address(), image_of(info->dstImage), region});
  }
}

void api::CmdCopyImageToBuffer2(CommandBuffer& commands, const VkCopyImageToBufferInfo2* info) {
  for (const VkBufferImageCopy2& region : regions_of(info)) {
    commands.record(
        command::CopyImageToBuffer{image_of(info->srcImage), from_handle(info->dstBuffer)->address(), region});
  }
}

void api::CmdCopyImage2(CommandBuffer& commands, const VkCopyImageInfo2* info) {
  for (const VkImageCopy2& region : regions_of(info)) {
    commands.record(command::CopyImage{image_of(info->srcImage), image_of(info->dstImage), region});
  }
}

void api::CmdBlitImage2(CommandBuffer& commands, const VkBlitImageInfo2* info) {
  for (const VkImageBlit2& region : regions_of(info)) {
    commands.record(command::BlitImage{image_of(info->srcImage), image_of(info->dstImage), region, info->filter});
  }
}

void api::CmdResolveImage2(CommandBuffer& commands, const VkResolveImageInfo2* info) {
  for (const VkImageResolve2& region : regions_of(info)) {
    commands.record(command::ResolveImage{image_of(info->srcImage), image_of(info->dstImage), region});
  }
}

void api::CmdClearColorImage(CommandBuffer& commands, Image* image, VkImageLayout, const VkClearColorValue* color,
                             uint32_t count, const VkImageSubresourceRange* ranges) {
  clear_image(commands, *image, {.color = *color}, {ranges, count});
}

void api::CmdClearDepthStencilImage(CommandBuffer& commands, Image* image, VkImageLayout,
                                    const VkClearDepthStencilValue* value, uint32_t count,
                                    const VkImageSubresourceRange* ranges) {
  clear_image(commands, *image, {.depthStencil = *value}, {ranges, count});
}

void api::CmdCopyBuffer(CommandBuffer& commands, Buffer* source, Buffer* destination, uint32_t count,
                        const VkBufferCopy* regions) {
  const auto newer = upgrade<VkBufferCopy2>(regions, count, VK_STRUCTURE_TYPE_BUFFER_COPY_2);
  const VkCopyBufferInfo2 info = {
      VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, nullptr, to_handle(source), to_handle(destination), count, newer.data()};
  CmdCopyBuffer2(commands, &info);
}

void api::CmdCopyBufferToImage(CommandBuffer& commands, Buffer* source, Image* destination, VkImageLayout,
                               uint32_t count, const VkBufferImageCopy* regions) {
  const auto newer = upgrade<VkBufferImageCopy2>(regions, count, VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2);
  const VkCopyBufferToImageInfo2 info = {.srcBuffer = to_handle(source),
                                         .dstImage = to_handle(destination),
                                         .regionCount = count,
                                         .pRegions = newer.data()};
  CmdCopyBufferToImage2(commands, &info);
}

void api::CmdCopyImageToBuffer(CommandBuffer& commands, Image* source, VkImageLayout, Buffer* destination,
                               uint32_t count, const VkBufferImageCopy* regions) {
  const auto newer = upgrade<VkBufferImageCopy2>(regions, count, VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2);
  const VkCopyImageToBufferInfo2 info = {.srcImage = to_handle(source),
                                         .dstBuffer = to_handle(destination),
                                         .regionCount = count,
                                         .pRegions = newer.data()};
  CmdCopyImageToBuffer2(commands, &info);
}

void api::CmdCopyImage(CommandBuffer& commands, Image* source, VkImageLayout, Image* destination, VkImageLayout,
                       uint32_t count, const VkImageCopy* regions) {
  const auto newer = upgrade<VkImageCopy2>(regions, count, VK_STRUCTURE_TYPE_IMAGE_COPY_2);
  const VkCopyImageInfo2 info = {.srcImage = to_handle(source),
                                 .dstImage = to_handle(destination),
                                 .regionCount = count,
                                 .pRegions = newer.data()};
  CmdCopyImage2(commands, &info);
}

void api::CmdBlitImage(CommandBuffer& commands, Image* source, VkImageLayout, Image* destination, VkImageLayout,
                       uint32_t count, const VkImageBlit* regions, VkFilter filter) {
  const auto newer = upgrade<VkImageBlit2>(regions, count, VK_STRUCTURE_TYPE_IMAGE_BLIT_2);
  const VkBlitImageInfo2 info = {.srcImage = to_handle(source),
                                 .dstImage = to_handle(destination),
                                 .regionCount = count,
                                 .pRegions = newer.data(),
                                 .filter = filter};
  CmdBlitImage2(commands, &info);
}

void api::CmdResolveImage(CommandBuffer& commands, Image* source, VkImageLayout, Image* destination, VkImageLayout,
                          uint32_t count, const VkImageResolve* regions) {
  const auto newer = upgrade<VkImageResolve2>(regions, count, VK_STRUCTURE_TYPE_IMAGE_RESOLVE_2);
  const VkResolveImageInfo2 info = {.srcImage = to_handle(source),
                                    .dstImage = to_handle(destination),
                                    .regionCount = count,
                                    .pRegions = newer.data()};
  CmdResolveImage2(commands, &info);
}

}  // namespace tachylite::icd
