// What happens to a fragment after its shader: tests, blending and samples.
#include <algorithm>

#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

constexpr VkFormat kDepth = VK_FORMAT_D32_SFLOAT;
constexpr VkFormat kDepthStencil = VK_FORMAT_D32_SFLOAT_S8_UINT;
constexpr VkSampleCountFlagBits kFour = VK_SAMPLE_COUNT_4_BIT;
constexpr VkStencilFaceFlags kBothFaces = VK_STENCIL_FACE_FRONT_AND_BACK;

using Fragments = CanvasTest;

TEST_F(Fragments, EveryDepthComparison) {
  for (const VkFormat format : {VK_FORMAT_D16_UNORM, kDepth}) {
    const Image color = make_target(), depth = make_depth_target(format);
    const Pipeline pipeline = make_pipeline({.depth = format, .dynamic = {VK_DYNAMIC_STATE_DEPTH_COMPARE_OP}});
    // A row for each VkCompareOp; the columns are nearer than, level with and farther than what is stored.
    render({.colors = {&color}, .depth = &depth, .clear_depth = {0.25f}}, [&](Commands& commands) {
      commands.bind(pipeline);
      for (int op = 0; op < 8; ++op) {
        vkCmdSetDepthCompareOp(commands, VkCompareOp(op));
        for (const float x : {0.0f, 1.0f, 2.0f}) draw(commands, rectangle(x, op, x + 1, op + 1, kRed, x / 4));
      }
    });
    EXPECT_EQ(picture_of(color),
              (Picture{"........", "R.......", ".R......", "RR......", "..R.....", "R.R.....", ".RR.....", "RRR....."}))
        << format;
  }
}

TEST_F(Fragments, NearestSurfaceWinsAndLeavesItsDepth) {
  const Image color = make_target(), depth = make_depth_target(kDepth);
  const Pipeline writing = make_pipeline({.depth = kDepth}),
                 reading = make_pipeline({.depth = kDepth, .depth_write = false});
  Vertices slope = whole(kGreen);
  for (Vertex& vertex : slope) vertex.position[2] = (vertex.position[0] + 1) / 2;
  render({{&color}, &depth}, [&](Commands& commands) {
    commands.bind(writing);
    draw(commands, whole(kRed, 0.5f));
    draw(commands, slope);
    commands.bind(reading);
    draw(commands, rectangle(0, 0, 6, 8, kBlue, 0.25f));
  });
  EXPECT_EQ(picture_of(color), Picture(8, "GGBBBBRR"));
  const auto depths = depth.read<float>();
  for (size_t i = 0; i < 64; ++i) ASSERT_NEAR(depths[i], std::min((float(i % 8) + 0.5f) / 8, 0.5f), 1e-6f) << i;
}

TEST_F(Fragments, DepthBias) {
  const Image color = make_target(), depth = make_depth_target(kDepth);
  const Pipeline pipeline = make_pipeline({.depth_bias_constant = 1 << 20, .depth_bias_slope = 2, .depth = kDepth});
  Vertices slope = whole();
  for (Vertex& vertex : slope) vertex.position[2] = vertex.position[0] > 0 ? 0.75f : 0.5f;
  render({{&color}, &depth}, [&](Commands& commands) {
    commands.bind(pipeline);
    draw(commands, slope);
  });
  // The slope is 1/32 a pixel, and floats between 0.5 and 1 are 2^-24 apart.
  EXPECT_NEAR(depth.read<float>()[0], 0.5f + 0.5f / 32 + 2.0f / 32 + 1.0f / 16, 1e-5f);
}

TEST_F(Fragments, ShaderDiscardsAndWritesDepth) {
  const Image color = make_target(), depth = make_depth_target(kDepth);
  const Pipeline pipeline = make_pipeline({.fragment = shaders::kStripesFrag, .depth = kDepth});
  render({.colors = {&color}, .depth = &depth, .clear_depth = {0.5f}}, [&](Commands& commands) {
    commands.bind(pipeline);
    draw(commands, whole(kRed, 0.9f));
  });
  Picture expected(4, "R.R.R.R.");
  expected.resize(8, "........");
  EXPECT_EQ(picture_of(color), expected);
  const auto depths = depth.read<float>();
  EXPECT_EQ(depths[8], 1.5f / 8);
  EXPECT_EQ(depths[9], 0.5f);
}

TEST_F(Fragments, HiddenAndHelperInvocationsHaveNoSideEffects) {
  const Image color = make_target(), depth = make_depth_target(kDepth);
  const Buffer count(device_, Words{0});
  const DescriptorSet set(device_, {storage(count)});
  const Pipeline pipeline =
      make_pipeline({.fragment = shaders::kCountEarlyFrag, .sets = {set.layout()}, .depth = kDepth});
  render({{&color}, &depth}, [&](Commands& commands) {
    commands.bind(pipeline, {set});
    draw(commands, rectangle(1, 1, 4, 4, kRed, 0.25f));
    draw(commands, rectangle(3, 3, 6, 6, kGreen, 0.5f));
  });
  EXPECT_EQ(count.read<uint32_t>(), Words{9 + 8});
}

TEST_F(Fragments, EveryStencilOperation) {
  const Image color = make_target(), depth = make_depth_target(kDepthStencil);
  const Pipeline pipeline = make_pipeline({.depth = kDepthStencil,
                                           .stencil = kDepthStencil,
                                           .stencil_op = {.compareMask = 0xff, .writeMask = 0xff, .reference = 0x42},
                                           .dynamic = {VK_DYNAMIC_STATE_STENCIL_OP}});
  using Row = std::vector<uint8_t>;
  // Keep, zero, replace, increment and clamp, decrement and clamp, invert, increment and wrap, decrement and wrap.
  for (const Row& expected : {Row{0, 0, 0x42, 1, 0, 255, 1, 255}, Row{255, 0, 0x42, 255, 254, 0, 0, 254}}) {
    render({.colors = {&color}, .depth = &depth, .clear_depth = {0.5f, expected[0]}}, [&](Commands& commands) {
      commands.bind(pipeline);
      for (int x = 0; x < 8; ++x) {
        const VkStencilOp op = VkStencilOp(x), keep = VK_STENCIL_OP_KEEP;
        vkCmdSetStencilOp(commands, kBothFaces, op, keep, keep, VK_COMPARE_OP_NEVER);
        draw(commands, rectangle(x, 0, x + 1, 1));
        vkCmdSetStencilOp(commands, kBothFaces, keep, op, keep, VK_COMPARE_OP_ALWAYS);
        draw(commands, rectangle(x, 1, x + 1, 2));
        vkCmdSetStencilOp(commands, kBothFaces, keep, keep, op, VK_COMPARE_OP_ALWAYS);
        draw(commands, rectangle(x, 2, x + 1, 3, kRed, 0.75f));
      }
    });
    const Row values = depth.read<uint8_t>({0, VK_IMAGE_ASPECT_STENCIL_BIT});
    for (int y = 0; y < 3; ++y) EXPECT_EQ(Row(&values[8 * y], &values[8 * y + 8]), expected) << y;
  }
}

TEST_F(Fragments, StencilMasksAndFaces) {
  const Image color = make_target(), depth = make_depth_target(kDepthStencil);
  const Pipeline pipeline = make_pipeline(
      {.depth = kDepthStencil,
       .stencil = kDepthStencil,
       .stencil_op = {VK_STENCIL_OP_KEEP, VK_STENCIL_OP_REPLACE, VK_STENCIL_OP_KEEP, VK_COMPARE_OP_LESS, 0x0f, 0xf0},
       .dynamic = {VK_DYNAMIC_STATE_STENCIL_REFERENCE}});
  render({.colors = {&color}, .depth = &depth, .clear_depth = {1, 0x15}}, [&](Commands& commands) {
    commands.bind(pipeline);
    vkCmdSetStencilReference(commands, VK_STENCIL_FACE_FRONT_BIT, 0xa4);
    vkCmdSetStencilReference(commands, VK_STENCIL_FACE_BACK_BIT, 0x06);
    draw(commands, rectangle(0, 0, 4, 8));
    draw(commands, rectangle(8, 0, 4, 8));
  });
  EXPECT_EQ(picture_of(color), Picture(8, "RRRR...."));
  const auto values = depth.read<uint8_t>({0, VK_IMAGE_ASPECT_STENCIL_BIT});
  EXPECT_EQ(values[0], 0xa5);
  EXPECT_EQ(values[7], 0x15);
}

class Blending : public CanvasTest {
 protected:
  static constexpr Vec4 kSource{0.9f, 0.5f, 0.1f, 0.7f}, kStored{0.2f, 0.4f, 0.6f, 0.8f};
  static constexpr Vec4 kConstant{0.3f, 0.6f, 0.75f, 0.25f};

  /// The table of blend factors in the specification. Each odd factor after ONE is one minus the one before.
  static float factor(int name, size_t channel) {
    if (name == VK_BLEND_FACTOR_SRC_ALPHA_SATURATE) return channel == 3 ? 1 : std::min(kSource[3], 1 - kStored[3]);
    const float even[] = {0,          kSource[channel],   kStored[channel], kSource[3],
                          kStored[3], kConstant[channel], kConstant[3]};
    return name % 2 == 0 ? even[name / 2] : 1 - even[name / 2];
  }

  static float blend(int op, int source_factor, int stored_factor, size_t channel) {
    const float s = kSource[channel], d = kStored[channel];
    const float sf = s * factor(source_factor, channel), df = d * factor(stored_factor, channel);
    const float by_op[] = {sf + df, sf - df, df - sf, std::min(s, d), std::max(s, d)};
    return std::clamp(by_op[op], 0.0f, 1.0f);
  }

  /// In steps of 1/255.
  Vec4 draw_over_stored(const VkPipelineColorBlendAttachmentState& state) {
    const Image target = make_target();
    const Pipeline pipeline = make_pipeline({.blend = state, .dynamic = {VK_DYNAMIC_STATE_BLEND_CONSTANTS}});
    render({.colors = {&target}, .clear_color = {{kStored[0], kStored[1], kStored[2], kStored[3]}}},
           [&](Commands& commands) {
             commands.bind(pipeline);
             vkCmdSetBlendConstants(commands, kConstant.data());
             draw(commands, whole(kSource));
           });
    const auto [r, g, b, a] = target.read<std::array<uint8_t, 4>>()[9];
    return {float(r), float(g), float(b), float(a)};
  }
};

TEST_F(Blending, EveryFactorAndOperation) {
  for (int i = 0; i < 19; ++i) {
    const int op = i < 15 ? 0 : i - 14, source = i % 15, stored = (i + 4) % 14;
    const int alpha_op = (op + 2) % 5, alpha_source = (i + 7) % 15, alpha_stored = (i + 9) % 14;
    Vec4 expected{0, 0, 0, 255 * blend(alpha_op, alpha_source, alpha_stored, 3)};
    for (size_t channel = 0; channel < 3; ++channel) expected[channel] = 255 * blend(op, source, stored, channel);
    EXPECT_TRUE(
        near(draw_over_stored({VK_TRUE, VkBlendFactor(source), VkBlendFactor(stored), VkBlendOp(op),
                               VkBlendFactor(alpha_source), VkBlendFactor(alpha_stored), VkBlendOp(alpha_op), 0xf}),
             expected, 1.5f))
        << i;
  }
}

TEST_F(Blending, EachAttachmentHasItsOwnSecondSource) {
  const Image first = make_target(), second = make_target();
  const Pipeline pipeline =
      make_pipeline({.fragment = shaders::kTwoSourcesFrag,
                     .colors = {first.info().format, second.info().format},
                     .blend = {VK_TRUE, VK_BLEND_FACTOR_SRC1_COLOR, VK_BLEND_FACTOR_ZERO, VK_BLEND_OP_ADD,
                               VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA, VK_BLEND_FACTOR_ZERO, VK_BLEND_OP_ADD, 0xf}});
  render({{&first, &second}}, [&](Commands& commands) {
    commands.bind(pipeline);
    draw(commands, whole({1, 0, 0, 1}));
  });
  EXPECT_EQ(first.read()[0], 204U << 24 | 51);
  EXPECT_EQ(second.read()[0], 153U << 24 | 102);
}

TEST_F(Blending, WriteMaskKeepsOtherChannels) {
  EXPECT_TRUE(near(draw_over_stored({.colorWriteMask = VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_A_BIT}),
                   {51, 127.5f, 153, 178.5f}, 0.5f));
}

TEST_F(Blending, SrgbTargetsBlendInLinearLight) {
  Vertices layers = whole({1, 1, 1, 1}), shade = whole({0, 0, 0, 0.5f});
  layers.insert(layers.end(), shade.begin(), shade.end());
  const Image target = render({.colors = {VK_FORMAT_R8G8B8A8_SRGB}, .blend = kAlphaBlend}, layers);
  EXPECT_NEAR(target.read()[0] & 0xff, 187.5, 1);
}

TEST_F(Fragments, SeveralAttachmentsOfDifferentFormats) {
  const Image colors = make_target(VK_FORMAT_R5G6B5_UNORM_PACK16), numbers = make_target(VK_FORMAT_R16G16_SINT);
  const Pipeline pipeline =
      make_pipeline({.fragment = shaders::kTwoOutputsFrag, .colors = {colors.info().format, numbers.info().format}});
  render({{&colors, &numbers}}, [&](Commands& commands) {
    commands.bind(pipeline);
    draw(commands, whole({2, 1.0f / 3, -1, 1}));
  });
  EXPECT_EQ(colors.read<uint16_t>(), std::vector<uint16_t>(64, 31 << 11 | 21 << 5));
  EXPECT_EQ(numbers.read()[6 * 8 + 1], 0x0002fffd);
}

class Multisampling : public CanvasTest {
 protected:
  /// The red of the first row, in 255ths.
  static std::vector<int> reds(const Image& image) {
    const Words texels = image.read();
    std::vector<int> row(8);
    std::transform(texels.begin(), texels.begin() + 8, row.begin(), [](uint32_t texel) { return texel & 0xff; });
    return row;
  }

  /// Its quarters are whole numbers of 255ths.
  static constexpr Vec4 kDimRed{200.0f / 255, 0, 0, 1};
  const Image samples_ = make_target(kBytes, kFour), resolved_ = make_target();
};

TEST_F(Multisampling, StandardLocationsResolvedByThePassAndByCommand) {
  const Pipeline pipeline = make_pipeline({.samples = kFour});
  // The four samples are at (3, 1), (7, 3), (1, 5) and (5, 7) eighths of a pixel.
  render({.colors = {&samples_}, .resolve = &resolved_}, [&](Commands& commands) {
    commands.bind(pipeline);
    for (const float x : {0.0f, 1.0f, 2.0f, 3.0f, 4.0f}) draw(commands, rectangle(x, 0, x + x / 4, 1, kDimRed));
    draw(commands, rectangle(5.25, 0, 5.5, 0.25, kDimRed));
    draw(commands, rectangle(6, 0, 6.25, 0.5, kDimRed));
    draw(commands, rectangle(7.5, 0.25, 8, 1, kDimRed));
  });
  const std::vector<int> expected{0, 50, 100, 150, 200, 50, 0, 100};
  EXPECT_EQ(reds(resolved_), expected);

  const Image again = make_target();
  run([&](Commands& commands) {
    const VkImageSubresourceLayers color{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageResolve region{color, {}, color, {}, again.extent()};
    vkCmdResolveImage(commands, samples_, VK_IMAGE_LAYOUT_GENERAL, again, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  });
  EXPECT_EQ(reds(again), expected);
}

TEST_F(Multisampling, DepthIsTestedAtEachSample) {
  const Image depth = make_depth_target(kDepth, kFour);
  const Pipeline pipeline = make_pipeline({.samples = kFour, .depth = kDepth});
  Vertices slope = whole(kDimRed);
  for (Vertex& vertex : slope) vertex.position[2] = (vertex.position[0] + 1) / 2;
  render({.colors = {&samples_}, .depth = &depth, .resolve = &resolved_, .clear_depth = {2.75f / 8}},
         [&](Commands& commands) {
           commands.bind(pipeline);
           draw(commands, slope);
         });
  EXPECT_EQ(reds(resolved_), (std::vector{200, 200, 150, 0, 0, 0, 0, 0}));
}

TEST_F(Multisampling, ShadingAtEachSample) {
  const Image samples = make_target(kFloats, kFour), resolved = make_target(kFloats);
  const Pipeline pipeline = make_pipeline({.fragment = shaders::kPerSampleFrag, .samples = kFour, .colors = {kFloats}});
  render({.colors = {&samples}, .resolve = &resolved}, [&](Commands& commands) {
    commands.bind(pipeline);
    draw(commands, whole());
  });
  EXPECT_TRUE(near(resolved.read<Vec4>()[9], {(7 + 2 * 1 + 3 * 5) / 32.0f, (3 + 2 * 5 + 3 * 7) / 32.0f, 0, 1}, 1e-6f));
}

}  // namespace
}  // namespace tachylite::test
