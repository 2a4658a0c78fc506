#version 460
// kind: buffer-race
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  spare[i] = i;  // fault
  WRONG_OR(, groupMemoryBarrier(); barrier());
  words[i] = spare[63 - i];  // fault
}
