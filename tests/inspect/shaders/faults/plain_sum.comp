#version 460
// kind: shared-race
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint total;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i == 0) total = 0;
  barrier();
  WRONG_OR(total += i, atomicAdd(total, i));  // fault
  barrier();
  words[i] = total;
}
