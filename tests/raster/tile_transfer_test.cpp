#include "runtime/raster/tile_transfer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "hw/abi/raster_fragment.h"

namespace tachylite::runtime::raster {
namespace {

constexpr size_t kPitchBytes = 1500;

/// Blocks lie in rows. A block is two quads side by side, and a quad's pixels are in reading order.
size_t word_of_pixel(size_t x, size_t y) {
  return (y / 2 * abi::kTileColumns + x / 4) * 8 + x % 4 / 2 * 4 + y % 2 * 2 + x % 2;
}

void check(const abi::Format& format, const Bounds& area) {
  std::vector<std::byte> image(kPitchBytes * area.height());
  std::minstd_rand random(1);
  std::ranges::generate(image, [&] { return static_cast<std::byte>(random()); });

  std::vector<std::byte> expected_planes(4 * size_t{abi::kTilePlaneBytes}), expected_image(image.size());
  for (size_t y = 0; y < size_t(area.height()); ++y) {
    for (size_t byte = 0; byte < size_t(area.width()) * format.block_bytes; ++byte) {
      const size_t in_texel = byte % format.block_bytes;
      const size_t word = word_of_pixel(area.x0 + byte / format.block_bytes, area.y0 + y);
      expected_planes[in_texel / 4 * abi::kTilePlaneBytes + word * 4 + in_texel % 4] =
          expected_image[y * kPitchBytes + byte] = image[y * kPitchBytes + byte];
    }
  }
  std::vector<std::byte> planes(expected_planes.size()), stored(image.size());
  load_planes({image.data(), kPitchBytes, planes.data(), area}, format);
  EXPECT_TRUE(planes == expected_planes) << format.name;
  store_planes({stored.data(), kPitchBytes, planes.data(), area}, format);
  EXPECT_TRUE(stored == expected_image) << format.name;
}

TEST(TileTransfer, WholeLinesCanBeStreamed) {
  for (const VkFormat name : {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32A32_UINT}) {
    const abi::Format& format = abi::format_of(name);
    std::vector<std::byte> planes(4 * size_t{abi::kTilePlaneBytes});
    std::minstd_rand random(1);
    std::ranges::generate(planes, [&] { return static_cast<std::byte>(random()); });
    alignas(64) std::array<std::byte, 1024> stored{}, streamed{};
    store_planes({stored.data(), 256, planes.data(), {0, 0, 16, 4}}, format);
    const TileTransfer transfer{streamed.data(), 256, planes.data(), {0, 0, 16, 4}};
    ASSERT_TRUE(can_stream(transfer, format));
    stream_planes(transfer, format);
    EXPECT_TRUE(streamed == stored) << format.name;
    EXPECT_FALSE(can_stream({streamed.data() + 4, 256, planes.data(), {0, 0, 16, 4}}, format));
  }
}

TEST(TileTransfer, TexelsOfEverySizeGoToTheirPlanesAndBack) {
  for (const VkFormat format : {VK_FORMAT_R8_UINT, VK_FORMAT_R16_UINT, VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT,
                                VK_FORMAT_R32G32B32A32_UINT}) {
    check(abi::format_of(format), {4, 2, 24, 12});
    check(abi::format_of(format), {3, 1, 10, 6});
  }
}

}  // namespace
}  // namespace tachylite::runtime::raster
