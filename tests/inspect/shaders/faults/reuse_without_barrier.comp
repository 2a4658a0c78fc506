#version 460
// kind: shared-race
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint staged[64];
void main() {
  uint i = gl_GlobalInvocationID.x;
  uint sum = 0;
  for (uint round = 0; round < 3; ++round) {
    staged[i] = i + round;  // fault
    barrier();
    sum += staged[(i + 9) % 64];  // fault
    WRONG_OR(, barrier());
  }
  words[i] = sum;
}
