#include "samples/support/geometry.h"

#include <cstddef>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

namespace tachylite::support {
namespace {

using glm::vec3;

glm::mat4 camera(glm::mat4 projection, vec3 eye, vec3 target) {
  projection[1][1] *= -1;
  return projection * glm::lookAtRH(eye, target, vec3(0, 1, 0));
}

}  // namespace

VertexLayout Vertex::layout() {
  return {sizeof(Vertex),
          {{VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, position)},
           {VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, normal)},
           {VK_FORMAT_R32G32_SFLOAT, offsetof(Vertex, uv)}}};
}

void append(Mesh& mesh, const Mesh& addition) {
  for (const uint32_t index : addition.indices) mesh.indices.push_back(uint32_t(mesh.vertices.size()) + index);
  mesh.vertices.insert(mesh.vertices.end(), addition.vertices.begin(), addition.vertices.end());
}

Mesh surface(uint32_t columns, uint32_t rows, const std::function<vec3(float, float)>& point) {
  constexpr float kStep = 1e-3f;
  Mesh mesh;
  for (uint32_t row = 0; row <= rows; ++row) {
    for (uint32_t column = 0; column <= columns; ++column) {
      const float u = float(column) / float(columns);
      const float v = float(row) / float(rows);
      const float off_pole = glm::clamp(v, 2 * kStep, 1 - 2 * kStep);  // A pole has no tangent along u.
      const vec3 along_u = point(u + kStep, off_pole) - point(u - kStep, off_pole);
      const vec3 along_v = point(u, off_pole + kStep) - point(u, off_pole - kStep);
      mesh.vertices.push_back({point(u, v), glm::normalize(glm::cross(along_u, along_v)), {u, v}});
      if (row == rows || column == columns) continue;
      const uint32_t here = row * (columns + 1) + column;
      const uint32_t above = here + columns + 1;
      mesh.indices.insert(mesh.indices.end(), {here, here + 1, above + 1, here, above + 1, above});
    }
  }
  return mesh;
}

Mesh torus(uint32_t columns, uint32_t rows, float tube_radius) {
  return surface(columns, rows, [=](float u, float v) {
    const float radius = 1 + tube_radius * std::cos(kTau * v);
    return vec3(radius * std::sin(kTau * u), tube_radius * std::sin(kTau * v), radius * std::cos(kTau * u));
  });
}

Mesh cube() {
  Mesh mesh;
  for (int face = 0; face < 6; ++face) {
    vec3 normal(0);
    vec3 tangent(0);
    normal[face % 3] = face < 3 ? 1 : -1;
    tangent[(face + 1) % 3] = 1;
    const Mesh side = surface(1, 1, [&](float u, float v) {
      return normal + tangent * (2 * u - 1) + glm::cross(normal, tangent) * (2 * v - 1);
    });
    append(mesh, side);
  }
  return mesh;
}

MeshBuffers::MeshBuffers(const Device& device, const Mesh& mesh)
    : vertices_(device, mesh.vertices, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT),
      indices_(device, mesh.indices, VK_BUFFER_USAGE_INDEX_BUFFER_BIT) {}

void MeshBuffers::bind(Commands& commands) const {
  commands.bind_vertices(vertices_);
  vkCmdBindIndexBuffer(commands, indices_, 0, VK_INDEX_TYPE_UINT32);
}

void MeshBuffers::draw(Commands& commands, uint32_t instances) const {
  vkCmdDrawIndexed(commands, uint32_t(indices_.view<uint32_t>().size()), instances, 0, 0, 0);
}

glm::mat4 placement(vec3 position, float scale, float angle_radians, vec3 axis) {
  return glm::scale(glm::rotate(glm::translate(glm::mat4(1), position), angle_radians, axis), vec3(scale));
}

glm::mat4 perspective_camera(vec3 eye, vec3 target, float fov_y_degrees, float aspect, float near, float far) {
  return camera(glm::perspectiveRH_ZO(glm::radians(fov_y_degrees), aspect, near, far), eye, target);
}

glm::mat4 orthographic_camera(vec3 eye, vec3 target, float half_width, float far) {
  return camera(glm::orthoRH_ZO(-half_width, half_width, -half_width, half_width, 0.0f, far), eye, target);
}

float tiling_noise(glm::vec2 position, uint32_t cells, uint32_t octaves, uint32_t seed) {
  float sum = 0;
  float total_weight = 0;
  float weight = 1;
  for (uint32_t octave = 0; octave < octaves; ++octave, cells *= 2, weight *= 0.5f) {
    const glm::vec2 scaled = glm::fract(position) * float(cells);
    const glm::uvec2 cell(scaled);
    const glm::vec2 t = glm::smoothstep(0.0f, 1.0f, scaled - glm::vec2(cell));
    const auto corner = [&](uint32_t right, uint32_t up) {
      const uint32_t x = (cell.x + right) % cells;
      const uint32_t y = (cell.y + up) % cells;
      return Random(x + (y << 12) + ((seed * 8 + octave) << 24)).between(0, 1);
    };
    sum += weight * glm::mix(glm::mix(corner(0, 0), corner(1, 0), t.x), glm::mix(corner(0, 1), corner(1, 1), t.x), t.y);
    total_weight += weight;
  }
  return sum / total_weight;
}

}  // namespace tachylite::support
