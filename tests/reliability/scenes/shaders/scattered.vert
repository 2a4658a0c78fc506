#version 460
#extension GL_GOOGLE_include_directive : require
#include "random.glsl"
layout(location = 0) out vec3 value;

// Triangles of all sizes, in perspective, some of which are clipped.
void main() {
  const uint triangle = gl_VertexIndex / 3;
  const vec3 corner = point(triangle) + point(gl_VertexIndex + 5000) * 2 / float(triangle % 16 + 1);
  gl_Position = vec4(corner.xy, corner.z * 0.5 + 0.5, 1) * (1.2 + between(gl_VertexIndex + 900));
  value = point(gl_VertexIndex + 7000);
}
