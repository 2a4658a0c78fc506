#version 460
// kind: out-of-bounds-buffer
// guest: vertices=9
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(vertices = 3) out;
void main() {
  uint lift = words[3 * gl_PrimitiveID + gl_InvocationID + WRONG_OR(1016, 1015)];  // fault
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position + lift;
  barrier();
  gl_TessLevelOuter = float[](1, 1, 1, gl_out[2].gl_Position.w);
  gl_TessLevelInner = float[](1, 1);
}
