// What the ray shaders are bound to. renderer.cpp has the same structures.

struct Part {
  vec4 color;
  vec3 emission;
  float roughness;
  vec2 uv_scale;
  float metalness;
  float transmission;
  // Layers of the textures, or -1.
  int color_layer;
  int finish_layer;
  int emission_layer;
  int ripple_layer;
  float alpha_cutoff;
  uint first_index;
};

layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Film { vec4 film[]; };
layout(binding = 2) readonly buffer Indices { uint indices[]; };
// A position, a normal and texture coordinates.
layout(binding = 3) readonly buffer Vertices { vec4 vertices[]; };
layout(binding = 4) readonly buffer Parts { Part parts[]; };
layout(binding = 5) uniform sampler2DArray textures;

layout(push_constant) uniform Frame {
  vec3 eye;
  uint frame;
  // The middle of the picture, and the steps from pixel to pixel.
  vec3 forward;
  float cloud_layer;
  vec3 right;
  vec3 down;
  vec3 to_sun;
};

// What a ray found. For a miss, the distance is negative and the emission is the sky's.
struct Surface {
  float distance;
  vec3 normal;
  vec3 flat_normal;
  vec3 color;
  vec3 emission;
  float roughness;
  float metalness;
  // Negative where the ray leaves the object.
  float transmission;
};

vec4 texel(vec2 uv, int layer) { return textureLod(textures, vec3(uv, layer), 0.0); }

uvec3 corners_of(uint first_index, uint triangle) {
  uint first = first_index + 3 * triangle;
  return 2 * uvec3(indices[first], indices[first + 1], indices[first + 2]);
}

// Weighs one of the two vectors of each corner.
vec4 blend(uvec3 corners, vec2 weights) {
  return (1.0 - weights.x - weights.y) * vertices[corners.x] + weights.x * vertices[corners.y] +
         weights.y * vertices[corners.z];
}

uint scramble(uint value) {
  value = (value ^ (value >> 16)) * 0x85ebca6bu;
  value = (value ^ (value >> 13)) * 0xc2b2ae35u;
  return value ^ (value >> 16);
}
