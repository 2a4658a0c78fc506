#include <gtest/gtest.h>

#include "samples/demo/renderer.h"

namespace tachylite::demo {
namespace {

constexpr uint32_t kBlock = 20;
constexpr uint32_t kColumns = 8;
constexpr uint32_t kRows = 5;

// The mean colour of each block as lavapipe 26.2 draws it. To renew them, run `tachylite-demo --size 160x100` on that
// driver, then `convert demo.png -scale 8x5 -depth 8 rgb:- | xxd -p -c 3`.
constexpr uint32_t kExpected[kRows][kColumns] = {
    {0x68646f, 0x69769a, 0x697fae, 0x6c81af, 0x818aaf, 0x9395b0, 0xcfbab0, 0xcab296},
    {0xa49394, 0xa18e8c, 0x958486, 0x8a7876, 0xad937f, 0xbba89d, 0xb9aaa5, 0xaaa0a7},
    {0xa99084, 0xa98e86, 0xa68d89, 0x8a6749, 0x896447, 0x9f8987, 0x9d8887, 0xae9995},
    {0x97857b, 0xa16a62, 0x605457, 0xa48f7f, 0x806d62, 0x706262, 0x433b40, 0x7c6f6f},
    {0x847970, 0x8c796f, 0x4b584c, 0x8b7a69, 0x84715d, 0x735e52, 0x907e6b, 0x9b8776},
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
  const support::Device device({.validate = true});
  const Scene scene = make_scene();
  const Renderer renderer(device, scene, {kColumns * kBlock, kRows * kBlock});
  renderer.render();

  const std::vector<uint32_t> pixels = renderer.pixels();
  for (uint32_t row = 0; row < kRows; ++row) {
    for (uint32_t column = 0; column < kColumns; ++column) {
      const glm::vec3 mean = mean_of_block(pixels, column, row);
      for (int channel = 0; channel < 3; ++channel) {
        EXPECT_NEAR(mean[channel], kExpected[row][column] >> (16 - 8 * channel) & 255, 5)
            << "column " << column << ", row " << row << ", channel " << channel;
      }
    }
  }
  EXPECT_EQ(device.take_messages(), std::vector<std::string>());
}

}  // namespace
}  // namespace tachylite::demo
