// The scene of ray_test.cpp, and a buffer with 16 floats for each invocation.
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Results { vec4 results[][4]; };
layout(push_constant) uniform Constants {
  uint ray_flags;
  /// Triangles that are not opaque, and points in the box, count from this distance on.
  float nearest;
  uint depth;
};

const vec3 kDirection = vec3(0, 0, 1);

vec3 origin_of(uint invocation) { return vec3(float(invocation % 4) * 10 + 0.25, 0.5, 0); }
