// A round temple on a lake at sunset, made of formulas alone.
#pragma once

#include <array>
#include <vector>

#include "samples/support/geometry.h"

namespace tachylite::demo {

/// The push constants of shaders/part.glsl.
struct Look {
  glm::mat4 model{1};
  glm::vec3 tint{1};
  float roughness = 0.5f;
  glm::vec2 uv_scale{1};
  float metalness = 0;
};

/// Indexes Scene::surfaces.
enum class Surface { sandstone, marble };

struct Part {
  size_t mesh;
  Surface surface;
  Look look;
};

/// R8G8B8A8, square and tiling.
struct Picture {
  uint32_t size;
  std::vector<uint32_t> texels;
};

/// The centre and radius of each ball, for the shade that it throws on the floor beneath it.
using Balls = std::array<glm::vec4, 5>;

struct Scene {
  std::vector<support::Mesh> meshes;
  std::vector<Part> parts;
  Balls balls;
  support::Mesh ground;
  std::vector<Picture> surfaces;  ///< sRGB.
  Picture tiles;                  ///< sRGB, with the polish in alpha.
  Picture noise;                  ///< Clouds in red, and ripples in green and blue.
  glm::vec3 eye;
  glm::vec3 target;
  glm::vec3 to_sun;
};

Scene make_scene();

}  // namespace tachylite::demo
