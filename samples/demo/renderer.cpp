#include "samples/demo/renderer.h"

#include "samples/demo/shaders/shaders.h"

namespace tachylite::demo {
namespace {

using namespace glm;
using namespace support;

constexpr VkFormat kColorFormat = VK_FORMAT_R8G8B8A8_SRGB;
constexpr VkFormat kDepthFormat = VK_FORMAT_D32_SFLOAT;
constexpr VkFormat kShadowFormat = VK_FORMAT_D16_UNORM;
constexpr VkSampleCountFlagBits kSamples = VK_SAMPLE_COUNT_4_BIT;
constexpr uint32_t kShadowMapSize = 2048;

/// The uniform block of shaders/frame.glsl.
struct Frame {
  mat4 view_projection;
  mat4 inverse_view_projection;
  mat4 sun_projection;
  Balls balls;
  vec4 eye;
  vec4 to_sun;
  vec2 size;
};

Image upload(const Device& device, const Picture& picture, VkFormat format) {
  Image image(device, {.format = format,
                       .width = picture.size,
                       .height = picture.size,
                       .levels = level_count(picture.size, picture.size)});
  image.write(picture.texels);
  image.generate_mipmaps();
  return image;
}

template <class Item, class Function>
auto each(const std::vector<Item>& items, Function function) {
  std::vector<decltype(function(items[0]))> results;
  results.reserve(items.size());
  for (const Item& item : items) results.push_back(function(item));
  return results;
}

GraphicsInfo shadow_pipeline() {
  return {.vertex = shaders::kShadowVert,
          .buffers = {Vertex::layout()},
          .cull = VK_CULL_MODE_BACK_BIT,
          .depth_bias_constant = 4,
          .depth_bias_slope = 2,
          .colors = {},
          .depth = kShadowFormat};
}

GraphicsInfo mesh_pipeline(Spirv fragment, const DescriptorSet& view, const DescriptorSet& material) {
  return {.vertex = shaders::kPartVert,
          .fragment = fragment,
          .sets = {view.layout(), material.layout()},
          .buffers = {Vertex::layout()},
          .cull = VK_CULL_MODE_BACK_BIT,
          .samples = kSamples,
          .colors = {kColorFormat},
          .depth = kDepthFormat,
          .dynamic = {VK_DYNAMIC_STATE_FRONT_FACE}};
}

GraphicsInfo sky_pipeline(const DescriptorSet& view) {
  return {.vertex = shaders::kSkyVert,
          .fragment = shaders::kSkyFrag,
          .sets = {view.layout()},
          .samples = kSamples,
          .colors = {kColorFormat},
          .depth = kDepthFormat,
          .depth_compare = VK_COMPARE_OP_LESS_OR_EQUAL,
          .depth_write = false};
}

}  // namespace

Renderer::Renderer(const Device& device, const Scene& scene, VkExtent2D size)
    : device_(device),
      scene_(scene),
      sun_projection_(orthographic_camera(vec3(0, 2, 0) + 12.0f * scene.to_sun, {0, 2, 0}, 8, 40)),
      repeating_(make_sampler(device)),
      clamping_(make_sampler(device, {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE})),
      comparing_(make_sampler(device, {.mipmap = VK_SAMPLER_MIPMAP_MODE_NEAREST,
                                       .address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                       .compare = VK_COMPARE_OP_LESS_OR_EQUAL,
                                       .border = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE})),
      shadow_map_(device, {kShadowFormat, kShadowMapSize, kShadowMapSize,
                           VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT}),
      noise_(upload(device, scene.noise, VK_FORMAT_R8G8B8A8_UNORM)),
      tiles_(upload(device, scene.tiles, kColorFormat)),
      surfaces_(each(scene.surfaces, [&](const Picture& picture) { return upload(device, picture, kColorFormat); })),
      surface_sets_(
          each(surfaces_, [&](const Image& image) { return DescriptorSet(device, {sampled(image, repeating_)}); })),
      meshes_(each(scene.meshes, [&](const Mesh& mesh) { return MeshBuffers(device, mesh); })),
      ground_(device, scene.ground),
      // Half the size is enough for a reflection, and softens it as real polish does.
      mirror_(make_view({(size.width + 1) / 2, (size.height + 1) / 2}, float(size.width) / float(size.height), true)),
      view_(make_view(size, float(size.width) / float(size.height), false)),
      ground_set_(device, {sampled(tiles_, repeating_), sampled(mirror_.picture, clamping_)}),
      shadow_pipeline_(device, shadow_pipeline()),
      part_pipeline_(device, mesh_pipeline(shaders::kPartFrag, view_.set, surface_sets_[0])),
      ground_pipeline_(device, mesh_pipeline(shaders::kGroundFrag, view_.set, ground_set_)),
      sky_pipeline_(device, sky_pipeline(view_.set)) {}

Renderer::View Renderer::make_view(VkExtent2D size, float aspect, bool mirrored) const {
  mat4 flip(1);
  flip[1][1] = mirrored ? -1 : 1;
  const mat4 camera = perspective_camera(scene_.eye, scene_.target, 50, aspect, 0.5f, 1000) * flip;
  const Frame constants{camera,
                        inverse(camera),
                        sun_projection_,
                        scene_.balls,
                        flip * vec4(scene_.eye, 1),
                        vec4(scene_.to_sun, 0),
                        vec2(size.width, size.height)};
  Buffer frame(device_, sizeof constants, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, &constants);
  DescriptorSet set(device_, {uniform(frame), sampled(noise_, repeating_), sampled(shadow_map_, comparing_)});

  const auto [width, height] = size;
  return {
      Image(device_, {kColorFormat, width, height, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, kSamples}),
      Image(device_, {kDepthFormat, width, height, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, kSamples}),
      Image(device_, {kColorFormat, width, height, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT}),
      std::move(frame),
      std::move(set),
      mirrored};
}

void Renderer::render() const {
  Commands commands(device_);
  draw_shadows(commands);
  commands.barrier();
  draw_view(commands, mirror_);
  commands.barrier();
  draw_view(commands, view_);
  commands.run();
}

void Renderer::draw_shadows(Commands& commands) const {
  commands.begin_rendering({.depth = &shadow_map_});
  commands.bind(shadow_pipeline_);
  for (const Part& part : scene_.parts) {
    commands.push(sun_projection_ * part.look.model);
    meshes_[part.mesh].bind(commands);
    meshes_[part.mesh].draw(commands);
  }
  vkCmdEndRendering(commands);
}

void Renderer::draw_view(Commands& commands, const View& view) const {
  commands.begin_rendering({.colors = {&view.samples},
                            .depth = &view.depth,
                            .resolve = &view.picture,
                            .color_store = VK_ATTACHMENT_STORE_OP_DONT_CARE,
                            .depth_store = VK_ATTACHMENT_STORE_OP_DONT_CARE});
  commands.bind(part_pipeline_, {view.set});
  vkCmdSetFrontFace(commands, view.mirrored ? VK_FRONT_FACE_CLOCKWISE : VK_FRONT_FACE_COUNTER_CLOCKWISE);
  for (const Part& part : scene_.parts) {
    commands.bind_set(1, surface_sets_[size_t(part.surface)]);
    commands.push(part.look);
    meshes_[part.mesh].bind(commands);
    meshes_[part.mesh].draw(commands);
  }

  if (!view.mirrored) {
    commands.bind(ground_pipeline_, {view.set, ground_set_});
    commands.push(Look{});
    ground_.bind(commands);
    ground_.draw(commands);
  }

  // Last, so that it is shaded only where it shows.
  commands.bind(sky_pipeline_, {view.set});
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdEndRendering(commands);
}

}  // namespace tachylite::demo
