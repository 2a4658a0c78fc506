// Procedural meshes and cameras. The world is right-handed with y up; front faces are counter-clockwise.
#pragma once

#include <functional>
#include <glm/glm.hpp>
#include <vector>

#include "samples/support/commands.h"
#include "samples/support/pipelines.h"
#include "samples/support/resources.h"

namespace tachylite::support {

inline constexpr float kTau = 6.28318530718f;

struct Vertex {
  glm::vec3 position;
  glm::vec3 normal;
  glm::vec2 uv;

  static VertexLayout layout();
};

/// An indexed list of triangles.
struct Mesh {
  std::vector<Vertex> vertices;
  std::vector<uint32_t> indices;
};

/// The addition shares no vertex with the rest, so it may meet it at a sharp edge.
void append(Mesh& mesh, const Mesh& addition);

/// Samples a surface over the unit square as a grid of quads. The cross product of its u and v tangents points out.
Mesh surface(uint32_t columns, uint32_t rows, const std::function<glm::vec3(float u, float v)>& point);
/// A ring of radius 1 around the y axis.
Mesh torus(uint32_t columns, uint32_t rows, float tube_radius);
/// From -1 to 1 on each axis.
Mesh cube();

/// A mesh in a device's memory.
class MeshBuffers {
 public:
  MeshBuffers(const Device& device, const Mesh& mesh);

  void bind(Commands& commands) const;
  void draw(Commands& commands, uint32_t instances = 1) const;

 private:
  Buffer vertices_;
  Buffer indices_;
};

/// Scales, then turns by `angle_radians` about `axis`, then moves.
glm::mat4 placement(glm::vec3 position, float scale = 1, float angle_radians = 0, glm::vec3 axis = {0, 1, 0});

/// From the world to Vulkan's clip space, whose y points down.
glm::mat4 perspective_camera(glm::vec3 eye, glm::vec3 target, float fov_y_degrees, float aspect, float near, float far);
glm::mat4 orthographic_camera(glm::vec3 eye, glm::vec3 target, float half_width, float far);

/// A sequence of numbers that is the same with every C++ library.
class Random {
 public:
  explicit Random(uint32_t seed) : state_(seed) {}

  uint32_t bits() {
    state_ += 0x9e3779b9u;
    uint32_t x = (state_ ^ state_ >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return x ^ x >> 16;
  }
  float between(float low, float high) { return low + (high - low) * float(bits() >> 8) * 0x1p-24f; }
  glm::vec3 point(float low, float high) {
    return glm::vec3{between(low, high), between(low, high), between(low, high)};
  }

 private:
  uint32_t state_;
};

/// Smooth noise from 0 to 1 that repeats with a period of 1. It has `cells` features each way, and then finer octaves.
float tiling_noise(glm::vec2 position, uint32_t cells, uint32_t octaves, uint32_t seed);

/// To and from VK_FORMAT_R8G8B8A8_UNORM.
inline uint32_t pack_color(glm::vec4 color) {
  const glm::uvec4 bytes(glm::clamp(color, 0.0f, 1.0f) * 255.0f + 0.5f);
  return bytes.r | bytes.g << 8 | bytes.b << 16 | bytes.a << 24;
}
inline glm::vec4 unpack_color(uint32_t pixel) {
  return glm::vec4(pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255, pixel >> 24) / 255.0f;
}

}  // namespace tachylite::support
