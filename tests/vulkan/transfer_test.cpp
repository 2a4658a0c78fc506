#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageSubresourceLayers kColor{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
using Bytes = std::vector<uint8_t>;

class Transfer : public DeviceTest {
 protected:
  Image make_image(VkFormat format, uint32_t width, uint32_t height, uint32_t levels = 1, uint32_t layers = 1) const {
    return {device_, {format, width, height, VK_IMAGE_USAGE_TRANSFER_DST_BIT, VK_SAMPLE_COUNT_1_BIT, levels, layers}};
  }

  void clear(const Image& image, const VkClearColorValue& color, const VkImageSubresourceRange& range) const {
    run([&](Commands& commands) { vkCmdClearColorImage(commands, image, kGeneral, &color, 1, &range); });
  }

  void blit(const Image& from, const Image& to, const VkImageBlit& region, VkFilter filter) const {
    run([&](Commands& commands) { vkCmdBlitImage(commands, from, kGeneral, to, kGeneral, 1, &region, filter); });
  }
};

TEST_F(Transfer, FillUpdateAndCopyBuffers) {
  const Buffer source(device_, Bytes{1, 2, 3, 4, 5, 6, 7, 8});
  const Buffer result(device_, 23);
  run([&](Commands& commands) {
    vkCmdFillBuffer(commands, result, 12, VK_WHOLE_SIZE, 0x0d0c0b0a);
    vkCmdUpdateBuffer(commands, result, 8, 4, Bytes{20, 21, 22, 23}.data());
    const VkBufferCopy regions[] = {{5, 1, 3}, {0, 6, 1}};
    vkCmdCopyBuffer(commands, source, result, 2, regions);
  });
  EXPECT_EQ(result.read<uint8_t>(),
            (Bytes{0, 6, 7, 8, 0, 0, 1, 0, 20, 21, 22, 23, 10, 11, 12, 13, 10, 11, 12, 13, 0, 0, 0}));
}

TEST_F(Transfer, EveryLevelAndLayerKeepsItsOwnTexels) {
  const Image image = make_image(VK_FORMAT_R32_UINT, 301, 77, level_count(301, 77), 3);
  const auto texels = [&](uint32_t level) {
    return sequence(3 * image.extent(level).width * image.extent(level).height, level << 24);
  };
  for (uint32_t level = 0; level < image.info().levels; ++level) image.write(texels(level), {level});
  for (uint32_t level = 0; level < image.info().levels; ++level) EXPECT_EQ(image.read({level}), texels(level));
}

TEST_F(Transfer, BufferRowsAndImageOffsets) {
  const Image image = make_image(VK_FORMAT_R8_UINT, 5, 3);
  image.write(Bytes(15));
  const Buffer source(device_, Bytes{0, 0, 0, 0, 1, 2, 9, 3, 4, 9});
  const Buffer result(device_, Bytes(8, 7));
  run([&](Commands& commands) {
    const VkBufferImageCopy in{4, 3, 0, kColor, {3, 1, 0}, {2, 2, 1}}, out{0, 4, 0, kColor, {2, 1, 0}, {3, 2, 1}};
    vkCmdCopyBufferToImage(commands, source, image, kGeneral, 1, &in);
    commands.barrier();
    vkCmdCopyImageToBuffer(commands, image, kGeneral, result, 1, &out);
  });
  EXPECT_EQ(image.read<uint8_t>(), (Bytes{0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 3, 4}));
  EXPECT_EQ(result.read<uint8_t>(), (Bytes{0, 1, 2, 7, 0, 3, 4, 7}));
}

TEST_F(Transfer, ImageCopyKeepsBitsAcrossFormatsAndLayers) {
  const Image from = make_image(VK_FORMAT_R32_SFLOAT, 3, 2, 1, 2), to = make_image(kBytes, 2, 2);
  from.write(sequence(12, 0x7f800001));
  to.write(Words(4));
  run([&](Commands& commands) {
    const VkImageCopy region{{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 1}, {2, 0, 0}, kColor, {1, 0, 0}, {1, 2, 1}};
    vkCmdCopyImage(commands, from, kGeneral, to, kGeneral, 1, &region);
  });
  EXPECT_EQ(to.read(), (Words{0, 0x7f800009, 0, 0x7f80000c}));
}

TEST_F(Transfer, ClearsEncodeEachFormat) {
  const std::pair<VkFormat, uint32_t> encodings[] = {{VK_FORMAT_R8G8B8A8_UNORM, 0xff00ff33},
                                                     {VK_FORMAT_B8G8R8A8_UNORM, 0xff33ff00},
                                                     {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 0xc00ffccd},
                                                     {VK_FORMAT_R32_SFLOAT, 0x3e4ccccd}};
  for (const auto& [format, texel] : encodings) {
    const Image image = make_image(format, 3, 3);
    clear(image, {{0.2f, 1, 0, 1}}, image.range());
    EXPECT_EQ(image.read(), Words(9, texel)) << format;
  }
  const Image halves = make_image(VK_FORMAT_R16G16_SFLOAT, 1, 1), signs = make_image(VK_FORMAT_R16G16_SINT, 1, 1);
  clear(halves, {{1.5f, -2}}, halves.range());
  clear(signs, {.int32 = {-2, 300}}, signs.range());
  EXPECT_EQ(halves.read(), Words{0xc0003e00});
  EXPECT_EQ(signs.read(), Words{0x012cfffe});
}

TEST_F(Transfer, ClearTouchesOnlyItsRange) {
  const Image image = make_image(VK_FORMAT_R32_UINT, 2, 1, 2, 3);
  clear(image, {.uint32 = {1}}, image.range());
  clear(image, {.uint32 = {2}}, {VK_IMAGE_ASPECT_COLOR_BIT, 1, VK_REMAINING_MIP_LEVELS, 1, VK_REMAINING_ARRAY_LAYERS});
  EXPECT_EQ(image.read({0}), Words(6, 1));
  EXPECT_EQ(image.read({1}), (Words{1, 2, 2}));
}

TEST_F(Transfer, DepthAndStencilAreClearedApart) {
  const Image image = make_image(VK_FORMAT_D32_SFLOAT_S8_UINT, 4, 3);
  run([&](Commands& commands) {
    VkImageSubresourceRange range = image.range();
    const VkClearDepthStencilValue both{0.25f, 7}, stencil_only{1, 9};
    vkCmdClearDepthStencilImage(commands, image, kGeneral, &both, 1, &range);
    commands.barrier();
    range.aspectMask = VK_IMAGE_ASPECT_STENCIL_BIT;
    vkCmdClearDepthStencilImage(commands, image, kGeneral, &stencil_only, 1, &range);
  });
  EXPECT_EQ(image.read<float>(), std::vector(12, 0.25f));
  EXPECT_EQ(image.read<uint8_t>({0, VK_IMAGE_ASPECT_STENCIL_BIT}), Bytes(12, 9));
}

TEST_F(Transfer, NearestBlitScalesMirrorsAndConverts) {
  const Image from = make_image(VK_FORMAT_B8G8R8A8_UNORM, 2, 2), to = make_image(kBytes, 5, 2);
  from.write(Words{0xff0000, 0x00ff00, 0x0000ff, 0xffff00});
  to.write(Words(10));
  blit(from, to, {kColor, {{0, 2, 0}, {2, 0, 1}}, kColor, {{5, 0, 0}, {1, 2, 1}}}, VK_FILTER_NEAREST);
  EXPECT_EQ(picture_of(to), (Picture{".YYBB", ".GGRR"}));
}

TEST_F(Transfer, LinearBlitWeighsAndClampsAtTheEdge) {
  const Image from = make_image(kBytes, 2, 1), to = make_image(kBytes, 4, 1);
  from.write(Words{0x00ff, 0xff00});
  blit(from, to, {kColor, {{}, {2, 1, 1}}, kColor, {{}, {4, 1, 1}}}, VK_FILTER_LINEAR);
  EXPECT_EQ(to.read(), (Words{0x00ff, 191 | 64 << 8, 64 | 191 << 8, 0xff00}));
}

TEST_F(Transfer, SrgbBlitAveragesLightNotCodes) {
  const Image image = make_image(VK_FORMAT_R8G8B8A8_SRGB, 2, 1, 2);
  image.write(Words{0, 0xc80000ff});
  image.generate_mipmaps();
  const auto texel = image.read<std::array<uint8_t, 4>>({1})[0];
  EXPECT_NEAR(texel[0], 187.5, 0.6);
  EXPECT_EQ(texel[3], 100);
}

TEST_F(Transfer, LinearImageHasTheLayoutThatItReports) {
  const auto image =
      device_.create(vkCreateImage, vkDestroyImage,
                     {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, nullptr, 0, VK_IMAGE_TYPE_2D, kBytes, VkExtent3D{5, 3, 1}, 1,
                      1, VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_LINEAR, VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device_, image, &needs);
  const VkDeviceSize offset = needs.alignment;
  needs.size += offset;
  const auto memory =
      device_.allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  ASSERT_EQ(vkBindImageMemory(device_, image, memory, offset), VK_SUCCESS);
  const Buffer source(device_, sequence(15));
  run([&](Commands& commands) {
    transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, kGeneral);
    const VkBufferImageCopy region{.imageSubresource = kColor, .imageExtent = {5, 3, 1}};
    vkCmdCopyBufferToImage(commands, source, image, kGeneral, 1, &region);
  });

  const VkImageSubresource subresource{VK_IMAGE_ASPECT_COLOR_BIT};
  VkSubresourceLayout layout;
  vkGetImageSubresourceLayout(device_, image, &subresource, &layout);
  void* mapped = nullptr;
  ASSERT_EQ(vkMapMemory(device_, memory, offset, VK_WHOLE_SIZE, 0, &mapped), VK_SUCCESS);
  for (uint32_t y = 0; y < 3; ++y) {
    const uint32_t* row = static_cast<uint32_t*>(mapped) + (layout.offset + y * layout.rowPitch) / 4;
    EXPECT_EQ(Words(row, row + 5), sequence(5, 5 * y));
  }
}

}  // namespace
}  // namespace tachylite::test
