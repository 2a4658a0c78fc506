#version 460
// kind: uninitialised-shared
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint total;
void main() {
  uint i = gl_GlobalInvocationID.x;
  WRONG_OR(, if (i == 0) total = 0);
  barrier();
  words[i] = atomicAdd(total, 1);  // fault
}
