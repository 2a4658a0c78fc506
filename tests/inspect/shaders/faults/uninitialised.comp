#version 460
// kind: uninitialised-shared
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint staged[64];
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < WRONG_OR(60, 64)) staged[i] = i;
  barrier();
  words[i] = staged[63 - i];  // fault
}
