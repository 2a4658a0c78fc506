#version 460
// Fences and an atomic hand data from one workgroup to another.
// guest: groups=16
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (gl_LocalInvocationIndex != 0) return;
  spare[1 + gl_WorkGroupID.x] = i;
  memoryBarrierBuffer();
  if (atomicAdd(spare[0], 1) != gl_NumWorkGroups.x - 1) return;
  memoryBarrierBuffer();
  for (uint k = 0; k < gl_NumWorkGroups.x; ++k) words[0] += spare[1 + k];
}
