#version 460
#extension GL_EXT_ray_query : require
#extension GL_GOOGLE_include_directive : require
#include "ray_query.glsl"

void main() {
  query_column(gl_VertexIndex);
  gl_Position = vec4(0, 0, 0, 1);
}
