#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x_id = 0) in;
shared uint sums[gl_WorkGroupSize.x];

void main() {
  uint i = gl_LocalInvocationIndex;
  uint sum = words[gl_GlobalInvocationID.x];
  for (uint step = 1; step < gl_WorkGroupSize.x; step *= 2) {
    sums[i] = sum;
    barrier();
    if (i >= step) sum += sums[i - step];
    barrier();
  }
  words[gl_GlobalInvocationID.x] = sum;
}
