#version 460
// kind: divergent-barrier
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < WRONG_OR(40, 64)) barrier();  // fault
  words[i] = i;
}
