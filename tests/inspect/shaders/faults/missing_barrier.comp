#version 460
// kind: shared-race
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint staged[64];
void main() {
  uint i = gl_GlobalInvocationID.x;
  staged[i] = i + 1;  // fault
  WRONG_OR(, barrier());
  words[i] = staged[63 - i];  // fault
}
