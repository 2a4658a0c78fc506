#version 460
// kind: out-of-bounds-buffer
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  words[i + WRONG_OR(964, 960)] = i;  // fault
}
