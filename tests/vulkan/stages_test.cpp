// Geometry, tessellation and mesh shaders, transform feedback, statistics and the modes of lines.
#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

struct StageFeatures {
  VkPhysicalDeviceLineRasterizationFeaturesEXT lines{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES_EXT,
                                                     nullptr,
                                                     VK_TRUE,
                                                     VK_TRUE,
                                                     VK_TRUE,
                                                     VK_TRUE,
                                                     VK_TRUE,
                                                     VK_TRUE};
  VkPhysicalDeviceProvokingVertexFeaturesEXT provoking{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROVOKING_VERTEX_FEATURES_EXT,
                                                       &lines, VK_TRUE, VK_TRUE};
  VkPhysicalDeviceMeshShaderFeaturesEXT meshes{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, &provoking,
                                               VK_TRUE, VK_TRUE};
  VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, &meshes, VK_TRUE, VK_TRUE};
};

class Stages : private StageFeatures, public CanvasTest {
 protected:
  static constexpr uint32_t kUntouched = 77;

  Stages()
      : CanvasTest({.extension_features = &feedback,
                    .extensions = {VK_EXT_LINE_RASTERIZATION_EXTENSION_NAME, VK_EXT_PROVOKING_VERTEX_EXTENSION_NAME,
                                   VK_EXT_MESH_SHADER_EXTENSION_NAME, VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME}}) {}

  static GraphicsInfo squares() {
    return {.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
            .more_stages = {{VK_SHADER_STAGE_GEOMETRY_BIT, shaders::kSquaresGeom}}};
  }
  static GraphicsInfo boxes() {
    return {.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST,
            .more_stages = {{VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, shaders::kBoxTesc},
                            {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, shaders::kBoxTese}},
            .patch_vertices = 2};
  }

  Buffer make_capture_buffer(size_t words) const {
    return {device_, Words(words, kUntouched),
            VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT |
                VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
  }
  static void bind_capture_buffer(Commands& commands, uint32_t binding, VkBuffer buffer) {
    const VkDeviceSize offset = 0;
    vkCmdBindTransformFeedbackBuffersEXT(commands, binding, 1, &buffer, &offset, nullptr);
  }

  /// Runs a pass with numbered.vert, and no attachment.
  void render_numbers(GraphicsInfo info, const std::function<void(Commands&)>& record) const {
    info.vertex = shaders::kNumberedVert;
    info.colors = {};
    const Pipeline pipeline(device_, info);
    run([&](Commands& commands) {
      const VkRect2D area{{}, {1, 1}};
      const VkViewport viewport{0, 0, 1, 1, 0, 1};
      const VkRenderingInfo rendering{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea = area, .layerCount = 1};
      vkCmdBeginRendering(commands, &rendering);
      vkCmdSetViewport(commands, 0, 1, &viewport);
      vkCmdSetScissor(commands, 0, 1, &area);
      commands.bind(pipeline);
      record(commands);
      vkCmdEndRendering(commands);
    });
  }

  Words capture(const GraphicsInfo& info, uint32_t vertices, uint32_t instances, size_t words) const {
    const Buffer buffer = make_capture_buffer(words);
    render_numbers(info, [&](Commands& commands) {
      bind_capture_buffer(commands, 0, buffer);
      vkCmdBeginTransformFeedbackEXT(commands, 0, 0, nullptr, nullptr);
      vkCmdDraw(commands, vertices, instances, 0, 0);
      vkCmdEndTransformFeedbackEXT(commands, 0, 0, nullptr, nullptr);
    });
    return buffer.read<uint32_t>();
  }

  Owned<VkQueryPool> make_query(VkQueryType type, VkQueryPipelineStatisticFlags statistics = 0) const {
    auto pool = device_.create(vkCreateQueryPool, vkDestroyQueryPool,
                               {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, 1, statistics});
    vkResetQueryPool(device_, pool, 0, 1);
    return pool;
  }
  Words result(VkQueryPool pool, size_t count) const {
    Words values(count);
    EXPECT_EQ(vkGetQueryPoolResults(device_, pool, 0, 1, count * 4, values.data(), count * 4, 0), VK_SUCCESS);
    return values;
  }

  Image render_lines(VkLineRasterizationModeEXT mode, uint16_t pattern, const Vertices& strip) {
    const VkPipelineRasterizationLineStateCreateInfoEXT state{
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT,
        nullptr,
        mode,
        pattern != 0xffff ? VK_TRUE : VK_FALSE,
        2,
        pattern};
    return render({.topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, .blend = kAlphaBlend, .rasterization_chain = &state},
                  strip);
  }
};

TEST_F(Stages, AGeometryShaderMakesStripsInOrder) {
  EXPECT_EQ(picture_of(render(squares(), {at(0, 0, kRed), at(1, 1, kGreen)})),
            (Picture{"RR......", "RGG..BB.", ".GG..BB.", "........", "........", "........", "........", "........"}));
}

TEST_F(Stages, TessellatedPatchesAreCoveredOnceAtEveryLevel) {
  GraphicsInfo info = boxes();
  info.cull = VK_CULL_MODE_FRONT_BIT;
  const Pipeline pipeline = make_pipeline(info);
  for (const float level : {1.0f, 2.0f, 5.0f, 64.0f}) {
    const Image target = make_target();
    const auto query = make_query(VK_QUERY_TYPE_OCCLUSION);
    render({{&target}}, [&](Commands& commands) {
      commands.bind(pipeline);
      commands.push(level);
      vkCmdBeginQuery(commands, query, 0, VK_QUERY_CONTROL_PRECISE_BIT);
      draw(commands, {at(1, 1), at(7, 3), at(0, 0, kBlue), at(8, 8, kBlue), at(2, 4), at(5, 8, kGreen)});
      vkCmdEndQuery(commands, query, 0);
    });
    EXPECT_EQ(picture_of(target),
              (Picture{"........", ".RRRRRR.", ".RRRRRR.", "........", "..GGG...", "..GGG...", "..GGG...", "..GGG..."}))
        << level;
    EXPECT_EQ(result(query, 1), Words{24}) << level;
  }
}

TEST_F(Stages, StatisticsCountEachStage) {
  constexpr VkQueryPipelineStatisticFlags kAllOfGraphics = 0x3ff;
  const auto count = [&](const GraphicsInfo& info, const Vertices& vertices) {
    const Image target = make_target();
    const Pipeline pipeline = make_pipeline(info);
    const auto query = make_query(VK_QUERY_TYPE_PIPELINE_STATISTICS, kAllOfGraphics);
    render({{&target}}, [&](Commands& commands) {
      commands.bind(pipeline);
      commands.push(2.0f);
      vkCmdBeginQuery(commands, query, 0, 0);
      draw(commands, vertices);
      vkCmdEndQuery(commands, query, 0);
    });
    return result(query, 10);
  };
  EXPECT_EQ(count({}, rectangle(0, 0, 3, 2)), (Words{6, 2, 6, 0, 0, 2, 2, 6, 0, 0}));
  EXPECT_EQ(count(squares(), {at(0, 0), at(0, 20)}), (Words{2, 2, 2, 4, 8, 8, 4, 8, 0, 0}));
  // Outer levels of 2, 3, 4 and 5 around one inner point.
  EXPECT_EQ(count(boxes(), {at(0, 0), at(4, 4)}), (Words{2, 1, 2, 0, 0, 14, 14, 16, 1, 15}));
}

TEST_F(Stages, FeedbackKeepsTheWindingAndTheProvokingVertex) {
  GraphicsInfo info{.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
  EXPECT_EQ(capture(info, 4, 2, 12), (Words{0, 1, 2, 1, 3, 2, 1000, 1001, 1002, 1001, 1003, 1002}));
  const VkPipelineRasterizationProvokingVertexStateCreateInfoEXT last{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT, nullptr,
      VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT};
  info.rasterization_chain = &last;
  EXPECT_EQ(capture(info, 4, 1, 6), (Words{0, 1, 2, 2, 1, 3}));
  info.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN;
  EXPECT_EQ(capture(info, 4, 1, 6), (Words{0, 1, 2, 0, 2, 3}));
}

TEST_F(Stages, FeedbackFromManyThreadsIsInOrderAndStopsAtAWholePrimitive) {
  Words expected = sequence(60000);
  expected.resize(60002, kUntouched);
  EXPECT_EQ(capture({}, 90000, 1, expected.size()), expected);
}

TEST_F(Stages, AStripWithAdjacencyReachesItsStreams) {
  constexpr uint32_t kTriangles = 2000;
  const Buffer numbers = make_capture_buffer(size_t{kTriangles} * 6);
  const Buffer ids = make_capture_buffer(4);
  const auto query = make_query(VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT);
  render_numbers({.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY,
                  .more_stages = {{VK_SHADER_STAGE_GEOMETRY_BIT, shaders::kAdjacentGeom}}},
                 [&](Commands& commands) {
                   bind_capture_buffer(commands, 0, numbers);
                   bind_capture_buffer(commands, 1, ids);
                   vkCmdBeginQueryIndexedEXT(commands, query, 0, 0, 1);
                   vkCmdBeginTransformFeedbackEXT(commands, 0, 0, nullptr, nullptr);
                   vkCmdDraw(commands, kTriangles * 2 + 4, 1, 0, 0);
                   vkCmdEndTransformFeedbackEXT(commands, 0, 0, nullptr, nullptr);
                   vkCmdEndQueryIndexedEXT(commands, query, 0, 1);
                 });
  Words expected;
  for (uint32_t i = 0; i < kTriangles; ++i) {
    const uint32_t v = 2 * i;
    const uint32_t ahead = v + (i + 1 == kTriangles ? 5 : 6);
    const Words six = i % 2 == 0 ? Words{v, i == 0 ? 1 : v - 2, v + 2, ahead, v + 4, v + 3}
                                 : Words{v, v + 3, v + 4, ahead, v + 2, v - 2};
    expected.insert(expected.end(), six.begin(), six.end());
  }
  EXPECT_EQ(numbers.read<uint32_t>(), expected);
  EXPECT_EQ(ids.read<uint32_t>(), (Words{kUntouched, 0, kUntouched, 1}));
  EXPECT_EQ(result(query, 2), (Words{2, kTriangles}));
}

TEST_F(Stages, ACounterResumesFeedbackAndSizesADraw) {
  const Buffer numbers = make_capture_buffer(6);
  const Buffer counter = make_capture_buffer(1);
  const VkBuffer handle = counter;
  for (const bool resumes : {false, true}) {
    render_numbers({.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST}, [&](Commands& commands) {
      bind_capture_buffer(commands, 0, numbers);
      vkCmdBeginTransformFeedbackEXT(commands, 0, resumes ? 1 : 0, resumes ? &handle : nullptr, nullptr);
      resumes ? vkCmdDrawIndirectByteCountEXT(commands, 1, 1, counter, 0, 4, 4) : vkCmdDraw(commands, 3, 1, 5, 0);
      vkCmdEndTransformFeedbackEXT(commands, 0, 1, &handle, nullptr);
    });
  }
  EXPECT_EQ(numbers.read<uint32_t>(), (Words{5, 6, 7, 1000, 1001, kUntouched}));
  EXPECT_EQ(counter.read<uint32_t>(), Words{20});
}

TEST_F(Stages, TasksLaunchMeshesWithOutputsForEachPrimitive) {
  const Pipeline pipeline(device_, GraphicsInfo{.fragment = shaders::kPerPrimitiveFrag,
                                                .more_stages = {{VK_SHADER_STAGE_TASK_BIT_EXT, shaders::kRowsTask},
                                                                {VK_SHADER_STAGE_MESH_BIT_EXT, shaders::kRowsMesh}}});
  const Image target = make_target();
  render({{&target}}, [&](Commands& commands) {
    commands.bind(pipeline);
    commands.push(1U);
    vkCmdDrawMeshTasksEXT(commands, 1, 3, 1);
  });
  EXPECT_EQ(picture_of(target),
            (Picture{"RR......", "RG......", "RRRR....", "RGR.....", "RRRRRR..", "RGR.RG..", "........", "........"}));
}

TEST_F(Stages, ABresenhamLineLeavesOutItsLastPixel) {
  EXPECT_EQ(picture_of(render_lines(VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT, 0xffff,
                                    {at(0.5, 0.5), at(6.5, 2.5), at(6.5, 6.5)})),
            (Picture{"RR......", "..RRR...", ".....RR.", "......R.", "......R.", "......R.", "........", "........"}));
}

TEST_F(Stages, AStipplePatternGoesOnAlongAStrip) {
  EXPECT_EQ(picture_of(render_lines(VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT, 0b10101,
                                    {at(0.5, 0.5), at(5.5, 0.5), at(5.5, 7.5)})),
            (Picture{"RR..RR..", "........", "........", ".....R..", ".....R..", "........", "........", "........"}));
  EXPECT_EQ(picture_of(render_lines(VK_LINE_RASTERIZATION_MODE_RECTANGULAR_EXT, 0b1101,
                                    {at(0, 0.5), at(3, 0.5), at(8, 0.5)}))[0],
            "RR..RRRR");
}

TEST_F(Stages, ASmoothLineIsAsOpaqueAsItCovers) {
  const Words texels =
      render_lines(VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT, 0xffff, {at(1, 1.25), at(7, 1.25)}).read();
  EXPECT_EQ((Words{texels[3] & 0xff, texels[8] & 0xff, texels[8 + 3] & 0xff, texels[16 + 3] & 0xff}),
            (Words{64, 0, 191, 0}));
}

}  // namespace
}  // namespace tachylite::test
