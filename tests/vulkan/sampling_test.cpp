#include <cmath>

#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

using Reds = std::vector<int>;
constexpr SamplerInfo kNearest{VK_FILTER_NEAREST, VK_SAMPLER_MIPMAP_MODE_NEAREST};

class Sampling : public CanvasTest {
 protected:
  std::vector<Vec4> sample(const Binding& texture, const std::vector<Vec4>& points,
                           Spirv shader = shaders::kSampleAtComp, const Words& constants = {}) const {
    const Buffer buffer(device_, points);
    const DescriptorSet set(device_, {storage(buffer), texture});
    const Pipeline pipeline(device_, ComputeInfo{shader, {set.layout()}, constants});
    run([&](Commands& commands) {
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, uint32_t(points.size()), 1, 1);
    });
    return buffer.read<Vec4>();
  }

  /// The red that is sampled at each point, in 255ths.
  Reds reds(const Image& image, const SamplerInfo& info, const std::vector<Vec4>& points,
            Spirv shader = shaders::kSampleAtComp) const {
    const auto sampler = make_sampler(device_, info);
    Reds values;
    for (const Vec4& color : sample(sampled(image, sampler), points, shader)) {
      values.push_back(int(std::lround(color[0] * 255)));
    }
    return values;
  }

  Image make_texture(const ImageInfo& info, const Words& texels) const {
    Image image(device_, info);
    image.write(texels);
    return image;
  }

  /// 64 by 64 texels, whose red is 40 times their level.
  Image make_numbered_levels() const {
    Image image(device_, {.width = 64, .height = 64, .levels = 7});
    for (uint32_t level = 0; level < 7; ++level) image.write(Words(4096 >> 2 * level, 40 * level), {level});
    return image;
  }

  /// Draws the texture with coordinates from 0 at the top left to (u, v) at the bottom right.
  Words draw_textured(const Image& image, const SamplerInfo& info, float u, float v, float bias = 0) {
    const auto sampler = make_sampler(device_, info);
    const DescriptorSet set(device_, {sampled(image, sampler)});
    Vertices vertices = whole();
    for (Vertex& vertex : vertices)
      vertex.color = {vertex.position[0] > 0 ? u : 0, vertex.position[1] > 0 ? v : 0, bias};
    return render({.fragment = shaders::kTexturedFrag, .sets = {set.layout()}}, vertices, {set}).read();
  }
};

TEST_F(Sampling, AddressModes) {
  const Image image = make_texture({.width = 3}, {10, 20, 30});
  std::vector<Vec4> points;
  for (int texel = -4; texel < 7; ++texel) points.push_back({(float(texel) + 0.5f) / 3, 0.5f});
  const auto with = [&](VkSamplerAddressMode mode) {
    return reds(image, {.filter = VK_FILTER_NEAREST, .address = mode, .border = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE},
                points);
  };
  EXPECT_EQ(with(VK_SAMPLER_ADDRESS_MODE_REPEAT), (Reds{30, 10, 20, 30, 10, 20, 30, 10, 20, 30, 10}));
  EXPECT_EQ(with(VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT), (Reds{30, 30, 20, 10, 10, 20, 30, 30, 20, 10, 10}));
  EXPECT_EQ(with(VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE), (Reds{10, 10, 10, 10, 10, 20, 30, 30, 30, 30, 30}));
  EXPECT_EQ(with(VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER), (Reds{255, 255, 255, 255, 10, 20, 30, 255, 255, 255, 255}));
}

TEST_F(Sampling, BilinearWeightsAndGatherOrder) {
  const Image image = make_texture({.width = 2, .height = 2}, {0, 64, 128, 240});
  EXPECT_EQ(reds(image, {}, {{0.25f, 0.25f}, {0.5f, 0.25f}, {0.5f, 0.5f}, {0.375f, 0.625f}, {0, 0.75f}}),
            (Reds{0, 32, 108, 121, 184}));
  const auto sampler = make_sampler(device_);
  EXPECT_TRUE(near(sample(sampled(image, sampler), {{0.5f, 0.5f}}, shaders::kSampleAtComp, {VK_TRUE})[0],
                   {128 / 255.0f, 240 / 255.0f, 64 / 255.0f, 0}, 1e-6f));
}

TEST_F(Sampling, ThreeToOneRoundsToTheNearestByte) {
  size_ = 4;
  const Words pixels = draw_textured(make_texture({.width = 2}, {0x00ff, 0xff00}), {}, 1, 1);
  EXPECT_EQ(pixels[1], 191 | 64 << 8);
  EXPECT_EQ(pixels[2], 64 | 191 << 8);
}

TEST_F(Sampling, OneTexelToAPixelCopiesTheImage) {
  size_ = 128;
  const Words texels = random_words(128 * 128, ~0u);
  const Image image = make_texture({.width = 128, .height = 128}, texels);
  EXPECT_EQ(draw_textured(image, kNearest, 1, 1), texels);
  EXPECT_EQ(draw_textured(image, {}, 1, 1), texels);
}

TEST_F(Sampling, ExplicitLevels) {
  const Image image = make_numbered_levels();
  const std::vector<Vec4> points{{0, 0, -1}, {0, 0, 0.25f}, {0, 0, 1.75f}, {0, 0, 5}, {0, 0, 9}};
  EXPECT_EQ(reds(image, kNearest, points), (Reds{0, 0, 80, 200, 240}));
  EXPECT_EQ(reds(image, {}, points), (Reds{0, 10, 70, 200, 240}));
}

TEST_F(Sampling, LevelFollowsTheLargerDerivativeAndTheBias) {
  const Image image = make_numbered_levels();
  EXPECT_EQ(draw_textured(image, {}, 0.0625f, 0.0625f), Words(64, 0));
  EXPECT_EQ(draw_textured(image, {}, 1, 0.25f), Words(64, 120));
  EXPECT_EQ(draw_textured(image, {}, 0.25f, -2), Words(64, 160));
  EXPECT_EQ(draw_textured(image, {}, 1, 1, -1.5f), Words(64, 60));
  // log2(6) levels; Vulkan asks for four bits of the fraction, and lets the logarithm be approximate.
  EXPECT_NEAR(draw_textured(image, {}, 0.75f, 0.1f)[0], 40 * std::log2(6), 5);
}

TEST_F(Sampling, EachLevelMadeByBlitsIsTheFilteredOneAbove) {
  const Image image = make_texture({.width = 32, .height = 16, .levels = 6}, random_words(32 * 16, 256));
  image.generate_mipmaps();
  for (uint32_t level = 1; level < 6; ++level) {
    const Words above = image.read({level - 1});
    const VkExtent3D size = image.extent(level);
    std::vector<Vec4> centres;
    for (uint32_t y = 0; y < size.height; ++y) {
      for (uint32_t x = 0; x < size.width; ++x) {
        centres.push_back(
            {(float(x) + 0.5f) / float(size.width), (float(y) + 0.5f) / float(size.height), float(level)});
      }
    }
    const Reds values = reds(image, {}, centres);
    const size_t next_row = image.extent(level - 1).height > 1 ? 2 * size.width : 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const uint32_t* top = &above[i / size.width * 2 * next_row + i % size.width * 2];
      ASSERT_NEAR(values[i], (top[0] + top[1] + top[next_row] + top[next_row + 1]) / 4.0, 1) << level << ", " << i;
    }
  }
}

TEST_F(Sampling, CubeFacesTheirOrientationAndSeams) {
  // Each texel's red is ten times its face, plus its index in the face.
  Words texels(24);
  for (uint32_t i = 0; i < 24; ++i) texels[i] = i / 4 * 10 + i % 4;
  const Image cube = make_texture({.width = 2, .height = 2, .layers = 6, .type = VK_IMAGE_VIEW_TYPE_CUBE}, texels);
  EXPECT_EQ(reds(cube, kNearest, {{2, 1, -1}, {-2, 1, -1}, {1, 2, 1}, {1, -2, 1}, {-1, -1, 2}, {-1, -1, -2}},
                 shaders::kSampleCubeComp),
            (Reds{1, 10, 23, 31, 42, 53}));
  // Midway between texel 0 of +X and texel 1 of +Z.
  EXPECT_NEAR(reds(cube, {}, {{2, 1, 2}}, shaders::kSampleCubeComp)[0], 20.5, 0.5);
}

TEST_F(Sampling, VolumesFilterInDepthButArraysPickALayer) {
  const Words texels{0, 100, 200, 240};
  EXPECT_EQ(reds(make_texture({.depth = 4, .type = VK_IMAGE_VIEW_TYPE_3D}, texels), {},
                 {{0, 0, 0.125f}, {0, 0, 0.5f}, {0, 0, 1}}, shaders::kSampleVolumeComp),
            (Reds{0, 150, 120}));
  EXPECT_EQ(reds(make_texture({.layers = 4, .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY}, texels), {},
                 {{0, 0, -2}, {0, 0, 1.25f}, {0, 0, 1.75f}, {0, 0, 8}}, shaders::kSampleLayersComp),
            (Reds{0, 100, 200, 240}));
}

TEST_F(Sampling, DepthComparison) {
  const Image image(device_, {VK_FORMAT_D32_SFLOAT, 2});
  image.write(std::vector{0.25f, 0.75f});
  EXPECT_EQ(
      reds(image, {.filter = VK_FILTER_NEAREST, .compare = VK_COMPARE_OP_LESS},
           {{0.25f, 0, 0.125f}, {0.25f, 0, 0.5f}, {0.75f, 0, 0.5f}, {0.75f, 0, 0.75f}}, shaders::kSampleShadowComp),
      (Reds{255, 0, 255, 0}));
}

TEST_F(Sampling, FormatsDecode) {
  struct Case {
    VkFormat format;
    Words texel;
    Vec4 color;
  };
  const Case cases[] = {
      {VK_FORMAT_B8G8R8A8_UNORM, {0xff336699}, {0.2f, 0.4f, 0.6f, 1}},
      {VK_FORMAT_R8G8B8A8_SNORM, {0x00807f81}, {-1, 1, -1, 0}},
      {VK_FORMAT_R8G8B8A8_SRGB, {0x33ff0a80}, {0.2158605f, 0.0030353f, 1, 0.2f}},
      {VK_FORMAT_R5G6B5_UNORM_PACK16, {31 << 11 | 21 << 5}, {1, 1 / 3.0f, 0, 1}},
      {VK_FORMAT_A2B10G10R10_UNORM_PACK32, {1u << 30 | 1023 << 20 | 682}, {2 / 3.0f, 0, 1, 1 / 3.0f}},
      {VK_FORMAT_B10G11R11_UFLOAT_PACK32, {0x1c0u << 22 | 0x400 << 11 | 0x3e0}, {1.5f, 2, 0.5f, 1}},
      {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, {17u << 27 | 64 << 18 | 256 << 9 | 384}, {3, 2, 0.5f, 1}},
      {VK_FORMAT_R16G16_SFLOAT, {0xc0003e00}, {1.5f, -2, 0, 1}},
      {VK_FORMAT_R32G32_SFLOAT, {0x42280000, 0xbf000000}, {42, -0.5f, 0, 1}},
  };
  const auto sampler = make_sampler(device_, kNearest);
  for (const auto& [format, texel, color] : cases) {
    const Image image = make_texture({format}, texel);
    EXPECT_TRUE(near(sample(sampled(image, sampler), {{}})[0], color, 2e-3f)) << format;
  }
}

TEST_F(Sampling, ViewsSwizzleAndStartAtALevel) {
  const Image image = make_numbered_levels();
  const auto view =
      device_.create(vkCreateImageView, vkDestroyImageView,
                     {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                      .image = image,
                      .viewType = VK_IMAGE_VIEW_TYPE_2D,
                      .format = kBytes,
                      .components = {VK_COMPONENT_SWIZZLE_ZERO, VK_COMPONENT_SWIZZLE_ONE, VK_COMPONENT_SWIZZLE_R},
                      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 2, 2, 0, 1}});
  const auto sampler = make_sampler(device_);
  Binding binding = sampled(image, sampler);
  binding.image.imageView = view;
  const auto colors = sample(binding, {{0, 0, 0}, {0, 0, 4}});
  EXPECT_TRUE(near(colors[0], {0, 1, 80 / 255.0f, 0}, 1e-4f));
  EXPECT_TRUE(near(colors[1], {0, 1, 120 / 255.0f, 0}, 1e-4f));
}

}  // namespace
}  // namespace tachylite::test
