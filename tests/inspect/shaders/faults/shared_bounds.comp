#version 460
// kind: out-of-bounds-shared
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint staged[64];
void main() {
  uint i = gl_GlobalInvocationID.x;
  staged[i] = i;
  barrier();
  words[i] = staged[WRONG_OR(i + 1, (i + 1) % 64)];  // fault
}
