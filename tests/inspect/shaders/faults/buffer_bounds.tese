#version 460
// kind: out-of-bounds-buffer
// guest: vertices=9
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(triangles) in;
layout(location = 0) out vec4 tint;
void main() {
  gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
  tint = vec4(words[gl_PrimitiveID + int(gl_TessCoord.x) + WRONG_OR(1021, 1020)]);  // fault
}
