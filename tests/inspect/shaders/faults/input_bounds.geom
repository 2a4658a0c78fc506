#version 460
// kind: out-of-bounds-private
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) out vec4 tint;
void main() {
  for (int corner = 0; corner < 3; ++corner) {
    gl_Position = gl_in[WRONG_OR(corner + 1, (corner + 1) % 3)].gl_Position;  // fault
    tint = vec4(1);
    EmitVertex();
  }
}
