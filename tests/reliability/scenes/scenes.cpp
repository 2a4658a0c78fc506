#include "tests/reliability/scenes/scenes.h"

#include <array>
#include <random>

#include "tests/reliability/scenes/shaders/shaders.h"

namespace tachylite::reliability {
namespace {

using namespace support;
using Texel = std::array<uint32_t, 4>;

constexpr VkFormat kFloats = VK_FORMAT_R32G32B32A32_SFLOAT;
constexpr VkFormat kDepth = VK_FORMAT_D32_SFLOAT;
constexpr VkSampleCountFlagBits kSamples = VK_SAMPLE_COUNT_4_BIT;
constexpr uint32_t kPatternPixels = 24;

void dispatch(const Device& device, ComputeInfo info, const Buffer& buffer, uint32_t groups) {
  const DescriptorSet set(device, {storage(buffer)});
  info.sets = {set.layout()};
  const Pipeline pipeline(device, info);
  Commands commands(device);
  commands.bind(pipeline, {set});
  vkCmdDispatch(commands, groups, 1, 1);
  commands.run();
}

}  // namespace

Device open_device() {
  VkPhysicalDeviceMeshShaderFeaturesEXT meshes{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                                               .meshShader = VK_TRUE};
  return Device({.all_features = true,
                 .extension_features = &meshes,
                 .extensions = {VK_EXT_MESH_SHADER_EXTENSION_NAME},
                 .ray_tracing = true});
}

Words compute_numbers(const Device& device, uint32_t seed, VkPipelineCache cache) {
  constexpr uint32_t kGroups = 8;
  const Buffer rows(device, Words(size_t{kGroups} * 32 * 20));
  dispatch(device, {shaders::kNumbersComp, {}, {seed}, cache}, rows, kGroups);
  return rows.read<uint32_t>();
}

Canvas::Canvas(const Device& device, uint32_t size_pixels)
    : device_(device),
      pattern_(device, {.format = VK_FORMAT_R8G8B8A8_SRGB,
                        .width = kPatternPixels,
                        .height = kPatternPixels,
                        .levels = level_count(kPatternPixels, kPatternPixels)}),
      samples_(device, {kFloats, size_pixels, size_pixels, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, kSamples}),
      depth_(device, {kDepth, size_pixels, size_pixels, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, kSamples}),
      resolved_(device, {kFloats, size_pixels, size_pixels, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT}),
      sampler_(make_sampler(device)),
      set_(device, {sampled(pattern_, sampler_)}),
      pipeline_(device, GraphicsInfo{.vertex = shaders::kScatteredVert,
                                     .fragment = shaders::kScatteredFrag,
                                     .sets = {set_.layout()},
                                     .depth_bias_constant = 0.3F,
                                     .depth_bias_slope = 0.7F,
                                     .samples = kSamples,
                                     .colors = {kFloats},
                                     .blend = kAlphaBlend,
                                     .depth = kDepth}) {
  std::mt19937 random;
  Words texels(size_t{kPatternPixels} * kPatternPixels);
  for (uint32_t& texel : texels) texel = random();
  pattern_.write(texels);
  pattern_.generate_mipmaps();
}

void Canvas::draw(uint32_t triangle_count) const {
  Commands commands(device_);
  commands.begin_rendering(
      {.colors = {&samples_}, .depth = &depth_, .resolve = &resolved_, .clear_color = {{0.1F, 0.2F, 1e-40F, 1}}});
  commands.bind(pipeline_, {set_});
  vkCmdDraw(commands, 3 * triangle_count, 1, 0, 0);
  vkCmdEndRendering(commands);
  commands.run();
}

Words Canvas::pixels() const {
  Words words;
  for (const Texel& texel : resolved_.read<Texel>()) words.insert(words.end(), texel.begin(), texel.end());
  return words;
}

Words draw_triangles(const Device& device) {
  const Canvas canvas(device, 70);
  canvas.draw(40);
  return canvas.pixels();
}

Words trace_rays(const Device& device, uint32_t triangle_count) {
  constexpr VkTransformMatrixKHR kTurned{{{0.8F, -0.6F, 0, 0.1F}, {0.6F, 0.8F, 0, 0}, {0, 0, 1.3F, 0.2F}}};
  constexpr uint32_t kRays = 512;
  const Buffer corners(device, std::vector<Texel>(size_t{3} * triangle_count), kBuildInput);
  dispatch(device, {shaders::kCornersComp}, corners, triangle_count);
  const AccelerationStructure bottom(device, {triangles(corners, sizeof(Texel))});
  const Buffer placed(device, std::vector{bottom.instance(kTurned)}, kBuildInput);
  const AccelerationStructure top(device, {instances(placed)});
  const Buffer hits(device, std::vector<Texel>(kRays));
  const DescriptorSet set(device, {traced(top), storage(hits)}, kRayStages);
  const RayPipeline pipeline(device, {.generation = shaders::kHitsRgen,
                                      .misses = {shaders::kHitsRmiss},
                                      .hits = {{shaders::kHitsRchit}},
                                      .sets = {set.layout()}});
  Commands commands(device);
  bottom.build(commands);
  top.build(commands);
  commands.bind(pipeline, {set});
  pipeline.trace(commands, kRays);
  commands.run();
  return hits.read<uint32_t>();
}

}  // namespace tachylite::reliability
