#version 460
// kind: out-of-bounds-buffer
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(location = 0) out vec4 tint;
void main() {
  gl_Position = vec4(words[gl_VertexIndex + WRONG_OR(1022, 1021)]);  // fault
  tint = vec4(1);
}
