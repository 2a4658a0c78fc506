#version 460
// kind: out-of-bounds-buffer
// guest: vertices=9
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) out vec4 tint;
void main() {
  for (int corner = 0; corner < 3; ++corner) {
    gl_Position = gl_in[corner].gl_Position;
    tint = vec4(words[2 * gl_PrimitiveIDIn + gl_InvocationID + WRONG_OR(1019, 1018)]);  // fault
    EmitVertex();
  }
}
