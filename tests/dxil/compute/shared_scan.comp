#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared uint sums[32];

void main() {
  uint own = gl_LocalInvocationIndex;
  sums[own] = word(0) % 1000;
  for (uint step = 1; step < 32; step *= 2) {
    barrier();
    uint before = own >= step ? sums[own - step] : 0;
    barrier();
    sums[own] += before;
  }
  memoryBarrierShared();
  barrier();
  put(sums[own]); put(sums[31]);
}
