#version 460
// kind: buffer-race
// guest: groups=4
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  words[WRONG_OR(gl_LocalInvocationIndex, i)] = i;  // fault
}
