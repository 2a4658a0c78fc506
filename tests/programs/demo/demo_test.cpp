#include <gtest/gtest.h>

#include <cstdlib>

#include "samples/demo/renderer.h"

namespace tachylite::demo {
namespace {

constexpr uint32_t kBlock = 20;
constexpr uint32_t kColumns = 8;
constexpr uint32_t kRows = 5;

// The mean colour of each block as lavapipe 26.2 draws it. To renew them, run `tachylite-demo --size 160x100 --frames
// 4` on that driver, then `convert demo.png -scale 8x5 -depth 8 rgb:- | xxd -p -c 3`.
constexpr uint32_t kExpected[kRows][kColumns] = {
    {0x7b6f77, 0x7580a3, 0x7187b7, 0x7389b7, 0x8892b8, 0x9b9db9, 0xd7c3b9, 0xd6bda1},
    {0xb29b9a, 0xb19994, 0xa58f8c, 0x9a837b, 0xb39a85, 0xc6b1a5, 0xc0b1ac, 0xb0a5ac},
    {0xc5a594, 0xcbab9b, 0xc8aa9e, 0xae8057, 0xa67e57, 0xc0a59d, 0xc1a8a2, 0xc5aca7},
    {0xa68c82, 0xb3726b, 0x775659, 0xbca593, 0x9c8477, 0x7e6c6b, 0x524649, 0x867578},
    {0x827573, 0x8c7572, 0x736965, 0x947f70, 0x857160, 0x8b6f60, 0x917d6f, 0x9c867a},
};

glm::vec3 mean_of_block(const std::vector<uint32_t>& pixels, uint32_t column, uint32_t row) {
  glm::vec3 sum(0);
  for (uint32_t y = row * kBlock; y < (row + 1) * kBlock; ++y) {
    for (uint32_t x = column * kBlock; x < (column + 1) * kBlock; ++x) {
      sum += glm::vec3(support::unpack_color(pixels[y * kColumns * kBlock + x]));
    }
  }
  return sum * 255.0f / float(kBlock * kBlock);
}

TEST(Demo, DrawsWhatAnotherDriverDraws) {
  const support::Device device({.validate = true, .ray_tracing = true});
  const Scene scene = make_scene();
  Renderer renderer(device, scene, {kColumns * kBlock, kRows * kBlock});
  for (int frame = 0; frame < 4; ++frame) renderer.render();

  const std::vector<uint32_t> pixels = renderer.pixels();
  for (uint32_t row = 0; row < kRows; ++row) {
    for (uint32_t column = 0; column < kColumns; ++column) {
      const glm::vec3 mean = mean_of_block(pixels, column, row);
      for (int channel = 0; channel < 3; ++channel) {
        EXPECT_NEAR(mean[channel], kExpected[row][column] >> (16 - 8 * channel) & 255, 3)
            << "column " << column << ", row " << row << ", channel " << channel;
      }
    }
  }
  EXPECT_EQ(device.take_messages(), std::vector<std::string>());
}

std::vector<uint32_t> picture_on(const char* target, const Scene& scene) {
  setenv("TACHYLITE_TARGET", target, 1);
  const support::Device device({.ray_tracing = true});
  unsetenv("TACHYLITE_TARGET");
  Renderer renderer(device, scene, {32, 18});
  renderer.render();
  return renderer.pixels();
}

TEST(Demo, DrawsTheSameOnTheLibreSocDevice) {
  const Scene scene = make_scene();
  EXPECT_EQ(picture_on("libresoc", scene), picture_on("host", scene));
}

// Its own quotients and elementary functions differ in their last bits, which can send a ray past an edge.
TEST(Demo, DrawsNearlyTheSameOnTheRdna2Device) {
  const Scene scene = make_scene();
  const std::vector<uint32_t> expected = picture_on("host", scene);
  const std::vector<uint32_t> actual = picture_on("rdna2", scene);
  size_t differing = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    const glm::vec4 error = glm::abs(support::unpack_color(actual[index]) - support::unpack_color(expected[index]));
    differing += glm::any(glm::greaterThan(error, glm::vec4(1.5f / 255))) ? 1 : 0;
  }
  EXPECT_LE(differing, expected.size() / 100);
}

}  // namespace
}  // namespace tachylite::demo
