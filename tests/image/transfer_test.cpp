#include "runtime/image/transfer.h"

#include <gtest/gtest.h>

#include <limits>
#include <numeric>
#include <set>

#include "runtime/image/descriptors.h"
#include "runtime/image/streaming.h"
#include "tests/image/fixture.h"

namespace tachylite::runtime {
namespace {

using Transfer = ImageFixture;

TEST(Formats, ChannelsLieInsideTheTexelAndApart) {
  for (const abi::Format& format : abi::all_formats()) {
    if (format.is_compressed() || format.block_bytes == 0) continue;
    EXPECT_EQ(&abi::format_of(format.vk), &format) << format.name;
    std::set<int> used;
    for (const abi::Channel& channel : format.channels) {
      for (int bit = channel.offset_bits; bit < channel.offset_bits + channel.bits; ++bit) {
        EXPECT_LT(bit, format.block_bytes * 8) << format.name;
        EXPECT_TRUE(used.insert(bit).second) << format.name;
      }
    }
  }
}

TEST(Formats, AnUnknownFormatHasNoFeatures) {
  for (const VkFormat format : {VK_FORMAT_UNDEFINED, VK_FORMAT_ASTC_4x4_SRGB_BLOCK, VK_FORMAT_MAX_ENUM}) {
    EXPECT_EQ(abi::image_features(format), 0U);
    EXPECT_EQ(abi::buffer_features(format), 0U);
  }
}

TEST(PackColor, RoundsAndClamps) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(pack_color(VK_FORMAT_R8G8B8A8_UNORM, {{0.75F, 0.25F, kNan, 7}})[0], 0xff0040bfU);
  EXPECT_EQ(pack_color(VK_FORMAT_B8G8R8A8_SRGB, {{0.5F, 0.002F, 1, 0.25F}})[0], 0x40bc07ffU);
  EXPECT_EQ(pack_color(VK_FORMAT_R8G8_SNORM, {{-2, 1}})[0], 0x7f81U);
  EXPECT_EQ(pack_color(VK_FORMAT_R5G6B5_UNORM_PACK16, {{1, 0, 0}})[0], 0xf800U);
  EXPECT_EQ(pack_color(VK_FORMAT_R16G16B16A16_SFLOAT, {{1, -65504, 0x1p-24F, 65520}}), (Texel{0xfbff3c00, 0x7c000001}));
  EXPECT_EQ(pack_color(VK_FORMAT_B10G11R11_UFLOAT_PACK32, {{1e9F, -1, kInfinity}})[0], 0xf80007bfU);
  EXPECT_EQ(pack_color(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, {{1, 0.5F, 0}})[0], 16U << 27 | 128U << 9 | 256U);
}

TEST(ImageLayout, SubresourcesLieApartAndInsideTheImage) {
  const Image image({.imageType = VK_IMAGE_TYPE_2D,
                     .format = VK_FORMAT_D24_UNORM_S8_UINT,
                     .extent = {37, 9, 1},
                     .mipLevels = 6,
                     .arrayLayers = 3});
  uint64_t end = 0;
  for (const VkImageAspectFlags aspect : {VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT}) {
    for (uint32_t layer = 0; layer < 3; ++layer) {
      for (uint32_t level = 0; level < 6; ++level) {
        const VkSubresourceLayout layout = image.subresource_layout({aspect, level, layer});
        EXPECT_GE(layout.offset, end);
        end = layout.offset + layout.size;
      }
    }
  }
  EXPECT_LE(end, image.size_bytes());
}

TEST(ImageLayout, AHugeImageReportsItsTrueSize) {
  const Image image({.imageType = VK_IMAGE_TYPE_2D,
                     .format = VK_FORMAT_R32G32B32A32_SFLOAT,
                     .extent = {16384, 16384, 1},
                     .mipLevels = 1,
                     .arrayLayers = 2048});
  EXPECT_GE(image.size_bytes(), uint64_t{1} << 43);
}

TEST_F(Transfer, FillsWholeWordsOnly) {
  for (const size_t count : {size_t{200'001}, kMaxCachedBytes / 4 + 1001}) {
    std::vector<uint32_t> words(count, 1);
    fill_buffer(engine, address_of(&words[1]), (words.size() - 2) * 4 + 3, 0xabcdef01);
    EXPECT_EQ(std::ranges::count(words, 0xabcdef01), words.size() - 2);
    EXPECT_EQ(words.front(), 1U);
    EXPECT_EQ(words.back(), 1U);
  }
}

TEST_F(Transfer, CopiesALargeBuffer) {
  for (const size_t count : {size_t{200'001}, kMaxCachedBytes / 4 + 1001}) {
    std::vector<uint32_t> source(count);
    std::iota(source.begin(), source.end(), 0);
    std::vector<uint32_t> destination(source.size());
    copy_buffer(engine, address_of(&source[1]), address_of(&destination[1]), source.size() * 4 - 4);
    EXPECT_TRUE(source == destination);
  }
}

TEST_F(Transfer, CopiesFromABufferWithLongerRows) {
  const Image image = make_image(VK_FORMAT_R8_UINT, {3, 3, 1});
  const std::vector<uint8_t> bytes = {9, 1, 2, 9, 9, 3, 4};
  copy_buffer_to_image(engine, address_of(bytes.data()), image,
                       {.bufferOffset = 1,
                        .bufferRowLength = 4,
                        .imageSubresource = kFirstLayer,
                        .imageOffset = {1, 1, 0},
                        .imageExtent = {2, 2, 1}});
  EXPECT_EQ(read<uint8_t>(image), (std::vector<uint8_t>{0, 0, 0, 0, 1, 2, 0, 3, 4}));
}

TEST_F(Transfer, CopiesSlicesToLayers) {
  const Image volume = make_image(VK_FORMAT_R8_UINT, {2, 1, 3});
  const Image layers = make_image(VK_FORMAT_R8_UINT, {2, 1, 1}, {.layers = 3});
  write<uint8_t>(volume, {1, 2, 3, 4, 5, 6});
  copy_image(engine, volume, layers,
             {.srcSubresource = kFirstLayer,
              .srcOffset = {0, 0, 1},
              .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 2},
              .extent = {2, 1, 2}});
  EXPECT_EQ(read<uint8_t>(layers), (std::vector<uint8_t>{3, 4, 5, 6, 0, 0}));
}

TEST_F(Transfer, ClearsTexelsOfThreeBytesInARectangleCutToTheSurface) {
  const Image image = make_image(VK_FORMAT_R8G8B8_UINT, {70, 2, 1});
  clear_surface(engine, image.surface(VK_IMAGE_ASPECT_COLOR_BIT, 0), {{1, -5}, {1000, 6}}, {0x030201});
  const std::vector<uint8_t> bytes = read<uint8_t>(image);
  for (size_t i = 0; i < bytes.size(); ++i) ASSERT_EQ(bytes[i], i >= 3 && i < 210 ? i % 3 + 1 : 0) << i;
}

TEST_F(Transfer, ClearsStencilWithoutDepth) {
  const Image image = make_image(VK_FORMAT_D32_SFLOAT_S8_UINT, {2, 1, 1});
  clear_image(engine, image, {.depthStencil = {0.5F, 0x107}}, {VK_IMAGE_ASPECT_STENCIL_BIT, 0, 1, 0, 1});
  EXPECT_EQ(read<uint8_t>(image, 0, VK_IMAGE_ASPECT_STENCIL_BIT), (std::vector<uint8_t>{7, 7}));
  EXPECT_EQ(read<float>(image, 0, VK_IMAGE_ASPECT_DEPTH_BIT), (std::vector<float>{0, 0}));
}

TEST_F(Transfer, BlitsAFullMipChain) {
  const Image image = make_image(VK_FORMAT_R8_UNORM, {4, 4, 1}, {.levels = 3});
  write<uint8_t>(image, {0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120});
  for (uint32_t level = 1; level < 3; ++level) {
    const int size = 4 >> level;
    blit_image(engine, image, image,
               {.srcSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level - 1, 0, 1},
                .srcOffsets = {{}, {2 * size, 2 * size, 1}},
                .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
                .dstOffsets = {{}, {size, size, 1}}},
               VK_FILTER_LINEAR);
  }
  EXPECT_EQ(read<uint8_t>(image, 1), (std::vector<uint8_t>{20, 36, 84, 100}));
  EXPECT_EQ(read<uint8_t>(image, 2), (std::vector<uint8_t>{60}));
}

TEST_F(Transfer, BlitsFlippedBetweenFormats) {
  const Image source = make_image(VK_FORMAT_R8_UNORM, {2, 1, 2});
  const Image destination = make_image(VK_FORMAT_R32_SFLOAT, {4, 1, 2});
  write<uint8_t>(source, {0, 51, 102, 255});
  blit_image(engine, source, destination,
             {.srcSubresource = kFirstLayer,
              .srcOffsets = {{0, 0, 2}, {2, 1, 0}},
              .dstSubresource = kFirstLayer,
              .dstOffsets = {{4, 0, 0}, {0, 1, 2}}},
             VK_FILTER_NEAREST);
  EXPECT_EQ(read<float>(destination), (std::vector<float>{1, 1, 0.4F, 0.4F, 0.2F, 0.2F, 0, 0}));
}

TEST_F(Transfer, ResolvesInEachMode) {
  const auto resolved = [&](VkFormat format, VkResolveModeFlagBits mode) {
    const Surface source = make_image(format, {11, 2, 1}, {.samples = 4}).surface(VK_IMAGE_ASPECT_COLOR_BIT, 0);
    const Image destination = make_image(format, {11, 2, 1});
    const std::array<uint8_t, 4> values = {100, 255, 0, 48};
    for (uint32_t i = 0; i < 4; ++i) *pointer_to<uint8_t>(source.address_at(10, 1, 0, i)) = values[i];
    resolve_surface(engine, source, destination.surface(VK_IMAGE_ASPECT_COLOR_BIT, 0), {{1, 0}, {99, 99}}, mode);
    return read<uint8_t>(destination).back();
  };
  EXPECT_EQ(resolved(VK_FORMAT_R8_UNORM, VK_RESOLVE_MODE_AVERAGE_BIT), 101);
  EXPECT_EQ(resolved(VK_FORMAT_R8_UINT, VK_RESOLVE_MODE_AVERAGE_BIT), 100);
  EXPECT_EQ(resolved(VK_FORMAT_R8_UNORM, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT), 100);
  EXPECT_EQ(resolved(VK_FORMAT_R8_UINT, VK_RESOLVE_MODE_MIN_BIT), 0);
  EXPECT_EQ(resolved(VK_FORMAT_R8_UNORM, VK_RESOLVE_MODE_MAX_BIT), 255);
  // The mean of the linear values 0.1274, 1, 0 and 0.0296 is 0.2893, which encodes as 146.4.
  EXPECT_EQ(resolved(VK_FORMAT_R8_SRGB, VK_RESOLVE_MODE_AVERAGE_BIT), 146);
}

}  // namespace
}  // namespace tachylite::runtime
