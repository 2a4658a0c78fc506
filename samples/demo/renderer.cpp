#include "samples/demo/renderer.h"

#include "samples/demo/shaders/shaders.h"

namespace tachylite::demo {
namespace {

using namespace glm;
using namespace support;

/// `Part` and `Frame` of shaders/scene.glsl.
struct alignas(16) ShaderPart {
  Material material;
  uint32_t first_index;
};

struct Frame {
  vec3 eye;
  uint32_t number;
  vec3 forward;
  float cloud_layer;
  vec4 right;
  vec4 down;
  vec4 to_sun;
};

std::vector<ShaderPart> shader_parts(const Scene& scene, const std::vector<uint32_t>& starts) {
  std::vector<ShaderPart> parts;
  parts.reserve(scene.parts.size());
  for (const Part& part : scene.parts) parts.push_back({part.material, starts[part.mesh]});
  return parts;
}

std::vector<VkAccelerationStructureInstanceKHR> place(const Scene& scene,
                                                      const std::vector<AccelerationStructure>& bottoms) {
  std::vector<VkAccelerationStructureInstanceKHR> placed;
  for (const Part& part : scene.parts) {
    VkAccelerationStructureInstanceKHR& instance = placed.emplace_back(bottoms[part.mesh].instance());
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 4; ++column) instance.transform.matrix[row][column] = part.model[column][row];
    }
    instance.mask = part.material.transmission > 0.5f ? 2 : 1;
    if (part.material.alpha_cutoff != 0) instance.flags = VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR;
  }
  return placed;
}

Image upload_textures(const Device& device, const Scene& scene) {
  Image image(device, {.format = VK_FORMAT_R8G8B8A8_SRGB,
                       .width = scene.texture_size,
                       .height = scene.texture_size,
                       .layers = uint32_t(scene.textures.size()),
                       .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
  Texture all;
  for (const Texture& texture : scene.textures) all.insert(all.end(), texture.begin(), texture.end());
  image.write(all);
  return image;
}

}  // namespace

Renderer::Joined Renderer::join(const Scene& scene) {
  Joined joined;
  for (const Mesh& mesh : scene.meshes) {
    joined.starts.push_back(uint32_t(joined.mesh.indices.size()));
    append(joined.mesh, mesh);
  }
  return joined;
}

std::vector<AccelerationStructure> Renderer::make_bottoms(const Joined& joined) const {
  std::vector<AccelerationStructure> bottoms;
  for (size_t mesh = 0; mesh < scene_.meshes.size(); ++mesh) {
    RayGeometry geometry = triangles(vertices_, sizeof(Vertex), &indices_);
    geometry.range = {uint32_t(scene_.meshes[mesh].indices.size() / 3),
                      joined.starts[mesh] * uint32_t{sizeof(uint32_t)}};
    bottoms.emplace_back(device_, std::vector{geometry});
  }
  return bottoms;
}

Renderer::Renderer(const Device& device, const Scene& scene, VkExtent2D size)
    : Renderer(device, scene, size, join(scene)) {}

Renderer::Renderer(const Device& device, const Scene& scene, VkExtent2D size, const Joined& joined)
    : device_(device),
      scene_(scene),
      size_(size),
      film_(device, sizeof(vec4) * size.width * size.height),
      vertices_(device, joined.mesh.vertices, kBuildInput),
      indices_(device, joined.mesh.indices, kBuildInput),
      parts_(device, shader_parts(scene, joined.starts)),
      bottoms_(make_bottoms(joined)),
      instances_(device, place(scene, bottoms_), kBuildInput),
      top_(device, {instances(instances_)}),
      sampler_(make_sampler(device)),
      textures_(upload_textures(device, scene)),
      set_(device,
           {traced(top_), storage(film_), storage(indices_), storage(vertices_), storage(parts_),
            sampled(textures_, sampler_)},
           kRayStages),
      pipeline_(device, {.generation = shaders::kPathRgen,
                         .misses = {shaders::kSkyRmiss, shaders::kSunRmiss},
                         .hits = {{shaders::kSurfaceRchit, shaders::kCutoutRahit}},
                         .sets = {set_.layout()}}) {
  Commands commands(device);
  for (const AccelerationStructure& bottom : bottoms_) bottom.build(commands);
  top_.build(commands);
  commands.run();
}

void Renderer::render() {
  const vec3 forward = normalize(scene_.forward);
  const vec3 right =
      normalize(cross(forward, scene_.up)) * (2 * std::tan(scene_.fov_y_radians / 2) / float(size_.height));
  Commands commands(device_);
  commands.bind(pipeline_, {set_});
  commands.push(Frame{scene_.eye, frame_count_++, forward, float(scene_.cloud_layer), vec4(right, 0),
                      vec4(cross(forward, right), 0), vec4(scene_.to_sun, 0)});
  pipeline_.trace(commands, size_.width, size_.height);
  commands.run();
}

std::vector<uint32_t> Renderer::pixels() const {
  const Buffer picture(device_, sizeof(uint32_t) * size_.width * size_.height);
  const DescriptorSet set(device_, {storage(film_), storage(picture)});
  const Pipeline develop(device_, ComputeInfo{shaders::kDevelopComp, {set.layout()}});
  Commands commands(device_);
  commands.bind(develop, {set});
  vkCmdDispatch(commands, (size_.width + 63) / 64, size_.height, 1);
  commands.run();
  return picture.read<uint32_t>();
}

}  // namespace tachylite::demo
