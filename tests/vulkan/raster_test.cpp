// Which pixels a draw covers, and the values that reach them.
#include <algorithm>
#include <cmath>

#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

using Raster = CanvasTest;

/// The first rows of a picture, the rest of which is black.
Picture top_rows(Picture rows) {
  rows.resize(8, "........");
  return rows;
}

TEST_F(Raster, PixelsWhoseCentresAreInside) {
  EXPECT_EQ(picture_of(render({}, {at(1, 1), at(1, 5.75), at(5.75, 1)})),
            top_rows({"........", ".RRRR...", ".RRR....", ".RR.....", ".R......"}));
  EXPECT_EQ(picture_of(render({}, rectangle(0.625, 0, 1.375, 8))), top_rows({}));
  EXPECT_EQ(picture_of(render({}, {at(0.5, 0.5), at(3.5, 3.5), at(7.5, 7.5)})), top_rows({}));
}

TEST_F(Raster, ManySliversBetweenPixelCentresDrawNothing) {
  Vertices vertices;
  for (int sliver = 0; sliver < 500; ++sliver) vertices.insert(vertices.end(), {at(0, 0.4), at(0, 0.6), at(7, 7.5)});
  for (const Vertex& corner : rectangle(0, 0, 2, 1)) vertices.push_back(corner);
  EXPECT_EQ(picture_of(render({}, vertices)), top_rows({"RR......"}));
}

TEST_F(Raster, RandomTrianglesAgreeWithExactArithmeticAndKeepTheirOrder) {
  size_ = 256;
  // Sixteenths of a pixel, the coarsest grid that Vulkan allows.
  struct Point {
    int64_t x, y;
  };
  const Words numbers = random_words(300 * 6, 16 * 256);
  const auto side = [](Point a, Point b, Point p) { return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x); };
  constexpr float kOnAnEdge = -1;
  std::vector<float> expected(size_ * size_);
  Vertices vertices;
  for (size_t t = 0; t < 300; ++t) {
    const int64_t shrink = 1 + t * t / 2000;
    const uint32_t* n = &numbers[6 * t];
    const Point a{n[0], n[1]};
    const Point b{std::clamp<int64_t>(a.x + (n[2] - 2048l) / shrink, 0, 4096), std::min(a.y + n[3] / shrink, 4096l)};
    const Point c{std::min(a.x + n[4] / shrink, 4096l), std::clamp<int64_t>(a.y + (n[5] - 2048l) / shrink, 0, 4096)};
    for (const Point& p : {a, b, c}) vertices.push_back(at(float(p.x) / 16, float(p.y) / 16, {float(t + 1)}));
    for (int64_t y = std::min({a.y, b.y, c.y}) / 16; y * 16 < std::max({a.y, b.y, c.y}); ++y) {
      for (int64_t x = std::min({a.x, b.x, c.x}) / 16; x * 16 < std::max({a.x, b.x, c.x}); ++x) {
        const Point centre{x * 16 + 8, y * 16 + 8};
        const auto [least, most] = std::minmax({side(a, b, centre), side(b, c, centre), side(c, a, centre)});
        if (least >= 0 || most <= 0) expected[y * size_ + x] = least > 0 || most < 0 ? float(t + 1) : kOnAnEdge;
      }
    }
  }
  const auto actual =
      render({.fragment = shaders::kFlatFrag, .colors = {VK_FORMAT_R32_SFLOAT}}, vertices).read<float>();
  for (size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] == kOnAnEdge) continue;
    ASSERT_EQ(actual[i], expected[i]) << "at " << i % size_ << ", " << i / size_;
  }
}

TEST_F(Raster, SharedEdgesCoverEachPixelOnce) {
  size_ = 256;
  // Every vertex is on a pixel's centre, and the mesh overhangs the target.
  constexpr int kCells = 24;
  const Words jitter = random_words((kCells + 1) * (kCells + 1), 16);
  const auto corner = [&](int x, int y) {
    const int offset = int(jitter[y * (kCells + 1) + x]);
    const int column = 12 * x - 16 + offset % 4, row = 12 * y - 16 + offset / 4;
    return at(float(column) + 0.5f, float(row) + 0.5f, {0.2f, 0, 0, 0});
  };
  Vertices vertices;
  for (int cell = 0; cell < kCells * kCells; ++cell) {
    const int x = cell % kCells, y = cell / kCells;
    vertices.insert(vertices.end(), {corner(x, y), corner(x + 1, y), corner(x, y + 1), corner(x + 1, y),
                                     corner(x, y + 1), corner(x + 1, y + 1)});
  }
  VkPipelineColorBlendAttachmentState add = kAlphaBlend;
  add.srcColorBlendFactor = add.dstColorBlendFactor = VK_BLEND_FACTOR_ONE;
  EXPECT_EQ(render({.blend = add}, vertices).read(), Words(size_ * size_, 51));
}

TEST_F(Raster, FacingAndCulling) {
  Vertices vertices = rectangle(0, 0, 4, 1), clockwise = rectangle(8, 0, 4, 1);
  vertices.insert(vertices.end(), clockwise.begin(), clockwise.end());
  const auto first_row = [&](VkCullModeFlags cull, VkFrontFace front) {
    return picture_of(render({.fragment = shaders::kFacingFrag, .cull = cull, .front_face = front}, vertices))[0];
  };
  EXPECT_EQ(first_row(VK_CULL_MODE_NONE, VK_FRONT_FACE_COUNTER_CLOCKWISE), "GGGGRRRR");
  EXPECT_EQ(first_row(VK_CULL_MODE_BACK_BIT, VK_FRONT_FACE_COUNTER_CLOCKWISE), "GGGG....");
  EXPECT_EQ(first_row(VK_CULL_MODE_BACK_BIT, VK_FRONT_FACE_CLOCKWISE), "....GGGG");
  EXPECT_EQ(first_row(VK_CULL_MODE_FRONT_BIT, VK_FRONT_FACE_CLOCKWISE), "RRRR....");
  EXPECT_EQ(first_row(VK_CULL_MODE_FRONT_AND_BACK, VK_FRONT_FACE_CLOCKWISE), "........");
}

TEST_F(Raster, NearAndFarPlanesClip) {
  Vertices vertices = whole();
  for (Vertex& vertex : vertices) vertex.position[2] = vertex.position[0] + 0.5f;
  EXPECT_EQ(picture_of(render({}, vertices)), Picture(8, "..RRRR.."));
}

TEST_F(Raster, HugeTriangleAndOneThatPassesBehindTheEye) {
  EXPECT_EQ(picture_of(render({}, {{{-3e6f, -1e6f, 0, 1}}, {{3e6f, -1e6f, 0, 1}}, {{0, 3e6f, 0, 1}}})),
            Picture(8, "RRRRRRRR"));
  // A floor that runs from the middle of the picture to behind the viewer.
  Picture floor(4, "........");
  floor.resize(8, "RRRRRRRR");
  EXPECT_EQ(picture_of(render({}, {{{-40, 0, 0.5f, 1}}, {{40, 0, 0.5f, 1}}, {{0, 4, -0.5f, -1}}})), floor);
  EXPECT_EQ(picture_of(render({}, {{{-1, -1, -0.5f, -1}}, {{1, -1, -0.5f, -1}}, {{0, 1, -0.5f, -1}}})), top_rows({}));
}

TEST_F(Raster, ClipDistances) {
  EXPECT_EQ(picture_of(render({.vertex = shaders::kClippedVert}, whole())), top_rows(Picture(5, "..RRRRRR")));
}

TEST_F(Raster, ViewportAndScissor) {
  const Image target = make_target();
  const Pipeline pipeline = make_pipeline();
  render({{&target}}, [&](Commands& commands) {
    commands.bind(pipeline);
    const VkViewport flipped{1, 4, 4, -4, 0, 1};
    vkCmdSetViewport(commands, 0, 1, &flipped);
    draw(commands, rectangle(-8, -8, 16, 4));
    const VkRect2D scissor{{3, 1}, {5, 2}};
    vkCmdSetScissor(commands, 0, 1, &scissor);
    draw(commands, whole(kGreen));
  });
  EXPECT_EQ(picture_of(target), top_rows({"........", "...GG...", ".RRGG...", ".RRRR..."}));
}

TEST_F(Raster, PointsAreSquares) {
  GraphicsInfo info{.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
  EXPECT_EQ(picture_of(render(info, {at(0.5, 0.5), at(6.25, 1.75, kGreen), at(3.5, 0.5, kBlue, 2)})),
            top_rows({"R.......", "......G."}));
  info.constants = {3};
  EXPECT_EQ(picture_of(render(info, {at(0.5, 0.5), at(4.5, 1.5, kGreen)})),
            top_rows({"RR.GGG..", "RR.GGG..", "...GGG.."}));

  info.fragment = shaders::kPointCoordFrag;
  info.constants = {4};
  info.colors = {kFloats};
  EXPECT_TRUE(near(render(info, {at(4, 4)}).read<Vec4>()[5 * 8 + 2], {0.125f, 0.875f, 0, 1}, 1e-3f));
}

// These lines give the same pixels as rectangles and as parallelograms.
TEST_F(Raster, Lines) {
  EXPECT_EQ(picture_of(render(
                {.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST},
                {at(1, 0.5), at(20, 0.5), at(0.5, 4, kGreen), at(0.5, 1, kGreen), at(3, 2, kBlue), at(6, 5, kBlue)})),
            top_rows({".RRRRRRR", "G.......", "G..B....", "G...B...", ".....B.."}));
  EXPECT_EQ(picture_of(render({.fragment = shaders::kFlatFrag, .topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP},
                              {at(1, 0.5), at(3, 0.5, kGreen), at(7, 0.5, kBlue)})),
            top_rows({".RRGGGG."}));
}

TEST_F(Raster, StripsAndFansTakeFlatValuesFromTheProvokingVertex) {
  const Picture expected = top_rows({"RRRRRRGG", "RRGGGGGG"});
  EXPECT_EQ(picture_of(render({.fragment = shaders::kFlatFrag,
                               .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
                               .cull = VK_CULL_MODE_BACK_BIT},
                              {at(0, 0), at(0, 2, kGreen), at(8, 0, kBlue), at(8, 2, kBlue)})),
            expected);
  EXPECT_EQ(picture_of(render({.fragment = shaders::kFlatFrag, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN},
                              {at(0, 2, kBlue), at(0, 0), at(8, 0, kGreen), at(8, 2, kBlue)})),
            expected);
}

TEST_F(Raster, IndicesWithOffsetAndRestart) {
  const Image target = make_target();
  const Pipeline pipeline =
      make_pipeline({.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, .primitive_restart = true});
  const Buffer shorts(device_, std::vector<uint16_t>{9, 9, 9, 0, 1, 2, 3, 0xffff, 4, 5, 6, 7},
                      VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
  const Buffer longs(device_, Words{70000, 70001, 70002, 70003, ~0u, 70006}, VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
  render({{&target}}, [&](Commands& commands) {
    commands.bind(pipeline);
    bind_vertices(commands, {at(0, 8), at(0, 0), at(0, 1), at(2, 0), at(2, 1), at(5, 0), at(5, 1), at(7, 0), at(7, 1),
                             at(1, 1), at(1, 2), at(4, 1), at(4, 2), at(0, 8), at(0, 8), at(8, 8)});
    vkCmdBindIndexBuffer(commands, shorts, 4, VK_INDEX_TYPE_UINT16);
    vkCmdDrawIndexed(commands, 9, 1, 1, 1, 0);
    vkCmdBindIndexBuffer(commands, longs, 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(commands, 6, 1, 0, 9 - 70000, 0);
  });
  EXPECT_EQ(picture_of(target), top_rows({"RR...RR.", ".RRR...."}));
}

TEST_F(Raster, InstancesAndVertexFormatsInAnIndirectDraw) {
  const Image target = make_target(kFloats);
  const Pipeline pipeline = make_pipeline(
      {.vertex = shaders::kIndicesVert,
       .buffers = {{4, {{VK_FORMAT_R8G8_SNORM, 2}}}, {4, {{VK_FORMAT_R16_SFLOAT, 0}}, VK_VERTEX_INPUT_RATE_INSTANCE}},
       .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
       .colors = {kFloats}});
  const Buffer per_vertex(device_, Words{0, 0, 0x7f0000, 0x800000}, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
  const Buffer per_instance(device_, Words{0, 0x4000, 0x4200}, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
  const Buffer draws(device_, std::vector<VkDrawIndirectCommand>{{2, 2, 2, 1}}, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  render({{&target}}, [&](Commands& commands) {
    commands.bind(pipeline);
    commands.bind_vertices(per_vertex, 0);
    commands.bind_vertices(per_instance, 1);
    vkCmdDrawIndirect(commands, draws, 0, 1, 0);
  });
  const std::vector<Vec4> pixels = target.read<Vec4>();
  for (size_t i = 0; i < pixels.size(); ++i) {
    const size_t x = i % 8, y = i / 8;
    const bool drawn = (x == 2 || x == 3) && (y == 1 || y == 2);
    EXPECT_TRUE(near(pixels[i], drawn ? Vec4{x == 2 ? 1.0f : -1.0f, 0, 1, float(y + 1)} : Vec4{}, 1e-5f)) << i;
  }
}

TEST_F(Raster, InterpolationIsPerspectiveCorrectUnlessDeclined) {
  // From left to right, the value goes from 0 to 1, the depth from 0 to 0.5 and w from 1 to 4.
  Vertices vertices = whole({});
  for (Vertex& vertex : vertices) {
    if (vertex.position[0] > 0) vertex = {{4, 4 * vertex.position[1], 2, 4}, {1}};
  }
  const auto pixels = [&](Spirv shader) {
    return render({.fragment = shader, .colors = {kFloats}}, vertices).read<Vec4>();
  };
  const auto smooth = pixels(shaders::kPlainFrag), linear = pixels(shaders::kNoPerspectiveFrag);
  const auto position = pixels(shaders::kPositionFrag);
  for (size_t i = 0; i < 64; ++i) {
    const size_t row = i / 8;
    const float x = float(i % 8) + 0.5f, t = x / 8, one_over_w = 1 - t + t / 4;
    ASSERT_TRUE(near(smooth[i], {t / 4 / one_over_w}, 1e-5f)) << i;
    ASSERT_TRUE(near(linear[i], {t}, 1e-5f)) << i;
    ASSERT_TRUE(near(position[i], {x, float(row) + 0.5f, t / 2, one_over_w}, 1e-5f)) << i;
  }
}

TEST_F(Raster, DerivativesHoldAtEdgesThanksToHelperLanes) {
  const Vertices triangle{at(1, 1, {0, 0}), at(1, 5.25, {0, -8.5}), at(5.25, 1, {12.75, 0})};
  const auto pixels = render({.fragment = shaders::kDerivativesFrag, .colors = {kFloats}}, triangle).read<Vec4>();
  for (size_t i = 0; i < 64; ++i) {
    const size_t x = i % 8, y = i / 8;
    const bool inside = x >= 1 && y >= 1 && x + y <= 5;
    ASSERT_TRUE(near(pixels[i], inside ? Vec4{3, -2, float(y) + 0.5f, float(x) + 0.5f} : Vec4{}, 1e-4f)) << i;
  }
}

}  // namespace
}  // namespace tachylite::test
