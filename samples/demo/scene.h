// What the demo draws: meshes with materials, under a sky at sunset.
#pragma once

#include <string>
#include <vector>

#include "samples/support/geometry.h"

namespace tachylite::demo {

/// The start of `Part` in shaders/scene.glsl. The layers index Scene::textures, or are -1.
struct Material {
  glm::vec4 color{1};
  glm::vec3 emission{0};
  float roughness = 0.5f;
  glm::vec2 uv_scale{1};
  float metalness = 0;
  /// 1 for glass.
  float transmission = 0;
  int color_layer = -1;
  /// Scales roughness by green and metalness by blue.
  int finish_layer = -1;
  int emission_layer = -1;
  /// Tilts the normal by green and blue.
  int ripple_layer = -1;
  /// Rays pass where alpha is less. If it is negative, alpha is the share of rays that stop.
  float alpha_cutoff = 0;
};

struct Part {
  size_t mesh;
  glm::mat4 model;
  Material material;
};

/// R8G8B8A8 in sRGB, of Scene::texture_size each way, and tiling.
using Texture = std::vector<uint32_t>;

struct Scene {
  /// A vertex whose normal is zero takes its triangle's.
  std::vector<support::Mesh> meshes;
  std::vector<Part> parts;
  uint32_t texture_size = 0;
  std::vector<Texture> textures;
  int cloud_layer = 0;
  glm::vec3 eye{};
  glm::vec3 forward{};
  glm::vec3 up{0, 1, 0};
  float fov_y_radians = 0.87f;
  glm::vec3 to_sun{};

  size_t add(support::Mesh mesh);
  int add(Texture texture);
  size_t triangle_count() const;
};

/// The sky alone.
Scene make_empty_scene(uint32_t texture_size);
/// A level disc about the origin, whose texture coordinates are its x and z.
support::Mesh disc(float radius);
/// The sRGB value that sampling turns back into a linear one.
float to_srgb(float linear);

/// A round temple on a lake, made of formulas alone.
Scene make_scene();
/// Reads a .gltf or .glb file. Throws std::runtime_error with the path and the cause.
Scene load_gltf(const std::string& path);

}  // namespace tachylite::demo
