// What every shader of the ray workloads is bound to.
#include "outdoors.glsl"

layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1, rgba8) uniform writeonly image2D picture;
layout(binding = 2) readonly buffer Indices { uint indices[]; };
layout(binding = 3) readonly buffer Vertices { float vertices[]; };

vec3 vertex_normal(uint corner) {
  uint first = indices[corner] * 8 + 3;
  return vec3(vertices[first], vertices[first + 1], vertices[first + 2]);
}

vec3 normal_at(uint triangle, vec2 weights) {
  return (1.0 - weights.x - weights.y) * vertex_normal(3 * triangle) + weights.x * vertex_normal(3 * triangle + 1) +
         weights.y * vertex_normal(3 * triangle + 2);
}
