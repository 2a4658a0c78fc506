#version 460
// guest: groups=8
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint staged[64];
void main() {
  uint i = gl_GlobalInvocationID.x;
  uint me = gl_LocalInvocationIndex;
  staged[me] = i;
  for (uint step = 32; step > 0; step /= 2) {
    barrier();
    if (me < step) staged[me] += staged[me + step];
  }
  if (me == 0) atomicAdd(words[0], staged[0]);
}
